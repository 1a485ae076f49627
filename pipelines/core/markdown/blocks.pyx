"""The kept lines as Markdown's blocks. Each is built from kept lines alone, so it is whole."""

cimport cython

from purify.pipelines.core.markdown.escapes cimport as_paragraph, fence_for
from purify.pipelines.core.markdown.images cimport kept_figures
from purify.pipelines.core.markdown.inline cimport Inline

import re
from operator import attrgetter

from purify.pipelines.core import structure as styles

cdef int ITALIC = styles.ITALIC, EMPHASIS = styles.ITALIC | styles.BOLD, VERBATIM = styles.VERBATIM
cdef object _CLOSING_HASH = re.compile(r"(?<= )#(?=#*$)|^#")
cdef object _PERMALINK = re.compile(
    r" ?(?<![\\!])\[[¶§#🔗\u200b\ue000-\uf8ff]\]\([^()]*#[^()]*\)$"
)
cdef enum:
    PADDED_COLUMNS = 100


def render(texts, structure, deleted):
    cdef Py_ssize_t index
    cdef list kept = [index + 1 not in deleted for index in range(len(texts))]
    cdef list figures = kept_figures(structure.figures, texts, kept) if structure.figures else []
    figures.sort(key=attrgetter("before"))
    figures.reverse()  # The next one is the last.
    blocks, lines = Blocks(texts, structure), structure.lines
    for index in range(len(kept)):
        if kept[index]:
            while figures and figures[-1].before <= index:
                blocks.add_figure(figures.pop())
            blocks.add_line(index, lines[index])
    while figures:
        blocks.add_figure(figures.pop())
    blocks.end()
    return "\n".join([*blocks.nesting.lines, ""])


@cython.final
cdef class Blocks:
    """Gathers the lines of one block at a time, and writes it when it ends."""

    cdef object texts
    cdef Inline inline
    cdef Nesting nesting
    cdef list block  # Its lines, each with its index.

    def __init__(self, texts, structure):
        self.texts, self.inline = texts, Inline(texts, structure)
        self.nesting, self.block = Nesting(), []

    cdef int add_figure(self, figure) except -1:
        self.end()
        if image := self.inline.cells(figure.before, [figure.span], False, EMPHASIS)[0]:
            self.nesting.add(figure.containers, [image])
        return 0

    cdef int add_line(self, Py_ssize_t index, line) except -1:
        if self.block and not self._goes_on(index, line):
            self.end()
        self.block.append((index, line))
        return 0

    cdef bint _goes_on(self, Py_ssize_t index, line) except -1:
        first = self.block[0][1]
        cdef str kind = line.kind, first_kind = first.kind
        if first_kind == kind == "paragraph":
            is_next = line.follows_break and self.block[-1][0] == index - 1
            return is_next and first.containers == line.containers
        is_alike = first_kind == kind or (first_kind == "row" and kind == "paragraph")
        return is_alike and line.block is not None and first.block == line.block

    cdef int end(self) except -1:
        if not self.block:
            return 0
        first = self.block[0][1]
        cdef str kind = first.kind
        if kind == "code":
            lines = self._code(first.language)
        elif kind == "row":
            lines = self._table(first.is_header)
        elif kind == "heading":
            lines = self._heading(first.level)
        else:
            lines = self._paragraph()
        self.block = []
        return self.nesting.add(first.containers, lines) if lines else 0

    cdef list _code(self, str language):
        code = "".join([self.texts[index] for index, _ in self.block]).strip("\n")
        fence = fence_for(code, 3)
        return [fence + language, *code.split("\n"), fence] if code.strip() else []

    cdef list _heading(self, int level):
        cdef str words = " ".join([
            self.inline.cells(index, _without_own_link(line.spans), False, ITALIC)[0]
            for index, line in self.block
        ])
        if "#" in words:
            words = _CLOSING_HASH.sub(r"\\#", _PERMALINK.sub("", words) or words)
        return [f"{'#' * level} {words}"]

    cdef list _paragraph(self):
        cdef list lines = []
        cdef str written
        for index, line in self.block:
            written = self.inline.cells(index, line.spans, False, EMPHASIS)[0]
            is_task = written.startswith("[") and _starts_with_box(line.spans)
            lines.append(written if is_task else as_paragraph(written))
        if not any(lines):
            return []  # Only an item's number, which goes before the item's next block.
        return [f"{written}  " for written in lines[:-1]] + lines[-1:]

    cdef list _table(self, bint has_header):
        """Markdown wants a header, and a table with none is given an empty one."""
        rows = [self.inline.cells(index, line.spans, True, EMPHASIS) for index, line in self.block]
        if all([len(row) - row.count("") < 2 for row in rows]):
            # Text among spacers.
            return "\n\n".join([as_paragraph("".join(row)) for row in rows]).split("\n")
        cdef Py_ssize_t width = max(map(len, rows))
        has_corner = len(rows) > 1 and not rows[0][0] and all(rows[0][1:]) and rows[1][0]
        header = rows.pop(0) if has_corner or has_header else []
        lines = [_row(header, width), _row(["---"] * width, width)]
        return lines + [_row(row, min(width, PADDED_COLUMNS)) for row in rows]


