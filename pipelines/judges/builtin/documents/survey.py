"""Reads a whole document once, for the evidence against its lines."""

from purify.pipelines.core.document import Document, Survey
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.clutter import find_clutter
from purify.pipelines.judges.builtin.documents.licences import find_licences
from purify.pipelines.judges.builtin.documents.measured import Measured
from purify.pipelines.judges.builtin.documents.notices import find_notices
from purify.pipelines.judges.builtin.documents.page_numbers import find_page_numbers
from purify.pipelines.judges.builtin.documents.running_lines import find_running_lines
from purify.pipelines.judges.builtin.documents.scan import Scan

_LEAST_CHARS = 100
_PAGED_LINES, _PAGED_CHARS = 5, 300
_LEGAL = topics.LEGAL_TERMS | topics.GRANT | topics.RIGHTS
UNBLEMISHED = Survey("document")


def survey_of(document: Document, scan: Scan | None) -> Survey:
    """Of a text that is taken as a document. A section comes with its whole text's survey."""
    section, line_end = document.section, document.line_end
    if section and section.survey and section.survey.kind == "document":
        return section.survey
    scan = topics.scan(document.text, line_end) if scan is None else scan
    return survey_document(scan, line_end, head=not section, foot=not section)


def survey_document(scan: Scan, line_end: str, *, head: bool = True, foot: bool = True) -> Survey:
    if len(scan) < 2 or len(scan.text) < _LEAST_CHARS:
        return UNBLEMISHED
    paged = len(scan) >= _PAGED_LINES and (len(scan.text) >= _PAGED_CHARS or scan.feeds > 0)
    if not (paged or scan.topics):
        return UNBLEMISHED
    text = Measured(scan, line_end)
    found: dict[int, str] = {}
    doubtful: list[int] = []
    if scan.topics & topics.WEB_TOPICS:
        found |= dict.fromkeys(find_clutter(text, head=head, foot=foot), "site notice")
    if scan.topics & topics.NOTICE_TOPICS:
        notices = find_notices(text)
        found |= dict.fromkeys(notices.single, "site notice")
        found |= dict.fromkeys(notices.recurring, "recurring notice")
        doubtful += notices.doubtful
    if paged:
        chains, unproven = find_page_numbers(text) if scan.number_count > 1 else ([], [])
        doubtful += unproven
        found |= dict.fromkeys(find_running_lines(text, chains), "running header")
        for row in (row for chain in chains for row in chain):
            found[row] = "page number" if text.lines["letters"][row] < 10 else "running header"
    if scan.topics & _LEGAL:
        found |= dict.fromkeys(find_licences(text, head=head, foot=foot), "licence")
    numbers = text.lines["index"]
    return Survey(
        "document",
        {int(numbers[row]) + 1: found[row] for row in sorted(found)},
        tuple(int(numbers[row]) + 1 for row in sorted(set(doubtful) - set(found))),
    )
