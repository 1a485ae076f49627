"""Cuts a long text into sections, at the same lines whether it is a file, a record or a string.

Sections are judged apart, so each is told beforehand what the text as a whole says of it.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Protocol

from purify.pipelines.core.code import fence_after
from purify.pipelines.core.document import Document, Section, Survey
from purify.pipelines.core.lines import split_lines

SECTION_BYTES = 1 << 18
"""Of UTF-8, whatever a file's encoding. Results depend on it, as it places the seams."""
WHOLE_BYTES = 2 * SECTION_BYTES
"""A text up to this size is not cut."""
_CONTEXT_BYTES, _CONTEXT_LINES = 4096, 20
_SURVEY_BYTES, _SURVEY_LINES = 8 << 20, 200_000
"""What is surveyed at once, which bounds the memory. The last stretch may be half as much again."""

Cut = tuple[str, Section]


class Surveyor(Protocol):
    def __call__(self, text: str, line_end: str, *, head: bool, foot: bool) -> Survey: ...


def is_long(document: Document) -> bool:
    if document.section or document.is_converted:
        return False
    return document.size > WHOLE_BYTES


def sections_of(document: Document, survey: Surveyor) -> Iterator[Document]:
    for part, section in cut_sections(document.chunks(), document.line_end, survey):
        yield Document(part, document.name, document.row, section=section)


def cut_sections(chunks: Iterable[str], line_end: str, survey: Surveyor) -> Iterator[Cut]:
    """How the text is parted into `chunks` makes no difference."""
    held: list[Cut] = []
    loads = [0.0]
    first = True
    for text, section in _placed(_parts(chunks, line_end), line_end):
        held.append((text, section))
        load = max(SECTION_BYTES / _SURVEY_BYTES, text.count(line_end) / _SURVEY_LINES)
        loads.append(loads[-1] + max(load, len(text) / _SURVEY_BYTES))
        if loads[-1] > 1.5 and (count := bisect_left(loads, 1)) < len(held):
            yield from _surveyed(held[:count], survey, first=first, last=False)
            held, loads = held[count:], [load - loads[count] for load in loads[count:]]
            first = False
    yield from _surveyed(held, survey, first=first, last=True)


def _parts(chunks: Iterable[str], line_end: str) -> Iterator[tuple[bytes, bytes]]:
    """Each section, and the start of what follows it."""
    end, buffer, least, searched = line_end.encode(), bytearray(), WHOLE_BYTES, 0

    def take(more_to_come: bool) -> Iterator[tuple[bytes, bytes]]:
        nonlocal least, searched
        while len(buffer) > least:
            size = buffer.find(end, max(searched, SECTION_BYTES - 1)) + 1
            if not size or (more_to_come and size + _CONTEXT_BYTES > len(buffer)):
                searched = size - 1 if size else len(buffer)
                return
            yield bytes(buffer[:size]), bytes(buffer[size : size + _CONTEXT_BYTES])
            del buffer[:size]
            least, searched = SECTION_BYTES, 0

    for chunk in chunks:
        buffer += _encoded(chunk)
        yield from take(more_to_come=True)
    yield from take(more_to_come=False)
    if buffer:
        yield bytes(buffer), b""


def _placed(parts: Iterable[tuple[bytes, bytes]], line_end: str) -> Iterator[Cut]:
    first_line, fence = 1, None
    before: list[str] = []
    for data, ahead in parts:
        text = data.decode("utf-8", "surrogatepass")
        after = split_lines(ahead.decode("utf-8", "ignore"), line_end)[:_CONTEXT_LINES]
        yield text, Section(first_line, line_end, tuple(before), tuple(after), fence)
        first_line += text.count(line_end)
        before = split_lines(text[-_CONTEXT_BYTES:], line_end)[-_CONTEXT_LINES:]
        if "```" in text or "~~~" in text:
            fence = fence_after(split_lines(text, line_end), fence)


def _surveyed(cuts: list[Cut], survey: Surveyor, *, first: bool, last: bool) -> Iterator[Cut]:
    if not cuts:
        return
    line_end, origin = cuts[0][1].line_end, cuts[0][1].first_line
    whole = survey("".join(text for text, _ in cuts), line_end, head=first, foot=last)
    numbers = list(whole.reasons)
    for text, section in cuts:
        offset = section.first_line - origin
        limits = offset + 1, offset + 1 + text.count(line_end) + (not text.endswith(line_end))
        found, doubtful = (
            each[slice(*(bisect_left(each, limit) for limit in limits))]
            for each in (numbers, list(whole.doubtful))
        )
        own = Survey(
            whole.kind,
            {number - offset: whole.reasons[number] for number in found},
            tuple(number - offset for number in doubtful),
        )
        yield text, replace(section, survey=own)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
