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
from purify.pipelines.judges.builtin.sites.template import (
    ENTRY,
    Template,
    frame_rows,
    frame_size,
    look_up,
)

_SOME_FRAME, _FULL_FRAME = 3, 8
"""How many lines of its site's frame make a text one of its pages, and how many make a menu."""
_SENTENCE_BYTES = 60


def judge_in_site(scorer: PageScorer, page: Document, site: Site, kind: Kind) -> Verdict | None:
    """None for a text that is no page by itself, and lacks its site's frame too."""
    if site.is_html != (page.markup is not None) or page.layout or not page.text.strip():
        return None
    (chances,) = scorer.chances([page])
    outline, template = outline_of(page, chances), _decoded(site.template)
    kind = reconsidered(page, kind, chances)
    frame = frame_size(outline, template)
    if kind.name != "page" and not frame:
        return None
    is_plain = kind.is_plain or (site.is_plain and frame >= (1 if site.is_html else _SOME_FRAME))
    chances[outline.places] = blended(outline, corrected(outline, template, "learnt"))
    apply_guards(page, chances)
    if not is_plain and kind.scan is not None:
        rows = frame_rows(outline, template)
        if frame >= _FULL_FRAME:  # Then the menus of the site's sections may go too.
            rows |= look_up(template, outline.texts)[0] > 0
        edges = outline.places[_at_edges(outline, rows)]
        own = chances[edges]
        keep_middle(page, kind.scan, chances)
        chances[edges] = np.maximum(chances[edges], own)
    return replace(scorer.decide(page, chances), kind="page", site=site.name)


def _at_edges(page: Outline, rows: Flags) -> Flags:
    """Those of `rows` above or below the page's own sentences. Others may be headings."""
    above = np.cumsum(~rows & (page.chances < 0.5) & (page.sizes > _SENTENCE_BYTES))
    found: Flags = rows & ((above == 0) | (above == above[-1]))
    return found


@lru_cache(maxsize=64)
def _decoded(template: str) -> Template:
    return np.frombuffer(base64.b64decode(template), ENTRY)
