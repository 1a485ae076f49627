"""Stores a source's passages, findable by keyword at once."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import delete
from sqlalchemy.orm import Session

from purify.db.bulk import insert_all
from purify.db.engine import storable
from purify.db.models.passages import Passage, PassageSource
from purify.pipelines.core.file_layout import FileLayout
from purify.workers.search.index import vectors
from purify.workers.search.index.cutting import cut
from purify.workers.search.terms import hashed, terms

VERSION = 1
SYSTEM_COLLECTION = "system"


def collection_of(owner: str) -> str:
    return f"owner:{owner}"


class Place(NamedTuple):
    """Which document it is, and which page of it."""

    name: str
    part: int = 0
    piece: int = 0
    row: int = 0
    page: int | None = None


Draft = tuple[str, int, int, int, int | None, int | None, int | None, str, list[int]]
"""A row of `passages`, made before the transaction that stores it."""
_COLUMNS = ("name", "part", "piece", "row", "page", "first_line", "last_line", "text", "terms")
_ROWS_A_STATEMENT = 5000


def drafts(
    collection: str,
    place: Place,
    lines: Iterable[tuple[int, str]],
    record_id: str | None = None,
    layout: FileLayout | None = None,
) -> Iterator[Draft]:
    """The first passage can also be found by `record_id`."""
    pages = groupby(lines, lambda line: layout.page_of(line[0])) if layout else [(None, lines)]
    passages = ((page, passage) for page, own in pages for passage in cut(own))
    for number, (page, passage) in enumerate(passages):
        draft = _draft(collection, place._replace(page=page), *passage)
        if record_id and not number:
            draft[-1].extend(id_terms(collection, record_id))
        yield draft


def id_terms(collection: str, record_id: str) -> list[int]:
    """No word of a text can be taken for this, as no term holds a colon."""
    return hashed(collection, [f"id:{record_id}"])


def name_draft(collection: str, name: str) -> Draft:
    """A name as a passage, so that 配置文件 finds config.yaml."""
    return _draft(collection, Place(name), None, None, re.sub(r"[\s_./-]+", " ", name))


def store(
    session: Session, source: PassageSource, passages: Sequence[Draft], old: Sequence[int]
) -> None:
    """Add `source` in place of the sources `old`, whose vectors serve for unchanged passages."""
    # An old source may have the same key, so the new one gets it only once the old are deleted.
    key = {"job_id": source.job_id, "part": source.part, "path": source.path}
    source.job_id = source.part = source.path = None
    source.version, source.size, source.embedded = VERSION, len(passages), not passages
    session.add(source)
    session.flush()
    rows = [
        {"source_id": source.id, "number": number} | dict(zip(_COLUMNS, passage, strict=True))
        for number, passage in enumerate(passages)
    ]
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        insert_all(session, Passage, rows[start : start + _ROWS_A_STATEMENT])
    if old:
        vectors.inherit(session, source.id, old)
        session.execute(delete(PassageSource).where(PassageSource.id.in_(old)))
    for column, value in key.items():
        setattr(source, column, value)


def _draft(collection: str, place: Place, first: int | None, last: int | None, text: str) -> Draft:
    text = storable(text)
    return storable(place.name), *place[1:], first, last, text, hashed(collection, set(terms(text)))
