"""Is this text a web page's, or a document?"""

import hashlib
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.measured import Measured
from purify.pipelines.judges.builtin.documents.page_numbers import find_page_numbers
from purify.pipelines.judges.builtin.documents.scan import Scan
from purify.pipelines.judges.builtin.kinds.shape import Classifier

WEIGHTS = Path(__file__).with_name("kinds.npz")
PAGE_ODDS = 0.5
"""The log odds that it takes to be a page. In doubt it is a document, which loses less."""
_SURE = 8.0
_PLAINLY_PAGE, _PRINTED_ROWS = 3, 300
_WINDOW_ROWS = 2000
_BOOK_CHARS, _BOOK_LINKED = 60_000, 0.03


def kind_of(document: Document, kind: str | None = None) -> tuple[str, Scan | None]:
    """With the text's scan, if that was needed. `kind` is what the user said the text is."""
    if kind and kind != "auto":
        return kind, None
    if document.layout:
        return "document", None
    if document.markup and not may_be_book(document):
        return "page", None
    if document.section and document.section.survey:
        return document.section.survey.kind, None
    scan = topics.scan(document.text, line_end := document.line_end)
    return "page" if is_page(scan, line_end) else "document", scan


def is_page(scan: Scan, line_end: str) -> bool:
    """Printed pages outweigh all but the plainest signs of the web."""
    odds = page_odds(scan)
    if PAGE_ODDS < odds < _PLAINLY_PAGE and len(scan) > _PRINTED_ROWS and scan.number_count > 3:
        chains, _ = find_page_numbers(Measured(scan, line_end))
        return sum(map(len, chains)) < 4
    return odds > PAGE_ODDS


def page_odds(scan: Scan) -> float:
    """A long text is a page, or many, if most of it looks so."""
    odds = classifier().odds
    if len(scan) <= _WINDOW_ROWS:
        return odds(scan, 0, len(scan))
    return fmean(min(max(odds(scan, *window), -_SURE), _SURE) for window in windows(len(scan)))


def may_be_book(page: Document) -> bool:
    """HTML is a page, unless it is very long and has hardly any links."""
    size = len(page.text)
    return (
        size > _BOOK_CHARS and sum(page.markup.linked if page.markup else ()) < _BOOK_LINKED * size
    )


def windows(rows: int) -> list[tuple[int, int]]:
    count = max(1, -(-rows // _WINDOW_ROWS))
    return list(pairwise(rows * n // count for n in range(count + 1)))


@cache
def kinds_digest() -> str:
    return hashlib.sha256(WEIGHTS.read_bytes() + topics.PHRASES.read_bytes()).hexdigest()[:8]


@cache
def classifier() -> Classifier:
    with np.load(WEIGHTS) as arrays:
        return Classifier(arrays["weights"])