cdef str _row(list cells, Py_ssize_t width):
    cells = [(<str> cell).replace("|", "\\|") for cell in cells] + [""] * (width - len(cells))
    return f"| {' | '.join(cells)} |"


cdef _without_own_link(spans):
    """Many manuals make the whole of a heading a link to itself."""
    if not spans or not spans[0].link.startswith("#"):
        return spans
    if any([span.link != spans[0].link for span in spans]):
        return spans
    return [span._replace(link="") for span in spans]


cdef bint _starts_with_box(spans) except -1:
    """A task's box is verbatim, and stays one."""
    return any([span.style & VERBATIM and span.text[:1] == "[" for span in spans[:2]])


@cython.final
cdef class Nesting:
    """Sets blocks into their lists and quotations."""

    cdef list lines
    cdef list open  # The containers around the last block, from the outside in.
    cdef list indents  # What goes before a further line, outside them all and then inside each.

    def __init__(self):
        self.lines, self.open, self.indents = [], [], [""]

    cdef int add(self, containers, list lines) except -1:
        cdef list wanted = self._shown(containers)
        cdef Py_ssize_t shared = 0
        while shared < min(len(wanted), len(self.open)) and wanted[shared] == self.open[shared]:
            shared += 1
        old = self.open[shared] if shared < len(self.open) else None
        new = wanted[shared] if shared < len(wanted) else None
        if old is not None:
            del self.open[shared:], self.indents[shared + 1 :]
        cdef str line, marker, indent = self.indents[shared], first = indent
        for line in self._between(old, new) if self.lines else ():
            self.lines.append(_indented(indent, line))
        for container in wanted[shared:]:
            number = container.number
            marker = "> " if not container.list_id else "- " if number is None else f"{number}. "
            first += marker
            indent += " " * len(marker) if container.list_id else marker
            self.open.append(container)
            self.indents.append(indent)
        self.lines.append(first + lines[0])
        for line in lines[1:]:
            self.lines.append(_indented(indent, line))
        return 0

    cdef list _shown(self, containers):
        """An item that has lost its own text does not hold the list inside it."""
        item = None
        for one in containers:
            item = one if one.list_id else item
        return [one for one in containers if not one.list_id or one == item or one in self.open]

    cdef tuple _between(self, old, new):
        """What parts two blocks, given the outermost container that only each is in."""
        if not (new and new.list_id):
            return ("",)
        if old and old.list_id:
            if old.number is not None and new.number is not None and new.number != old.number + 1:
                # A renderer counts on from a list's first number, so another list must start.
                return "", "<!-- -->", ""
            return () if old.list_id == new.list_id else ("",)
        in_item = not old and self.open and self.open[-1].list_id
        return () if in_item and (new.number is None or new.number == 1) else ("",)


cdef str _indented(str indent, str line):
    return indent + line if line or not indent else indent.rstrip()
