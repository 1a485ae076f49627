"""A document of a job, with the lines that went once the user's corrections are applied."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, takewhile
from operator import itemgetter
from typing import Any

from purify.db.corrections import Marks, fingerprint
from purify.db.models.results import DocumentResult
from purify.pipelines.core.cuts import Cut, by_line, moved, without
from purify.pipelines.core.document import Document
from purify.pipelines.core.merge import BLANK, Purified, merge
from purify.pipelines.core.verdict import Verdict

USER = "user"


@dataclass(frozen=True)
class Judged:
    """Its lines are numbered as in the whole text, except in `purified`."""

    document: Document
    """A whole document, or a section of a large text."""
    result: DocumentResult
    """The row of the whole document."""
    marks: Marks = field(default_factory=dict)
    """The corrections of the whole document."""

    @property
    def first_line(self) -> int:
        return self.document.section.first_line if self.document.section else 1

    @property
    def numbers(self) -> range:
        return range(self.first_line, self.first_line + len(self.document.lines))

    def line(self, number: int) -> str:
        return self.document.lines[number - self.first_line]

    def verdict(self, numbers: range) -> dict[int, str]:
        """Which of these lines the job deleted, before any correction, and who decided."""
        return _within(self.result.deleted, numbers)

    def reasons(self, numbers: range) -> dict[int, str]:
        return _within(self.result.reasons or [], numbers)

    def cuts_within(self, numbers: range) -> list[Cut]:
        """What the job cut from these lines, before any correction."""
        stored = self.result.cuts or []
        edges = (bisect_left(stored, n, key=itemgetter(0)) for n in (numbers.start, numbers.stop))
        return [Cut(*each) for each in stored[slice(*edges)]]

    @cached_property
    def cuts(self) -> list[Cut]:
        """A line that was restored is whole again."""
        return [cut for cut in self.cuts_within(self.numbers) if cut.line not in self.corrected]

    @cached_property
    def placed(self) -> dict[int, int]:
        """For each corrected line, the number that its mark is stored under."""
        marks, numbers = self.marks, self.numbers if self.marks else range(0)
        own = (number for number in marks if number in numbers)
        placed = {n: n for n in own if marks[n].fingerprint == fingerprint(self.line(n))}
        if len(placed) == len(marks) or not self.document.is_converted:
            return placed
        # Corrections belong to the file, and another job may have numbered the page differently. So
        # match them by their line's text, unless only some copies of that text were corrected.
        here, there = defaultdict(list), defaultdict(list)
        for number in numbers:
            here[fingerprint(self.line(number))].append(number)
        for number, mark in sorted(marks.items()):
            there[mark.fingerprint].append(number)
        for text, marked in there.items():
            if len(marked) == len(here[text]):
                placed.update(zip(here[text], marked, strict=True))
        return placed

    @cached_property
    def corrected(self) -> dict[int, bool]:
        """Whether to keep it, for each line that was corrected."""
        return {number: self.marks[stored].keep for number, stored in self.placed.items()}

    @cached_property
    def deleted(self) -> dict[int, str]:
        """Who decided, for each of `document`'s lines that went."""
        judged = self.verdict(self.numbers)
        if not self.corrected:
            return judged
        offset = self.first_line - 1
        named = judged | dict.fromkeys(self.corrected, USER)
        pinned = frozenset(number - offset for number, keep in self.corrected.items() if keep)
        verdict = Verdict({number - offset: by for number, by in named.items()}, pinned)
        deleted = {n + offset: by for n, by in merge(self.document, verdict).deleted.items()}
        if offset:
            # A section's opening blank line may have gone because the section before ended in one.
            opening = next((number for number in self.numbers if number not in deleted), 0)
            if named.get(opening) == BLANK:
                deleted[opening] = BLANK
        return deleted

    @property
    def kept(self) -> list[tuple[int, str]]:
        """The lines that stay, each with its number."""
        deleted, cuts = self.deleted, by_line(self.cuts)
        numbered = enumerate(self.document.lines, self.first_line)
        return [(n, without(line, cuts.get(n, ()))) for n, line in numbered if n not in deleted]

    @property
    def purified(self) -> Purified:
        offset = self.first_line - 1
        deleted = {number - offset: by for number, by in self.deleted.items()}
        # Mark all other lines as kept, so that no further blank line is dropped between sections.
        everything = range(1, len(self.numbers) + 1) if self.document.section else ()
        verdict = Verdict(
            deleted,
            frozenset(everything),
            doubt=self.result.doubt,
            kind=self.result.kind,
            reasons={number - offset: why for number, why in self.reasons(self.numbers).items()},
            unread=bool(self.result.unread),
        )
        return Purified(self.document, verdict, deleted, moved(self.cuts, -offset))


def _within(ranges: list[Any], numbers: range) -> dict[int, str]:
    start, stop = numbers.start, numbers.stop
    following = islice(ranges, bisect_left(ranges, start, key=lambda run: run[1]), None)
    return {
        number: value
        for first, last, value in takewhile(lambda run: run[0] < stop, following)
        for number in range(max(first, start), min(last + 1, stop))
    }
