"""The kept lines as Markdown's blocks. Each is built from kept lines alone, so it is whole."""

import re
from collections.abc import Container as Numbers
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from purify.pipelines.core.markup import ROW, Markup
from purify.pipelines.html.layout import IMAGE, Layout
from purify.pipelines.html.markdown.context import Container, Context, Contexts
from purify.pipelines.html.markdown.images import Surroundings
from purify.pipelines.html.markdown.inline import Inline, as_paragraph, fence_for

_PADDED_COLUMNS = 100
_CLOSING_HASH = re.compile(r"(?<= )#(?=#*$)|^#")
_PERMALINK = re.compile(r" ?(?<![\\!])\[[¶§#🔗\u200b\ue000-\uf8ff]\]\([^()]*#[^()]*\)$")
_LIST_BREAK = "<!-- -->"


@dataclass
class _Block:
    kind: Literal["paragraph", "heading", "code", "table", "image"]
    context: Context
    members: list[int]
    """The indexes of its lines, or of its image."""


def render(markup: Markup, layout: Layout, base: str | None, deleted: Numbers[int]) -> str:
    page = _Page(markup, layout, base)
    nesting = _Nesting(layout.numbers)
    for block in page.blocks(deleted):
        if lines := page.write(block):
            nesting.add(block.context.containers, lines)
    return "".join([line + "\n" for line in nesting.lines])


class _Page:
    def __init__(self, markup: Markup, layout: Layout, base: str | None) -> None:
        self._markup, self._layout = markup, layout
        self._contexts = Contexts(markup, layout)
        self._inline = Inline(layout, self._contexts, base)

    def blocks(self, deleted: Numbers[int]) -> list[_Block]:
        blocks: list[_Block] = []
        for block in self._single_blocks(deleted):
            if blocks and self._continues(blocks[-1], block):
                blocks[-1].members += block.members
            else:
                blocks.append(block)
        return blocks

    def _single_blocks(self, deleted: Numbers[int]) -> Iterator[_Block]:
        markup, layout = self._markup, self._layout
        surroundings = Surroundings(markup, layout, deleted) if layout.images else None
        run, end = 0, (0, len(layout.runs), 0, False)
        for index, (_, first_run, end_run, _) in enumerate([*layout.lines, end]):
            for _, image, _, _ in layout.runs[run:first_run]:
                holder = layout.images[image].holder
                if surroundings and surroundings.keep(holder, index):
                    yield _Block("image", self._contexts[holder], [image])
            run = end_run
            if index < len(layout.lines) and index + 1 not in deleted:
                context = self._contexts[markup.owners[index]]
                if index + 1 in markup.code:
                    yield _Block("code", context, [index])
                elif markup.flags[index] & ROW:
                    yield _Block("table", context, [index])
                else:
                    yield _Block("heading" if context.heading else "paragraph", context, [index])

    def _continues(self, block: _Block, line: _Block) -> bool:
        known, new, index = block.context, line.context, line.members[0]
        if block.kind == "table" and line.kind in ("table", "paragraph"):
            return known.table == new.table and (line.kind == "table" or self._fills_row(index))
        if block.kind != line.kind or block.kind == "image":
            return False
        if block.kind == "code":
            return known.pre == new.pre
        if block.kind == "heading":
            return known.heading == new.heading
        is_next = block.members[-1] == index - 1 and known.containers == new.containers
        return is_next and self._layout.lines[index][3]

    def _fills_row(self, index: int) -> bool:
        """Whether the line is all of a row, as a heading across a table's columns is."""
        owners = self._markup.owners[max(index - 1, 0) : index + 2]
        row = self._contexts[self._markup.owners[index]].row
        return row > 0 and [self._contexts[owner].row for owner in owners].count(row) == 1

    def write(self, block: _Block) -> list[str]:
        cells, members = self._inline.cells, block.members
        if block.kind == "image":
            return list(filter(None, [self._inline.image(self._layout.images[members[0]])]))
        if block.kind == "code":
            return self._code(block)
        if block.kind == "table":
            return self._table(members)
        if block.kind == "heading":
            words = " ".join([cells(index, stars=1)[0] for index in members])
            words = _PERMALINK.sub("", words) or words
            return ["#" * block.context.level + " " + _CLOSING_HASH.sub(r"\\#", words)]
        lines = [as_paragraph(cells(index)[0]) for index in members]
        if not any(lines):
            return []  # Only an item's number, which goes before the item's next block.
        return [*(f"{line}  " for line in lines[:-1]), lines[-1]]

    def _code(self, block: _Block) -> list[str]:
        text, starts = self._layout.text, (self._layout.lines[n][0] for n in block.members)
        lines = [text[at : text.index(b"\n", at)].decode(errors="replace") for at in starts]
        code = "\n".join(lines).strip("\n")
        if not code.strip():
            return []
        fence = fence_for(code, 3)
        return [fence + self._contexts.language(block.context.pre), *code.split("\n"), fence]

    def _table(self, members: list[int]) -> list[str]:
        rows = [self._inline.cells(index, in_row=True) for index in members]
        if all(sum(map(bool, row)) < 2 for row in rows):
            # Text among spacers.
            return "\n\n".join([as_paragraph("".join(row)) for row in rows]).split("\n")
        width = max(map(len, rows))
        has_corner = len(rows) > 1 and not rows[0][0] and all(rows[0][1:]) and rows[1][0]
        header = rows.pop(0) if has_corner or self._is_header(members[0]) else []
        lines = [header + [""] * (width - len(header)), ["---"] * width]
        lines += (row + [""] * (min(width, _PADDED_COLUMNS) - len(row)) for row in rows)
        escaped = ([cell.replace("|", "\\|") for cell in row] for row in lines)
        return [f"| {' | '.join(row)} |" for row in escaped]

    def _is_header(self, index: int) -> bool:
        """Markdown wants a header, and a table with none is given an empty one."""
        _, first, end, _ = self._layout.lines[index]
        runs = self._layout.runs[first:end]
        texts = (self._contexts[n] for _, n, role, _ in runs if role != IMAGE)
        return all(context.is_header or context.stars > 1 for context in texts)


