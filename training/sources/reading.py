"""Reads a folder of training sets."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.teaching.evaluation.gold import read_records
from training.labelled import Labelled
from training.sources.alignment import junk_shares
from training.sources.corrections import carried_over, with_structure, with_the_rest, with_title
from training.sources.snippets import junk_by_snippets

FOLDS = 4
MANUAL = "manual"
"""The kind of a page of a whole site, whose reference is all of its content element."""
_ROWS, _HTML = "-train.jsonl.gz", "-train.html.jsonl.zst"
_NOT_ARTICLES = ("collection", "documentation", "listing", "product", "service")


@dataclass(frozen=True)
class Page:
    source: str
    """The name of its set."""
    row: dict[str, Any]
    """As the set has it, with its `reference`, or its snippets `with` and `without`."""
    text: Labelled
    html: Labelled

    @property
    def site(self) -> str:
        return urlsplit(self.row.get("url") or "").netloc.removeprefix("www.") or self.row["id"]

    @property
    def fold(self) -> int:
        return zlib.crc32(self.site.encode()) % FOLDS

    @property
    def kind(self) -> str:
        """`article`, `forum`, or a kind whose content may look like a menu."""
        return _kind(self.row)


def read_pages(data: Path) -> Iterator[Page]:
    """From each NAME-train.html.jsonl.zst, and the NAME-train.jsonl.gz beside it."""
    for path in sorted(data.glob("*" + _HTML)):
        source = path.name.removesuffix(_HTML)
        rows = {row.get("id"): row for _, row in read_records(str(data / (source + _ROWS)))}
        for number, record in read_records(str(path)):
            try:
                row = rows[record["id"]]
                html = read_page(record["html"], name=str(path), row=number)
                yield Page(source, row, *_labelled(row, Document(row["text"]), html))
            except KeyError as error:
                raise InputError(f"{path}, row {number}: the set lacks {error}") from None


def read_stories(data: Path) -> dict[str, list[str]]:
    """The texts of clean-train.jsonl.gz by language, which is their `group`."""
    stories, path = defaultdict(list), data / ("clean" + _ROWS)
    for _, row in read_records(str(path)) if path.exists() else ():
        stories[row["group"]].append(row["text"])
    return stories


def _kind(row: dict[str, Any]) -> str:
    if "optional" in row and row.get("url"):
        return MANUAL
    group = str(row.get("group")).partition("-")[0]
    return group if group in ("forum", *_NOT_ARTICLES) else "article"


def _exact(row: dict[str, Any], view: Document) -> Floats:
    junk = junk_shares(view.lines, row["reference"])
    if row["optional"].strip():
        left = np.flatnonzero(junk > 0.5)
        optional = junk_shares([view.lines[n] for n in left], row["optional"]) < 0.5
        junk[left[optional]] = np.nan
    return junk


def _labelled(row: dict[str, Any], text: Document, html: Document) -> tuple[Labelled, Labelled]:
    if "optional" in row:  # Such references are exact.
        return Labelled(text.lines, _exact(row, text)), Labelled(
            html.lines, _exact(row, html), html.markup
        )
    if "reference" in row:
        of_text, junk = (junk_shares(view.lines, row["reference"]) for view in (text, html))
        mended = with_the_rest(html, junk, 0 if _kind(row) == "forum" else np.nan)
    else:
        mended = junk = junk_by_snippets(html, row["with"], row["without"])
        of_text, at_most = (
            junk_shares(text.lines, "".join(compress(html.lines, chosen)))
            for chosen in (junk < 0.5, ~(junk >= 0.5))
        )
        of_text[(of_text > 0.5) & (at_most < 0.5)] = np.nan
    mended = with_structure(html, with_title(html, mended))
    of_text = carried_over(text, of_text, html, junk, mended)
    return Labelled(text.lines, of_text), Labelled(html.lines, mended, html.markup)
