"""Cuts a document into windows. Each line that is not blank is owned by exactly one."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from purify.pipelines.core.document import Document
from purify.pipelines.judges.llm.prompting.tokens import Tokenizer

CONTEXT_MARK = "> "
GAP = " […] "
_NUMBER_TOKENS = 2
_CONTEXT_LINES, _CONTEXT_CHARACTERS = 2, 120
_SPARSE_CONTEXT_CHARACTERS = 60
_SHORTEST_CLIP = 64

# What some reader could take for the end of a row, or JSON cannot carry.
_UNSAFE = re.compile("[\0-\x08\n-\x1f\x85\u2028\u2029\ud800-\udfff]")
# Servers of open models read these as the end of the user's turn.
_TURN = re.compile(r"<[|｜](im_\w+|\w+_id|start|end|system|user|assistant)[|｜]>", re.IGNORECASE)


class Row(NamedTuple):
    number: int
    """The line's number in its document, or 0 for context."""
    text: str
    most_tokens: int
    likely_tokens: float
    clipped: bool = False


@dataclass(frozen=True)
class PromptWindow:
    rows: Sequence[Row]
    minor: bool = False
    """Holds so little of its document that deleting it all is no cause for alarm."""
    kind: str = "page"
    """Of its text. It chooses the instructions."""

    @cached_property
    def owned(self) -> list[Row]:
        return [row for row in self.rows if row.number]

    @cached_property
    def most_tokens(self) -> int:
        return sum(row.most_tokens for row in self.rows)

    @cached_property
    def likely_tokens(self) -> float:
        return sum(row.likely_tokens for row in self.rows)

    def render(self, first: int = 1) -> str:
        numbers = iter(range(first, first + len(self.rows)))
        return "\n".join(
            [f"{next(numbers)}:{r.text}" if r.number else CONTEXT_MARK + r.text for r in self.rows]
        )


class Cutter:
    """Makes windows of at most `room` tokens."""

    def __init__(self, tokenizer: Tokenizer, room: int) -> None:
        self._tokenizer, self.room = tokenizer, room

    def windows(
        self, document: Document, wanted: Collection[int] | None = None
    ) -> list[PromptWindow]:
        """Given `wanted`, only those lines are owned, with a neighbour on each side as context."""
        lines = [(n, line) for n, line in enumerate(document.lines, 1) if not line.isspace()]
        section = document.section
        before = [(0, line) for line in section.before if line.strip()] if section else []
        after = [(0, line) for line in section.after if line.strip()] if section else []
        lines = [*before[-_CONTEXT_LINES:], *lines, *after[:_CONTEXT_LINES]]
        if wanted is None:
            return [PromptWindow(rows) for rows in self._spans(self._rows(lines), _CONTEXT_LINES)]
        rows = self._rows(_around(lines, set(wanted)))
        minor = 2 * sum(len(row.text) for row in rows if row.number) < len(document.text)
        return [PromptWindow(span, minor) for span in self._spans(rows, 1)]

    def halves(self, window: PromptWindow) -> list[PromptWindow]:
        """Smaller windows with the same lines. A lone line loses its context, then its middle."""
        owned = window.owned
        if len(owned) > 1:
            middle = window.rows.index(owned[len(owned) // 2])
            parts = [window.rows[:middle], window.rows[middle:]]
        elif len(window.rows) > 1:
            parts = [owned]
        elif len(owned[0].text) > 2 * _SHORTEST_CLIP:
            parts = [[self._clipped(owned[0], owned[0].most_tokens // 2)]]
        else:
            parts = []
        return [PromptWindow(rows, window.minor, window.kind) for rows in parts]

    def _rows(self, lines: Iterable[tuple[int, str]]) -> list[Row]:
        # A line this long cannot fit, and some tokenizers take quadratic time over it.
        longest = 8 * self.room
        numbers, texts, long = [], [], set()
        for number, line in lines:
            text = line.rstrip()
            if not number:
                text = _ends(text.lstrip(), _CONTEXT_CHARACTERS)
            elif len(text) > longest:
                text = _ends(text, longest)
                long.add(number)
            if not text.isprintable():
                text = _UNSAFE.sub(" ", text)
            numbers.append(number)
            texts.append(_TURN.sub(r"<\1>", text) if "<" in text else text)
        return [
            self._clipped(row, self.room)
            if row.number in long or row.most_tokens > self.room
            else row
            for row in self._counted(numbers, texts)
        ]

    def _counted(self, numbers: Sequence[int], texts: Sequence[str]) -> list[Row]:
        pairs = list(zip(numbers, texts, strict=True))
        most, likely = self._tokenizer.count(
            [f"{':' if n else CONTEXT_MARK}{t}\n" for n, t in pairs]
        )
        return [
            Row(n, text, high + _NUMBER_TOKENS, usual + 1) if n else Row(0, text, high, usual)
            for (n, text), high, usual in zip(pairs, most, likely, strict=True)
        ]

    def _clipped(self, row: Row, tokens: int) -> Row:
        text, size = row.text, len(row.text)
        while row.most_tokens > tokens and size:
            size = int(size * 0.95 * tokens / row.most_tokens)
            (row,) = self._counted([row.number], [_ends(text, size)])
        return row._replace(clipped=True)

    def _spans(self, rows: Sequence[Row], reach: int) -> Iterator[list[Row]]:
        """Runs of rows that fill the room, each with up to `reach` of its neighbours as context."""
        owned = [index for index, row in enumerate(rows) if row.number]
        if sum(row.most_tokens for row in rows) <= self.room:
            yield from [list(rows)] if owned else []
            return
        fill = self.room - min(self.room // 5, 80 * reach)
        position = 0
        while position < len(owned):
            first = last = owned[position]
            used = rows[first].most_tokens
            position += 1
            while position < len(owned):
                more = sum(row.most_tokens for row in rows[last + 1 : owned[position] + 1])
                if used + more > fill:
                    break
                used, last = used + more, owned[position]
                position += 1
            span = list(rows[first : last + 1])
            for index in (i for step in range(1, reach + 1) for i in (first - step, last + step)):
                if 0 <= index < len(rows):
                    (context,) = self._rows([(0, rows[index].text)])
                    used += context.most_tokens
                    if used <= self.room:
                        span.insert(0 if index < first else len(span), context)
            yield span


def _around(lines: Sequence[tuple[int, str]], wanted: set[int]) -> Iterator[tuple[int, str]]:
    chosen = [False, *(number > 0 and number in wanted for number, _ in lines), False]
    for index, (number, line) in enumerate(lines, 1):
        if chosen[index]:
            yield number, line
        elif chosen[index - 1] or chosen[index + 1]:
            yield 0, _ends(line.strip(), _SPARSE_CONTEXT_CHARACTERS)


def _ends(text: str, size: int) -> str:
    """The head and the tail of a text that is longer than `size`."""
    if len(text) <= size:
        return text
    half = max(size - len(GAP), 0) // 2
    return text[:half] + GAP + text[len(text) - half :]