class _Nesting:
    """Sets blocks into their lists and quotations."""

    def __init__(self, numbers: dict[int, int]) -> None:
        self.lines: list[str] = []
        self._numbers = numbers
        self._open: list[tuple[Container, str]] = []
        """Each with what goes before its further lines."""

    def add(self, containers: tuple[Container, ...], lines: list[str]) -> None:
        was_open = [container for container, _ in self._open]
        # An item that has lost its own text does not hold the list inside it.
        innermost = next((one for one in reversed(containers) if one.owner), None)
        wanted = [one for one in containers if not one.owner or one == innermost or one in was_open]
        shared = 0
        while shared < min(len(wanted), len(was_open)) and wanted[shared] == was_open[shared]:
            shared += 1
        del self._open[shared:]
        first = indent = "".join([indent for _, indent in self._open])
        if self.lines:
            old, new = (each[shared] if each[shared:] else None for each in (was_open, wanted))
            self.lines += [f"{indent}{line}".rstrip() for line in self._between(old, new)]
        for container in wanted[shared:]:
            number = self._number(container)
            marker = "> " if not container.owner else "- " if number is None else f"{number}. "
            self._open.append((container, " " * len(marker) if container.owner else marker))
            first, indent = first + marker, indent + self._open[-1][1]
        self.lines.append(first + lines[0])
        self.lines += [indent + line if line else indent.rstrip() for line in lines[1:]]

    def _between(self, old: Container | None, new: Container | None) -> list[str]:
        """What parts two blocks, given the outermost container that only each is in."""
        if not (new and new.owner):
            return [""]
        number = self._number(new)
        if old and old.owner:
            last = self._number(old)
            if last is not None and number not in (None, last + 1):
                # A renderer counts on from a list's first number, so another list must start.
                return ["", _LIST_BREAK, ""]
            return [] if old.owner == new.owner else [""]
        in_item = not old and self._open and self._open[-1][0].owner
        return [] if in_item and number in (None, 1) else [""]

    def _number(self, container: Container) -> int | None:
        return self._numbers.get(container.element)
