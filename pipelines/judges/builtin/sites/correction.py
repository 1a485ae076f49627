"""Judges a page by its own scores, as the template of its site corrects them."""

import base64
from dataclasses import replace
from functools import lru_cache

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.site import Site
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.builtin.arrays import Flags
from purify.pipelines.judges.builtin.kinds.classifier import Kind
from purify.pipelines.judges.builtin.pages.guards import apply_guards
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.builtin.pages.slight_frames import keep_middle, reconsidered
from purify.pipelines.judges.builtin.sites.outline import Outline, outline_of
from purify.pipelines.judges.builtin.sites.signs import blended, corrected
from purify.pipelines.judges.builtin.sites.template import ENTRY, Template, frame_rows, look_up

_SOME_FRAME = 3
"""Lines of a site's frame: enough for a text to be judged like the site's other pages."""
_PAGER_LINES = 8
"""A frame has few lines that most pages lack, such as "Next: …". With more, it is an index."""
_SENTENCE_BYTES = 60


def judge_in_site(scorer: PageScorer, page: Document, site: Site, kind: Kind) -> Verdict | None:
    """None if it is better judged alone: it is no page and lacks the site's frame, or the site
    would take most of its own lines, as from a table of contents."""
    if site.is_html != (page.markup is not None) or page.layout or not page.text.strip():
        return None
    outline: Outline = page.outline or outline_of(page, scorer.chances([page])[0])
    template, chances = _decoded(site.template), np.zeros(len(page.lines), np.float32)
    chances[outline.places] = outline.chances
    kind = reconsidered(page, kind, chances)
    in_frame = frame_rows(outline, template)
    frame = len(set(outline.texts[in_frame].tolist()))
    if kind.name != "page" and not frame:
        return None
    is_plain = kind.is_plain or (site.is_plain and frame >= (1 if site.is_html else _SOME_FRAME))
    is_own = look_up(template, outline.texts)[0] < 0.5
    found = blended(outline, corrected(outline, template, "learnt"))
    # Outside the frame, the site knows nothing against a sentence that the page would keep.
    is_spared = is_own & ~in_frame & (outline.sizes > _SENTENCE_BYTES) & (outline.chances < 0.5)
    chances[outline.places] = np.where(is_spared, np.minimum(found, outline.chances), found)
    apply_guards(page, chances)
    if not is_plain and kind.scan is not None:
        rows = _at_edges(outline, in_frame)
        if np.sum(rows & is_own) > _PAGER_LINES:
            return None
        edges = outline.places[rows]
        before = chances[edges]
        keep_middle(page, kind.scan, chances)
        chances[edges] = np.maximum(chances[edges], before)
    kept_alone = is_own & ((outline.chances < 0.5) | (not kind.is_plain))
    lost = np.sum(kept_alone & (chances[outline.places] > 0.5))
    if lost > max(_PAGER_LINES, kept_alone.sum() / 2):
        return None
    return replace(scorer.decide(page, chances), kind="page", site=site.name)


def _at_edges(page: Outline, rows: Flags) -> Flags:
    """Those of `rows` above or below the page's own sentences. Others may be headings."""
    above = np.cumsum(~rows & (page.chances < 0.5) & (page.sizes > _SENTENCE_BYTES))
    found: Flags = rows & ((above == 0) | (above == above[-1]))
    return found


@lru_cache(maxsize=64)
def _decoded(template: str) -> Template:
    return np.frombuffer(base64.b64decode(template), ENTRY)
