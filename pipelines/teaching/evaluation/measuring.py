"""Measures a judge against documents whose right answer is known."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean
from typing import Any

from purify.pipelines.cleaning import purify
from purify.pipelines.core.errors import InputError
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.judges.base import Judge
from purify.pipelines.teaching.evaluation.gold import Gold, id_of, read_records, to_document
from purify.pipelines.teaching.evaluation.scoring import Score, score

GUTTED = 0.5
"""A page that keeps less of its reference than this is gutted."""
_BATCH = 32
"""About as many pages as `purify clean` judges at a time, which matters to the cascade."""


@dataclass(frozen=True)
class Scored:
    id: str
    group: str | None
    url: str | None
    score: Score
    failure: str | None = None


def evaluate(pages: Iterable[Gold], judge: Judge) -> list[Scored]:
    """A page that gets no verdict scores as if it were emptied."""
    scored, remaining = [], iter(pages)
    while batch := list(islice(remaining, _BATCH)):
        results = purify([page.document for page in batch], judge)
        for page, result in zip(batch, results, strict=True):
            text, failure = (
                ("", result.reason) if isinstance(result, NoVerdict) else (result.text, None)
            )
            scored.append(
                Scored(page.id, page.group, page.url, score(text, page.reference), failure)
            )
    return scored


def with_inputs(pages: Iterable[Gold], path: str) -> Iterator[Gold]:
    """The pages, each with the document that has its id in another file, such as its HTML."""
    waiting: dict[str, list[Gold]] = {}
    for page in pages:
        waiting.setdefault(page.id, []).append(page)
    for row, record in read_records(path):
        for page in waiting.pop(id_of(record, row), ()):
            yield replace(page, document=to_document(record, path, row), junk=None)
    if waiting:
        raise InputError(
            f"{path}: {len(waiting)} of the ids are missing, such as {next(iter(waiting))}"
        )


def summarise(scored: Sequence[Scored], worst: int) -> dict[str, Any]:
    groups = sorted({page.group for page in scored if page.group is not None})
    return {
        "version": 1,
        "all": means([page.score for page in scored]),
        "groups": {name: means([p.score for p in scored if p.group == name]) for name in groups},
        "worst": [
            {"id": page.id, "group": page.group, "url": page.url, **page.score._asdict()}
            for page in sorted(scored, key=lambda page: page.score.f1)[:worst]
            if page.score.f1 < 1
        ],
        "failed": [{"id": page.id, "reason": page.failure} for page in scored if page.failure],
    }


def means(scores: Sequence[Score]) -> dict[str, float]:
    precision, recall, f1 = map(fmean, zip(*scores, strict=True))
    gutted = fmean(one.recall < GUTTED for one in scores)
    return {
        "pages": len(scores),
        "precision": precision,
        "recall": recall,
        "gutted": gutted,
        "f1": f1,
    }
