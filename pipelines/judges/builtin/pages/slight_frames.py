"""Limits what goes from a page whose frame is slight, since it may as well be a document."""

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.markup import Markup
from purify.pipelines.judges.builtin.arrays import Flags, Floats
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.scan import STOP, SYLLABLE, WEB, Scan
from purify.pipelines.judges.builtin.documents.survey import survey_of
from purify.pipelines.judges.builtin.kinds.classifier import LANDMARK
from purify.pipelines.judges.builtin.pages.guards import apply_guards

_SPARED = 0.3
"""Under any usual threshold, and doubtful enough for the cascade to ask."""
_PROVEN = 0.95
_PARAGRAPH, _REACH, _GAP = 100, 5, 30
"""A frame extends _REACH lines past its last menu word, and has such a word every _GAP lines."""
_SIDEBAR = 8
_FOOTING = topics.bits("rights", "cookies")


def keep_middle(page: Document, scan: Scan, chances: Floats) -> None:
    """Only the runs at either end may go, as far as the frame shows, and menus between them."""
    if not len(lines := scan.lines()):
        return
    index, is_heading = lines["index"], lines["opener"] == ord("#")
    is_frame = (2 * lines["covered"][:, WEB] > lines["letters"]) & ~is_heading
    may_go = is_frame & (lines["last"] != STOP) & (lines["topics"] & _FOOTING == 0)
    # One menu word alone may be a heading or a cell, so require several close together.
    near = np.convolve(may_go, np.ones(5), "full")[2:-2] + (lines["phrases"][:, WEB] > 2)
    may_go &= (near > 1) & (lines["width"] <= _PARAGRAPH)
    is_footing = lines["topics"] & _FOOTING != 0
    is_paragraph = lines["prose"] & (lines["width"] > _PARAGRAPH) & ~(is_frame | is_footing)
    if page.markup and len(page.markup.owners):
        framed = _in_landmarks(page.markup)[index] & ~is_paragraph
        # Where the network wavers, the markup decides.
        chances[index[framed & (chances[index] > _SPARED)]] = _PROVEN
        may_go |= framed
    stops = is_paragraph | ((chances[index] < 0.5) & (lines["width"] > _PARAGRAPH // 3))
    for step in (1, -1) if is_paragraph.any() else ():
        end = int(np.append(stops[::step], True).argmax())
        marks = np.flatnonzero(is_frame[::step][:end])
        marks = marks[: np.append(np.diff(marks, prepend=0) > _GAP, True).argmax()]
        if (lines["topics"][::step][marks] & _FOOTING == 0).any():
            may_go[::step][: min(end, marks[-1] + 1 + _REACH)] = True
    # A sidebar has no known words. Unlike a list of contents, it has no numbers and no indents.
    is_item = (
        (lines["first"] <= SYLLABLE) & (lines["indent"] == 0) & (lines["width"] < _PARAGRAPH // 2)
    )
    if is_paragraph.any() and (end := int((stops | ~is_item).argmax())) >= _SIDEBAR:
        may_go[:end] = True
    spared = index[~may_go]
    chances[spared] = np.minimum(chances[spared], _SPARED)
    # It loses what it would as a document too, such as a post's foot.
    proven = np.zeros(len(chances), np.float32)
    proven[np.fromiter(survey_of(page, scan).reasons, np.intp) - 1] = _PROVEN
    apply_guards(page, proven)
    np.maximum(chances, proven, out=chances)


def _in_landmarks(markup: Markup) -> Flags:
    """Which lines are in a menu or a footer. An element that holds most of the text is neither."""
    owners, parents = np.asarray(markup.owners), markup.parents
    held = np.bincount(owners, minlength=len(parents)).tolist()
    for element in range(len(parents) - 1, 0, -1):
        held[parents[element]] += held[element]
    inside = [False] * len(parents)
    for element, label in enumerate(markup.labels[1:], 1):
        is_part = 2 * held[element] <= len(owners) and bool(LANDMARK.search(label))
        inside[element] = is_part or inside[parents[element]]
    return np.array(inside, bool).take(owners)
