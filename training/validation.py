"""Scores a model on pages that it was not trained on."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from purify.pipelines.core.document import Document
from purify.pipelines.core.merge import merge
from purify.pipelines.judges.builtin.pages.model import Model
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.teaching.evaluation.scoring import score
from training.sources.reading import Page

_ADDRESS = re.compile(r"\]\((?:[^()\n]|\([^()\n]*\))*\)")

Row = Mapping[str, Any]


class Accuracy(NamedTuple):
    f1: float
    gutted: int
    """How many pages kept less than half of their reference. Snippets cannot tell."""


def accuracy(texts: Sequence[str], rows: Sequence[Row]) -> Accuracy:
    """The mean word F1 against each row's `reference`, or the F1 over all their snippets."""
    if "reference" in rows[0]:
        scores = [
            score(_ADDRESS.sub("]", text), row["reference"])
            for text, row in zip(texts, rows, strict=True)
        ]
        return Accuracy(fmean(one.f1 for one in scores), sum(one.recall < 0.5 for one in scores))
    right = wrong = wanted = 0
    for text, row in zip(map(_spaced, texts), rows, strict=True):
        right += sum(_spaced(snippet) in text for snippet in row["with"])
        wrong += sum(_spaced(snippet) in text for snippet in row["without"])
        wanted += len(row["with"])
    return Accuracy(2 * right / max(1, right + wrong + wanted), 0)


def report(model: Model, pages: Sequence[Page]) -> Iterator[str]:
    """A line for each set, and one for the forums of all sets."""
    groups = defaultdict(list)
    for page in pages:
        groups[page.source].append(page)
    if forums := [page for page in pages if page.kind == "forum" and "reference" in page.row]:
        groups["all forums"] = forums
    judge = PageScorer(model=model)
    for name, group in groups.items():
        figures = []
        for form, views in ("HTML", [p.html for p in group]), ("text", [p.text for p in group]):
            documents = [Document("".join(view.lines), markup=view.markup) for view in views]
            verdicts = map(judge.decide, documents, judge.chances(documents))
            texts = [merged.text for merged in map(merge, documents, verdicts)]
            found = accuracy(texts, [page.row for page in group])
            figures.append(f"from {form} F1 {found.f1:.4f}, {found.gutted} gutted")
        yield f"{name}, {len(group)} pages: {'; '.join(figures)}"


def _spaced(text: str) -> str:
    return " ".join(text.split())
