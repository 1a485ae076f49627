"""Judges a page by its own scores, as the template of its site corrects them."""

import base64
from dataclasses import replace
from functools import lru_cache

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.site import Site
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.builtin.kinds.classifier import Kind
from purify.pipelines.judges.builtin.pages.guards import apply_guards
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.builtin.pages.slight_frames import keep_middle, reconsidered
from purify.pipelines.judges.builtin.sites.outline import outline_of
from purify.pipelines.judges.builtin.sites.signs import blended, corrected
from purify.pipelines.judges.builtin.sites.template import ENTRY, Template, is_framed


def judge_in_site(scorer: PageScorer, page: Document, site: Site, kind: Kind) -> Verdict | None:
    """None for a text that is no page by itself, and lacks its site's frame too."""
    if site.is_html != (page.markup is not None) or page.layout or not page.text.strip():
        return None
    (chances,) = scorer.chances([page])
    outline, template = outline_of(page, chances), _decoded(site.template)
    kind = reconsidered(page, kind, chances)
    if not (is_plain := kind.is_plain):
        if is_framed(outline, template):
            is_plain = site.is_plain
        elif kind.name != "page":
            return None
    chances[outline.places] = blended(outline, corrected(outline, template, "learnt"))
    apply_guards(page, chances)
    if not is_plain and kind.scan is not None:
        keep_middle(page, kind.scan, chances)
    return replace(scorer.decide(page, chances), kind="page", site=site.name)


@lru_cache(maxsize=64)
def _decoded(template: str) -> Template:
    return np.frombuffer(base64.b64decode(template), ENTRY)
