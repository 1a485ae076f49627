"""Shortens a text for the general rule, which a model can apply without reading every word."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from purify.pipelines.core.document import Document
from purify.pipelines.core.lines.loops import utf8_size
from purify.pipelines.judges.builtin.judge import BuiltinJudge
from purify.pipelines.judges.builtin.layout import layout_evidence
from purify.pipelines.judges.llm.prompting.windows import GAP

_SHOWN_BYTES = {"page": (85, 25), "document": (200, 80)}
"""Of a long line's head and tail. In a novel, an ad may fill either end of a paragraph."""
_LEAST_SAVED_BYTES = 20
_LINKED_SHARE = 0.8
_SURELY_JUNK, _SHORTEST_RUN = 0.985, 6
_SAMPLE_LINES, _SAMPLE_BYTES = 3, 30


class Abridged(NamedTuple):
    document: Document
    """Its lines have the numbers that they had. Those that a row sums up are blank."""
    runs: dict[int, Sequence[int]]
    """The lines that each summary stands for, by the number of the first."""


def abridge(document: Document, kind: str, judge: BuiltinJudge | None) -> Abridged:
    """With `judge`, runs of lines that are surely junk become one row. The model still decides."""
    lines = [line.strip() for line in document.lines]
    head, tail = _SHOWN_BYTES[kind]
    longest = head + tail + _LEAST_SAVED_BYTES
    shown = [line if utf8_size(line) <= longest else _ends(line, head, tail) for line in lines]
    if document.markup:
        for index, linked in enumerate(document.markup.linked):
            if linked >= _LINKED_SHARE * len(lines[index]) > 0:
                shown[index] = f"[{shown[index]}]"
    if document.layout:  # The model cannot see where a line stands, or that it recurs elsewhere.
        for number, reason in layout_evidence(document.lines, document.layout)[0].items():
            shown[number - 1] += f" (laid out as a {reason})"
    runs: dict[int, Sequence[int]] = {}
    for run in _junk_runs(document, lines, judge) if judge else ():
        runs[run[0]] = run
        for number in run:
            shown[number - 1] = ""
        *first, last = (_head(lines[n - 1], _SAMPLE_BYTES) for n in [*run[:_SAMPLE_LINES], run[-1]])
        shown[run[0] - 1] = f"{' | '.join(first)}{GAP}{last} ({len(run)} lines)"
    text = document.line_end.join([*shown, ""])
    return Abridged(Document(text, section=document.section), runs)


def _junk_runs(document: Document, lines: list[str], judge: BuiltinJudge) -> Iterator[list[int]]:
    numbers = [number for number, line in enumerate(lines, 1) if line]
    if len(numbers) < _SHORTEST_RUN:
        return
    # Ask the whole judge: its network alone would keep just one article of a file of many pages.
    (verdict,) = judge.verdicts([document])
    assert verdict.scores is not None
    chances = verdict.scores.tolist()
    for is_junk, group in groupby(numbers, lambda number: chances[number - 1] > _SURELY_JUNK):
        if is_junk and len(run := list(group)) >= _SHORTEST_RUN:
            yield run


def _ends(line: str, head: int, tail: int) -> str:
    end = line[-tail:].encode(errors="replace")[-tail:].decode(errors="ignore")
    return _head(line, head) + GAP + end.lstrip()


def _head(line: str, size: int) -> str:
    return line[:size].encode(errors="replace")[:size].decode(errors="ignore").rstrip()
