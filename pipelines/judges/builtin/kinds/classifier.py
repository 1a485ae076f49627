"""How much of a site's frame stands around this text? Without one it is a document, and no page."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from purify.pipelines.core.document import Document
from purify.pipelines.core.markup import CONTROL, FRAME, SCRIPT, Markup
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.measured import SCORER
from purify.pipelines.judges.builtin.documents.scan import Scan
from purify.pipelines.judges.builtin.forest import load_forest
from purify.pipelines.judges.builtin.kinds.shape import describe

CLASSIFIER = Path(__file__).with_name("kinds.npz")
SOME, PLAIN, BEYOND_DOUBT = -1.0, 0.5, 3.0
"""The log odds of a frame above which a text is a page, above which only its content stays, and
above which the network's verdict is not checked for signs of a document."""
_SURE = 8.0
_WINDOW_ROWS = 2000
LANDMARK = re.compile(r"nav|menu|sidebar|breadcrumb|footer")
"""In the tag, class, id or role of an element that is part of a frame."""
_INTERACTIVE = SCRIPT | CONTROL | FRAME
_SITE_PARTS, _SITE_LINKS = 4, 10
"""HTML is a site's with so many scripts and controls, or so many menus and lines with links."""


class Kind(NamedTuple):
    name: str
    """`page` or `document`."""
    scan: Scan | None = None
    """The text's, if that was needed."""
    odds: float = _SURE
    """The log odds of a frame, by the text alone. With low ones, a page may be a document."""

    @property
    def is_plain(self) -> bool:
        return self.name == "page" and self.odds > PLAIN


_PAGE = Kind("page")


def kind_of(document: Document, kind: str | None = None) -> Kind:
    """`kind` is what the user said the text is."""
    if kind and kind != "auto":
        return Kind(kind)
    if document.layout:
        return Kind("document")
    if document.section and document.section.survey:
        return Kind(document.section.survey.kind)
    by_markup = _frame_in(document.markup) if document.markup else -_SURE
    if by_markup > PLAIN or (document.markup and not document.text):  # A script was to write it.
        return _PAGE
    scan = topics.scan(document.text, document.line_end)
    odds = page_odds(scan)
    return Kind("page" if max(odds, by_markup) > SOME else "document", scan, odds)


def page_odds(scan: Scan) -> float:
    """A long text is a page, or many, if most of it looks so."""
    if len(scan) <= _WINDOW_ROWS:
        return _odds(scan, 0, len(scan))
    odds = [min(max(_odds(scan, *window), -_SURE), _SURE) for window in windows(len(scan))]
    return sum(odds) / len(odds)


def windows(rows: int) -> list[tuple[int, int]]:
    count = max(1, -(-rows // _WINDOW_ROWS))
    return list(pairwise(rows * n // count for n in range(count + 1)))


@cache
def kinds_digest() -> str:
    files = (CLASSIFIER, SCORER, topics.PHRASES, CLASSIFIER.parents[1] / "sites/sites.npz")
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]


def _odds(scan: Scan, start: int, end: int) -> float:
    features = describe(scan, start, end)
    return -20.0 if features is None else load_forest(CLASSIFIER, "frame").odds(features)


def _frame_in(markup: Markup) -> float:
    """What the markup alone shows, as log odds: a site, something of a frame, or nothing."""
    parts = _count(filter(None, map(_INTERACTIVE.__and__, markup.flags)), _SITE_PARTS)
    if parts >= _SITE_PARTS:
        return _SURE
    labels = "\n".join(markup.labels)
    for word in LANDMARK.pattern.split("|"):  # Several times as fast as the pattern itself.
        parts += labels.count(word) if parts < _SITE_PARTS else 0
    if parts >= _SITE_PARTS and _count(filter(None, markup.linked), _SITE_LINKS) >= _SITE_LINKS:
        return _SURE
    return 0 if parts else -_SURE


def _count(things: Iterable[object], enough: int) -> int:
    return len(list(islice(things, enough)))
