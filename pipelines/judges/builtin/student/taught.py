"""What a student was taught, apart from what it knows of pages."""

from collections.abc import Iterator

import numpy as np

from purify.pipelines.core.document import Document, Section
from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.pages.guards import apply_guards
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.builtin.pages.windows import with_features

_PASSAGE_LINES = 12
_SURE = 0.9


def taught_chances(student: PageScorer, document: Document) -> Floats:
    """The student's chance for each line where its teaching speaks, and NaN for the rest.

    Like the built-in network, a student takes much of a book for a page's margins. So both read
    it in short passages, and a line goes only if the student is sure and the other is not.
    """
    model, found = student.model, np.full(len(document.lines), np.nan, np.float32)
    if model.taught and (passages := list(_passages(document))):
        own, usual = student.chances(passages), PageScorer().chances(passages)
        found = np.concatenate(list(map(_singled_out, own, usual)))
    if model.has_cues:
        for window, features in with_features([document]):
            places, cues = features.places + window.origin, model.cues(features)
            cued = (places >= window.start) & (places < window.end) & (cues > 0)
            found[places[cued]] = np.where(cues[cued] == 2, 0.98, 0.02)
    if model.guarded:
        apply_guards(document, found)
    return found


def _singled_out(own: Floats, usual: Floats) -> Floats:
    """To condemn most of a passage is to take it for a margin, which is no teaching."""
    is_margin = 2 * np.count_nonzero(own > 0.5) > np.count_nonzero(own) > 1
    taught = (own > _SURE) & (usual < 1 - _SURE) & (not is_margin)
    return np.where(taught, own, np.float32(np.nan))


def _passages(document: Document) -> Iterator[Document]:
    lines = document.lines
    for start in range(0, len(lines), _PASSAGE_LINES):
        text = "".join(lines[start : start + _PASSAGE_LINES])
        yield Document(text, section=Section(start + 1, document.line_end))
