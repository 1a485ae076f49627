"""Limits what goes from a page whose frame is slight, since it may as well be a document."""

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.markup import Markup
from purify.pipelines.judges.builtin.arrays import Flags, Floats
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.measured import Signs
from purify.pipelines.judges.builtin.documents.scan import QUOTE, STOP, WEB, Scan
from purify.pipelines.judges.builtin.documents.survey import survey_of
from purify.pipelines.judges.builtin.forest import as_table, load_forest
from purify.pipelines.judges.builtin.kinds.classifier import (
    BEYOND_DOUBT,
    CLASSIFIER,
    LANDMARK,
    SOME,
    Kind,
)
from purify.pipelines.judges.builtin.pages.guards import apply_guards

_SPARED = 0.3
"""Under any usual threshold, and doubtful enough for the cascade to ask."""
_PROVEN = 0.95
_PARAGRAPH, _SENTENCE = 100, 33
_SIDEBAR = 8
"""So many lines at an edge are a frame, even with no known menu word among them."""
_LINE_CHANCE, _TEASER_CHANCE = 0.8, 0.97
_FOOTING = topics.bits("rights", "cookies")


def reconsidered(page: Document, kind: Kind, chances: Floats) -> Kind:
    """Where the text leaves its frame in doubt, the network's `chances` help to decide."""
    if kind.scan is None or not SOME < kind.odds <= BEYOND_DOUBT:
        return kind
    signs = as_table(verdict_signs(kind.scan, kind.odds, chances), 1)
    odds = load_forest(CLASSIFIER, "verdict").odds(signs[0])
    return Kind("page" if odds > 0 or page.markup else "document", kind.scan, odds)


def verdict_signs(scan: Scan, odds: float, chances: Floats) -> Signs:
    """On a page the network is sure, and cuts at the edges. In a document it wavers throughout."""
    lines = scan.lines()
    chances, width = chances[lines["index"]], lines["width"]
    is_junk, doubt = chances > 0.5, np.minimum(chances, 1 - chances)
    kept = np.flatnonzero(~is_junk & (width > _SENTENCE))
    start, end = (kept[0], kept[-1] + 1) if len(kept) else (0, 0)

    def mean(values: Floats) -> float:
        return float(values.mean()) if len(values) else -1

    return {
        "odds": odds,
        "rows": len(lines),
        "junk": chances.mean(),
        "junk_by_width": chances @ width / width.sum(),
        "kept_width": (1 - chances) @ width,
        "doubt": doubt.mean(),
        "doubt_by_width": doubt @ width / width.sum(),
        "doubt_of_junk": mean(doubt[is_junk]),
        "doubt_of_content": mean(doubt[~is_junk]),
        "sure_rows": np.sum(chances > _TEASER_CHANCE),
        "turns": np.sum(is_junk[1:] != is_junk[:-1]),
        "junk_above": is_junk[:start].sum(),
        "junk_below": is_junk[end:].sum(),
        "middle": mean(chances[start:end]),
        "head": mean(chances[:3]),
        "foot": mean(chances[-3:]),
        "paragraphs": mean(chances[lines["prose"] & (width > _PARAGRAPH)]),
        "sentences": mean(chances[lines["last"] == STOP]),
        "labels": mean(chances[width < _SENTENCE]),
        "headings": mean(chances[lines["opener"] == ord("#")]),
        "items": mean(chances[lines["first"] > QUOTE]),
    }


def keep_middle(page: Document, scan: Scan, chances: Floats) -> None:
    """Only the runs at either end may go, and the menus between them."""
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
    own = chances[index]
    # A teaser is a paragraph too, so an edge reaches past one that is surely junk.
    is_article = is_paragraph & (own < _TEASER_CHANCE)
    stops = is_article if is_article.any() else is_paragraph
    stops = stops | ((own < 0.5) & (lines["width"] > _SENTENCE))
    stops |= (is_heading | (lines["opener"] == ord("|"))) & (own < _TEASER_CHANCE)
    for step in (1, -1) if is_paragraph.any() else ():
        end = int(stops[::step].argmax())
        if end >= _SIDEBAR or (is_frame & ~is_footing)[::step][:end].any():
            may_go[::step][:end] |= own[::step][:end] > _LINE_CHANCE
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
