"""Reads records that are each a printed page, as PDF loaders give them, as one text."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from purify.pipelines.core.document import Document, Section, Survey
from purify.pipelines.core.printed_pages import margin_numbers
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.measured import Measured
from purify.pipelines.judges.builtin.documents.page_numbers import page_numbers
from purify.pipelines.judges.builtin.documents.survey import survey_document, survey_of

_FEWEST = 3


def with_surveys(
    records: Sequence[Document], is_document: Callable[[Document], bool]
) -> list[Document]:
    """Such a record comes back as a section, which knows its headers and its number."""
    found = list(records)
    for run in _numbered_runs(records):
        pages = records[run.start : run.stop]
        if all(map(is_document, pages)):
            found[run.start : run.stop] = _surveyed(pages)
    return found


def _numbered_runs(records: Sequence[Document]) -> Iterator[range]:
    """The runs of records whose first or last lines hold a number that rises by one."""
    start, due = 0, set[int]()
    for index, record in enumerate([*records, Document("")] if len(records) >= _FEWEST else ()):
        is_text = not (record.is_converted or record.section)
        numbers = margin_numbers(record.text) if is_text else set()
        if not (due := due & numbers) or _source(record) != _source(records[start]):
            if index - start >= _FEWEST:
                yield range(start, index)
            start, due = index, numbers
        due = {number + 1 for number in due}


def _source(record: Document) -> str:
    """Its file. The texts of one call from Python, which are named by number, belong together."""
    return "" if re.fullmatch(r"text \d+", record.name) else record.name


def _surveyed(pages: Sequence[Document]) -> Sequence[Document]:
    texts = ["".join(line.rstrip("\r\n") + "\n" for line in page.lines) for page in pages]
    scan = topics.scan("\f".join(texts))
    # Poems and questions come numbered too, a record each.
    rows, signs = page_numbers(Measured(scan, "\n"))
    if not len(rows) or not (np.max(signs["says_page"]) > 0.5 or np.max(signs["cut_count"]) > 1):
        return pages
    whole, found, before = survey_document(scan, "\n", head=False, foot=False).reasons, [], 0
    for page in pages:
        own = survey_of(page, None)
        shared = {
            n: whole[before + n] for n in range(1, len(page.lines) + 1) if before + n in whole
        }
        survey = Survey(
            "document", dict(sorted((shared | dict(own.reasons)).items())), own.doubtful
        )
        found.append(replace(page, section=Section(1, page.line_end, survey=survey)))
        before += len(page.lines)
    return found
