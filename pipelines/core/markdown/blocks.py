"""The kept lines as Markdown's blocks. Each is built from kept lines alone, so it is whole."""

import re
from collections.abc import Container as Numbers
from collections.abc import Iterator, Sequence
from operator import itemgetter

from purify.pipelines.core.markdown.images import kept_figures
from purify.pipelines.core.markdown.inline import Inline, as_paragraph, fence_for
from purify.pipelines.core.structure import ITALIC, VERBATIM, Container, Figure, Line, Structure

_PADDED_COLUMNS = 100
_CLOSING_HASH = re.compile(r"(?<= )#(?=#*$)|^#")
_PERMALINK = re.compile(r" ?(?<![\\!])\[[¶§#🔗\u200b\ue000-\uf8ff]\]\([^()]*#[^()]*\)$")
_LIST_BREAK = "<!-- -->"

_Block = list[tuple[int, Line]]
"""Its lines, each with its index."""


def render(texts: Sequence[str], structure: Structure, deleted: Numbers[int]) -> str:
    """`texts` are the document's lines, and `deleted` the numbers of those that went."""
    inline, nesting = Inline(texts, structure), _Nesting()
    for block in _blocks(texts, structure, deleted):
        if isinstance(block, Figure):
            if image := inline.cells(block.before, Line(spans=[block.span]))[0]:
                nesting.add(block.containers, [image])
        elif lines := _write(block, texts, inline):
            nesting.add(block[0][1].containers, lines)
    return "".join([line + "\n" for line in nesting.lines])


def _blocks(
    texts: Sequence[str], structure: Structure, deleted: Numbers[int]
) -> Iterator[_Block | Figure]:
    figures = kept_figures(structure.figures, texts, deleted) if structure.figures else ()
    kept: list[tuple[int, Figure | Line]] = [(figure.before, figure) for figure in figures]
    kept += [(n, structure.lines[n]) for n in range(len(texts)) if n + 1 not in deleted]
    block: _Block = []
    for index, item in sorted(kept, key=itemgetter(0)):
        if block and (isinstance(item, Figure) or not _continues(block, index, item)):
            yield block
            block = []
        if isinstance(item, Figure):
            yield item
        else:
            block.append((index, item))
    if block:
        yield block


def _continues(block: _Block, index: int, line: Line) -> bool:
    first = block[0][1]
    if first.kind == line.kind == "paragraph":
        is_next = block[-1][0] == index - 1 and first.containers == line.containers
        return is_next and line.follows_break
    is_alike = first.kind == line.kind or (first.kind, line.kind) == ("row", "paragraph")
    return is_alike and line.block is not None and first.block == line.block


def _write(block: _Block, texts: Sequence[str], inline: Inline) -> list[str]:
    first = block[0][1]
    if first.kind == "code":
        code = "".join([texts[index] for index, _ in block]).strip("\n")
        fence = fence_for(code, 3)
        return [fence + first.language, *code.split("\n"), fence] if code.strip() else []
    if first.kind == "row":
        return _table([inline.cells(*each, in_row=True) for each in block], first.is_header)
    if first.kind == "heading":
        words = " ".join([inline.cells(*each, stars=ITALIC)[0] for each in block])
        words = _PERMALINK.sub("", words) or words
        return ["#" * first.level + " " + _CLOSING_HASH.sub(r"\\#", words)]
    lines = [_as_paragraph(inline.cells(index, line)[0], line) for index, line in block]
    if not any(lines):
        return []  # Only an item's number, which goes before the item's next block.
    return [*(f"{line}  " for line in lines[:-1]), lines[-1]]


def _as_paragraph(written: str, line: Line) -> str:
    """A task's box is verbatim, and stays one."""
    is_task = any(span.style & VERBATIM and span.text[:1] == "[" for span in line.spans[:2])
    return written if is_task and written[:1] == "[" else as_paragraph(written)


def _table(rows: list[list[str]], has_header: bool) -> list[str]:
    """Markdown wants a header, and a table with none is given an empty one."""
    if all(sum(map(bool, row)) < 2 for row in rows):
        # Text among spacers.
        return "\n\n".join([as_paragraph("".join(row)) for row in rows]).split("\n")
    width = max(map(len, rows))
    has_corner = len(rows) > 1 and not rows[0][0] and all(rows[0][1:]) and rows[1][0]
    header = rows.pop(0) if has_corner or has_header else []
    lines = [header + [""] * (width - len(header)), ["---"] * width]
    lines += (row + [""] * (min(width, _PADDED_COLUMNS) - len(row)) for row in rows)
    escaped = ([cell.replace("|", "\\|") for cell in row] for row in lines)
    return [f"| {' | '.join(row)} |" for row in escaped]


class _Nesting:
    """Sets blocks into their lists and quotations."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._open: list[tuple[Container, str]] = []
        """Each with what goes before its further lines."""

    def add(self, containers: tuple[Container, ...], lines: list[str]) -> None:
        was_open = [container for container, _ in self._open]
        # An item that has lost its own text does not hold the list inside it.
        item = next((one for one in reversed(containers) if one.list_id), None)
        wanted = [one for one in containers if not one.list_id or one == item or one in was_open]
        shared = 0
        while shared < min(len(wanted), len(was_open)) and wanted[shared] == was_open[shared]:
            shared += 1
        del self._open[shared:]
        first = indent = "".join([indent for _, indent in self._open])
        if self.lines:
            old, new = (each[shared] if each[shared:] else None for each in (was_open, wanted))
            self.lines += [f"{indent}{line}".rstrip() for line in self._between(old, new)]
        for container in wanted[shared:]:
            number = container.number
            marker = "> " if not container.list_id else "- " if number is None else f"{number}. "
            self._open.append((container, " " * len(marker) if container.list_id else marker))
            first, indent = first + marker, indent + self._open[-1][1]
        self.lines.append(first + lines[0])
        self.lines += [indent + line if line else indent.rstrip() for line in lines[1:]]

    def _between(self, old: Container | None, new: Container | None) -> list[str]:
        """What parts two blocks, given the outermost container that only each is in."""
        if not (new and new.list_id):
            return [""]
        if old and old.list_id:
            if old.number is not None and new.number not in (None, old.number + 1):
                # A renderer counts on from a list's first number, so another list must start.
                return ["", _LIST_BREAK, ""]
            return [] if old.list_id == new.list_id else [""]
        in_item = not old and self._open and self._open[-1][0].list_id
        return [] if in_item and new.number in (None, 1) else [""]
