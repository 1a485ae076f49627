"""Reads a whole document once, for the evidence against its lines.

Each module here gathers the signs of one sort of junk, and a small model that training/documents
fitted turns them into a chance.
"""

import numpy as np

from purify.pipelines.core.document import Document, Survey
from purify.pipelines.judges.builtin.arrays import Flags
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.edges import edges, junk_chances
from purify.pipelines.judges.builtin.documents.licences import find_licences
from purify.pipelines.judges.builtin.documents.line_numbers import line_numbers
from purify.pipelines.judges.builtin.documents.margins import margins
from purify.pipelines.judges.builtin.documents.measured import SCORER, Measured, Rows, Suspects
from purify.pipelines.judges.builtin.documents.notices import (
    notices,
    spare_loose_ends,
    weakest_ends,
)
from purify.pipelines.judges.builtin.documents.page_numbers import doubt_strays, page_numbers
from purify.pipelines.judges.builtin.documents.scan import Scan
from purify.pipelines.judges.builtin.documents.series import Values
from purify.pipelines.judges.builtin.forest import load_forest

PROVEN = 0.7
"""A line goes above this chance.

It is over a half, as losing content is worse than keeping junk.
"""
_DOUBTFUL, _SURE = 0.1, 0.9
_OWN_WORDS = -2.5
"""A line stays if it opens or ends with a sentence that has lower log odds of being junk."""
_LEAST_CHARS = 100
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
    text = Measured(scan, line_end)
    found = _Findings(text)
    if chain := edges(text, head=head, foot=foot):
        found.note(np.arange(len(text)), junk_chances(text, chain), "site notice")
    at_edges, suspects = set(found.reasons), notices(text)
    if (proven := found.weigh("notices", suspects, "site notice")).any():
        recurring = suspects.rows[proven & (np.asarray(suspects.signs["count"]) > 2)]
        found.reasons |= dict.fromkeys(recurring.tolist(), "recurring notice")
    # Amid a post's foot, a line may open with any words.
    rows = np.array([x for x in found.reasons if not {x - 1, x} <= at_edges], np.intp)
    for row in rows[weakest_ends(text, rows) < _OWN_WORDS].tolist():
        del found.reasons[row]
    found.weigh_print()
    if scan.topics & _LEGAL:
        found.reasons |= dict.fromkeys(find_licences(text, head=head, foot=foot), "licence")
    return found.survey()


class _Findings:
    def __init__(self, text: Measured) -> None:
        self._text = text
        self.reasons: dict[int, str] = {}
        self._chances = np.zeros(len(text), np.float32)

    def weigh(self, forest: str, suspects: Suspects, reason: str) -> Flags:
        """Which of the suspects are proven."""
        rows, signs = suspects
        if not len(rows):
            return np.zeros(0, bool)
        chances = load_forest(SCORER, forest).chances(signs, len(rows))
        if forest == "notices":
            spare_loose_ends(suspects, chances, PROVEN)
        elif forest == "page_numbers":
            doubt_strays(self._text, suspects, chances, PROVEN)
        return self.note(rows, chances, reason)

    def note(self, rows: Rows, chances: Values, reason: str) -> Flags:
        self._chances[rows] = np.maximum(self._chances[rows], chances)
        self.reasons |= dict.fromkeys(rows[chances > PROVEN].tolist(), reason)
        return chances > PROVEN

    def weigh_print(self) -> None:
        """The page numbers come first, as they show where the margins are."""
        text, notices = self._text, dict(self.reasons)
        suspects = page_numbers(text)
        numbered, values = believed(suspects, self.weigh("page_numbers", suspects, "page number"))
        suspects = margins(text, numbered, values)
        running = suspects.rows[self.weigh("margins", suspects, "running header")]
        for row in (*numbered.tolist(), *running.tolist()):
            line = text.lines[row]
            counts = line["letters"] < 10 and (row in numbered or 0 < line["digits"] < 5)
            self.reasons[row] = "page number" if counts else "running header"
        self.reasons |= notices
        self.weigh("line_numbers", line_numbers(text), "line number")

    def survey(self) -> Survey:
        numbers = self._text.lines["index"]
        unsure = np.flatnonzero(self._chances > _DOUBTFUL).tolist()
        unsure = [row for row in unsure if self._chances[row] < _SURE or row not in self.reasons]
        return Survey(
            "document",
            {int(numbers[row]) + 1: self.reasons[row] for row in sorted(self.reasons)},
            tuple((numbers[unsure] + 1).tolist()),
        )


def believed(numbers: Suspects, proven: Flags) -> tuple[Rows, Rows]:
    """The rows of the page numbers, and their values."""
    return numbers.rows[proven], np.asarray(numbers.signs.get("value", ()), np.intp)[proven]
