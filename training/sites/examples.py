"""Lines of pages, each with what a sample of its site says of it."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.judges.builtin.arrays import Flags, Floats
from purify.pipelines.judges.builtin.forest import as_table
from purify.pipelines.judges.builtin.pages.network import log_odds
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.builtin.sites.outline import Outline, outline_of
from purify.pipelines.judges.builtin.sites.signs import signs_of
from purify.pipelines.judges.builtin.sites.template import Template, learn_template, template_of
from purify.pipelines.judges.builtin.student.margins import MOST, chances_at
from purify.pipelines.options.judge import THRESHOLD
from training.labelled import Labelled

_SAMPLES, _PAGES_A_SAMPLE, _ROWS_A_PAGE = (4, 7, 14, 32), 8, 120
_CONTENT_COST = 1.3


class Scored(NamedTuple):
    outline: Outline
    junk: Floats
    """By the outline's rows."""


Draw = tuple[Template | None, Sequence[Scored]]


class Examples(NamedTuple):
    names: list[str]
    table: Floats
    labels: Flags
    weights: Floats


def scored(pages: Sequence[Labelled], scorer: PageScorer) -> list[Scored]:
    documents = [Document("".join(page.lines), markup=page.markup) for page in pages]
    outlines = zip(pages, map(outline_of, documents, scorer.chances(documents)), strict=True)
    return [Scored(each, page.junk[each.places]) for page, each in outlines if len(each.places)]


def examples_of(sites: Sequence[Sequence[Scored]], source: str) -> Examples:
    """`source` is `learnt` for templates from the network's scores, or `taught` from labels."""
    random, sampler, found = Random(0), np.random.default_rng(0), []
    draws, power = (_draws, 0.8) if source == "learnt" else (_taught_draws, 0.35)
    for template, pages in (each for site in sites for each in draws(site, sites, random)):
        for outline, junk in pages:
            if template is None:
                break
            signs = signs_of(outline, template)
            # Each page counts alike, as in its F1. Plain junk is plentiful, and is thinned out.
            weights = outline.sizes**power * np.where(junk < 0.5, _CONTENT_COST, 1)
            weights /= weights @ ~(junk > 0.5) + 60
            is_plain = (np.abs(outline.chances - junk) < 0.05) & (outline.sizes < 100)
            rates = np.where(is_plain, 0.15, 1) * min(1, _ROWS_A_PAGE / max(1, (~is_plain).sum()))
            rows = (np.abs(junk - 0.5) > 0.2) & (sampler.random(len(junk)) < rates)
            found.append(
                (as_table(signs, len(junk))[rows], junk[rows] > 0.5, (weights / rates)[rows])
            )
    table, labels, weights = map(np.concatenate, zip(*found, strict=True))
    return Examples(list(signs), table, labels, weights)


def _taught_draws(site: Sequence[Scored], _sites: object, random: Random) -> Iterator[Draw]:
    """A few corrected pages, and others of their site. Some teachers have rules of their own."""
    site = [Scored(x._replace(chances=_as_students_see(x.chances)), junk) for x, junk in site]
    for number in range(min(2 + len(site) // 4, 10)):
        pages = random.sample(site, min(len(site), 10))
        if number % 3 == 2:
            pages = _with_own_rule(pages, random)
        count = min(random.choice((2, 3, 3, 5)), len(pages) - 1)
        labelled = [
            x._replace(chances=np.where(np.isnan(junk), x.chances, junk).round())
            for x, junk in pages[:count]
        ]
        yield learn_template(labelled, least=1), pages[count - 1 : count + 5]


def _as_students_see(chances: Floats) -> Floats:
    return chances_at((log_odds(chances) - log_odds(THRESHOLD)).clip(-MOST, MOST), 0.5)


def _with_own_rule(pages: list[Scored], random: Random) -> list[Scored]:
    """The lines in one kind of element, or with one opening, change sides."""
    first, junk = pages[0]
    row = random.randrange(len(junk))
    keys = [first.openings[row], *first.elements[first.ancestors[row, :3]]]
    key, label = random.choice([each for each in keys if each != 1]), float(not junk[row] > 0.5)
    found = []
    for page, junk in pages:
        changed = (page.openings == key) | (page.elements[page.ancestors] == key).any(axis=1)
        found.append(Scored(page, np.where(changed, np.float32(label), junk)))
    return found


def _draws(
    site: Sequence[Scored], sites: Sequence[Sequence[Scored]], random: Random
) -> Iterator[Draw]:
    """Templates from samples of several sizes, each with the pages to judge by it.

    The last two are what a folder may hold: several layouts, and a few pages among strangers.
    """

    def some(pages: Sequence[Scored], most: int) -> list[Scored]:
        return random.sample(pages, min(most, len(pages)))

    def learnt(sample: Sequence[Scored]) -> Template | None:
        return template_of([page.outline for page in sample])

    for size in sorted({min(size, len(site)) for size in _SAMPLES}):
        sample = some(site, size)
        yield learnt(sample), some(site if size > 10 else sample, _PAGES_A_SAMPLE + size // 4)
    others = random.sample([other for other in sites if other is not site], min(2, len(sites) - 1))
    own = some(site, 12)
    yield learnt(own + [page for other in others for page in some(other, 10)]), own[:4]
    own = some(site, random.randint(1, 3))
    yield learnt(own + [page for other in others[:1] for page in some(other, 20)]), own
