"""What a site's template says of each line of one of its pages."""

from pathlib import Path

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.forest import load_forest
from purify.pipelines.judges.builtin.pages.network import log_odds, to_chances
from purify.pipelines.judges.builtin.sites.loops import most_around
from purify.pipelines.judges.builtin.sites.outline import Outline
from purify.pipelines.judges.builtin.sites.template import FACTS, Template, gaps, look_up

FORESTS = Path(__file__).with_name("sites.npz")
_TRUST, _MOST_RISE = 0.85, 1.5
"""The share of the template's correction that is applied, and the most that it may add to a line's
log odds of being junk. Both were tuned on sites held out of training."""
_ROOTS = (0.7, 0.9)
"""The site's content element is the deepest that usually holds this share of a page's content."""


def corrected(page: Outline, template: Template, source: str) -> Floats:
    """Each row's chance of being junk. `source` is `learnt`, or `taught` if from labels."""
    forest = load_forest(FORESTS, f"{source}-{'html' if len(page.elements) > 1 else 'text'}")
    return forest.chances(signs_of(page, template), len(page.places))


def blended(page: Outline, chances: Floats) -> Floats:
    """Without labels a template may be wrong, so it cannot delete what the page is sure to keep."""
    own = log_odds(page.chances)
    return to_chances(own + np.minimum(_TRUST * (log_odds(chances) - own), _MOST_RISE))


def signs_of(page: Outline, template: Template) -> dict[str, Floats]:
    pages, junk, *_ = look_up(template, page.texts)
    alike, alike_junk, *_ = look_up(template, page.openings)
    repeated, sizes = np.minimum(2 * pages, 1), page.sizes
    before = np.cumsum(content := sizes * (1 - page.chances))
    signs = {
        "chance": page.chances,
        "size": sizes,
        "line_pages": pages,
        "line_junk": np.where(pages > 0, junk, page.chances),
        "opening_pages": alike,
        "opening_junk": np.where(alike > 0, alike_junk, page.chances),
        "content_above": (before - content) / (before[-1] + 1),
        "content_below": 1 - (before + 1) / (before[-1] + 1),
        "page_content": np.full_like(sizes, before[-1]),
    }
    for reach in (1, 4):
        signs[f"repeats_within_{reach}"] = _around(repeated, reach)
        signs[f"chance_within_{reach}"] = _around(page.chances, reach)
    for side, keys in zip(("below", "above"), gaps(page, pages >= 0.495), strict=True):
        facts = look_up(template, keys)
        signs |= _named(side, facts, page.chances)
    return signs | _of_markup(page, template) if len(page.elements) > 1 else signs


def _of_markup(page: Outline, template: Template) -> dict[str, Floats]:
    facts = look_up(template, page.elements)
    pages, junk, repeated, linked, content, novel = facts
    path, known = page.ancestors, pages > 0
    nearest = path[np.arange(len(path)), known[path].argmax(axis=1)]
    signs = {"linked": page.linked, "is_code": page.is_code.astype(np.float32)}
    signs |= _named("element", facts[:, nearest], page.chances)
    # Only what most pages have is the template's own.
    usual = pages > 0.4
    frame = path[np.arange(len(path)), usual[path].argmax(axis=1)]
    signs |= _named("frame", facts[:, frame], page.chances)
    of_elements = {
        "most_junk": junk * usual,
        "least_junk": -np.where(usual, junk, 1),
        "most_repeated": repeated * usual,
        "least_repeated": -np.where(usual, repeated, 1),
        "most_repeated_linked": repeated * linked * (pages > 0.2),
        "most_content": content * usual,
        "most_novel": novel * usual,
    }
    # The least is the most of the negatives.
    most = abs(most_around(np.array(list(of_elements.values()), np.float32), path))
    signs |= zip(of_elements, most, strict=True)
    for share in _ROOTS:
        # Of the elements that hold this share of the content, take the one with the least junk.
        holds = (content >= share) & (pages > 0.2)
        root = np.where(holds, junk, 2).argmin()
        inside = (page.elements == page.elements[root])[path].any(axis=1)
        signs[f"in_root_{share}"] = np.where(holds[root], inside, 0.5).astype(np.float32)
        signs[f"root_junk_at_{share}"] = np.full_like(page.sizes, junk[root] if holds[root] else 1)
    return signs


def _named(place: str, facts: Floats, chances: Floats) -> dict[str, Floats]:
    """Where the template lacks a place, the line's own chance stands for its share of junk."""
    signs = {f"{place}_{name}": row for name, row in zip(FACTS, facts, strict=True)}
    return signs | {f"{place}_junk": np.where(facts[0] > 0, facts[1], chances)}


def _around(values: Floats, reach: int) -> Floats:
    """The mean of each row's neighbours. The page's edges count as template."""
    edge = np.ones(reach, values.dtype)
    sums = np.convolve(np.concatenate([edge, values, edge]), np.ones(2 * reach + 1), "valid")
    means: Floats = ((sums - values) / (2 * reach)).astype(np.float32)
    return means
