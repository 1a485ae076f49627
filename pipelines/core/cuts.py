"""Text that is deleted from inside lines."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from purify.pipelines.core.lines import split_lines
from purify.pipelines.core.structure import Lazy, Line, Structure


class Cut(NamedTuple):
    """The characters `start:end` of a line, as a slice counts them, and who decided."""

    line: int
    start: int
    end: int
    by: str


def joined(cuts: Iterable[Cut]) -> list[Cut]:
    """In order, with those that overlap or touch as one."""
    result: list[Cut] = []
    for cut in sorted(cuts):
        if result and result[-1].line == cut.line and cut.start <= result[-1].end:
            result[-1] = result[-1]._replace(end=max(result[-1].end, cut.end))
        else:
            result.append(cut)
    return result


def by_line(cuts: Iterable[Cut]) -> dict[int, list[Cut]]:
    lines: dict[int, list[Cut]] = {}
    for cut in cuts:
        lines.setdefault(cut.line, []).append(cut)
    return lines


def moved(cuts: Iterable[Cut], lines: int) -> list[Cut]:
    return [cut._replace(line=cut.line + lines) for cut in cuts]


def parts(text: str, cuts: Sequence[Cut], at: int = 0) -> Iterator[tuple[str, str | None]]:
    """A line in stretches, each with who cut it, or None if it stays.

    `text` may also be just the part of the line that starts at its character `at`.
    """
    done = 0
    for _, start, end, by in cuts:
        start, end = max(start - at, 0), min(end - at, len(text))
        if start < end:
            yield text[done:start], None
            yield text[start:end], by
            done = end
    yield text[done:], None


def without(text: str, cuts: Sequence[Cut], at: int = 0) -> str:
    return "".join([part for part, by in parts(text, cuts, at) if not by]) if cuts else text


def chunks_without(chunks: Iterable[str], line_end: str, cuts: Iterable[Cut]) -> Iterator[str]:
    """`chunks` are the parts of a text, which may end in the middle of a line."""
    lines, number, at = by_line(cuts), 1, 0
    for chunk in chunks:
        kept = []
        for text in split_lines(chunk, line_end):
            kept.append(without(text, lines.get(number, ()), at))
            number, at = (number + 1, 0) if text.endswith(line_end) else (number, at + len(text))
        yield "".join(kept)


def bytes_without(line: bytes, encoding: str, cuts: Sequence[Cut]) -> bytes:
    """The other bytes stay, even those that are not valid or that an encoder would spell anew."""
    with suppress(UnicodeError):
        text = line.decode(encoding, "surrogatepass")
        if text.encode(encoding, "surrogatepass") == line:
            return without(text, cuts).encode(encoding, "surrogatepass")
    decoder, offsets = codecs.getincrementaldecoder(encoding)("replace"), [0]
    for end in range(1, len(line) + 1):
        # A broken character comes out only with the byte after it.
        if count := len(decoder.decode(line[end - 1 : end], end == len(line))):
            offsets += [end - 1] * (count - 1) + [end]
    edges = [0, *(offsets[at] for cut in cuts for at in (cut.start, cut.end)), len(line)]
    return b"".join([line[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)])


def structure_without(structure: Structure, cuts: Iterable[Cut]) -> Structure:
    """A line's spans, joined, are its text."""
    lines = by_line(cuts)

    def cut_line(index: int) -> Line:
        line, spans, at = structure.lines[index], [], 0
        for span in line.spans:
            text = without(span.text, lines.get(index + 1, ()), at)
            # An empty span still holds its column, but must not become an empty link.
            spans.append(span._replace(text=text, link=span.link if text or span.image else ""))
            at += len(span.text)
        return line._replace(spans=spans)

    return structure._replace(lines=Lazy(cut_line, range(len(structure.lines))))
