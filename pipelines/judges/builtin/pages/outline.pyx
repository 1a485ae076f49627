# cython: wraparound=False
"""Finds a page's titles, tables and lists, by its markup or as text and Markdown write them."""

cimport cython
from cpython cimport array
from cpython.object cimport Py_SIZE
from cpython.unicode cimport PyUnicode_READ_CHAR

from purify.pipelines.judges.builtin.pages.features.buffers cimport address_of, as_ints

import array

from purify.pipelines.core.markup import ROW

cdef int TABLE_ROW = ROW
cdef object ZERO = array.array("i", [0])
cdef enum:
    NO_BLOCK = 0
    TABLE = -1
    BULLETS = -2
    LEAST_ROWS = 3
    LEAST_NUMBERS = 10  # In a table that has a line for each cell.
    CELL_CHARACTERS = 40
    ROW_CELLS = 8
    INLINE_LEVELS = 3  # How far above a line's own element its heading or item may be.


def titles(list lines, markup):
    cdef Py_ssize_t n
    cdef Tree tree
    cdef str line
    found = []
    if _is_marked(markup):
        tree = Tree(markup)
        return [n for n in range(len(lines)) if tree.within(n, "h", "1")]
    for n in range(len(lines)):
        line = lines[n]
        if len(line) < 3:
            continue
        if line[0] == "#" and line[1] == " " and not line.startswith(("# ![", "# [![")):
            found.append(n)
        elif line[0] == "=" and n and not line.strip().strip("=") and lines[n - 1].strip():
            found.append(n - 1)
    return found


cpdef array.array find_blocks(list lines, markup):
    cdef array.array blocks = ZERO * len(lines)
    if _is_marked(markup):
        _blocks_of_markup(lines, markup, blocks.data.as_ints)
    else:
        _blocks_of_text(lines, blocks.data.as_ints)
    return blocks


def data_tables(list lines, markup):
    if _is_marked(markup) and not _has_rows(as_ints(markup.flags)):
        return []
    cdef array.array blocks = find_blocks(lines, markup)
    cdef Py_ssize_t start = 0, end
    found = []
    while start < len(lines):
        end = _end_of_block(blocks, start)
        if end - start >= LEAST_ROWS and _is_data_table(lines, markup, blocks[start], start, end):
            found.append((start, end))
        start = end
    return found if _is_marked(markup) else found + _tables_of_cells(lines)


def average_blocks(list lines, markup, of_lines):
    cdef float *chances = <float *>address_of(of_lines, len(lines) * sizeof(float))
    cdef array.array blocks = find_blocks(lines, markup)
    cdef Py_ssize_t n, start = 0, end, size, count = len(lines)
    cdef double total, junk
    while start < count:
        end = _end_of_block(blocks, start)
        if end - start > 1:
            total = junk = 0
            for n in range(start, end):
                size = 0 if _is_blank(lines[n]) else len(<str>lines[n])
                total, junk = total + size, junk + size * chances[n]
            for n in range(start, end):
                if total and not _is_blank(lines[n]):
                    chances[n] = junk / total
        start = end


cdef bint _is_marked(markup):
    return markup is not None and len(markup.owners) > 0


cdef bint _has_rows(array.array flags):
    cdef int met = 0
    for n in range(Py_SIZE(flags)):
        met |= flags.data.as_ints[n]
    return met & TABLE_ROW


cdef bint _is_data_table(list lines, markup, int block, Py_ssize_t start, Py_ssize_t end):
    """Whether this block is a table with few links."""
    if not _is_marked(markup):
        return block == TABLE and 2 * "".join(lines[start:end]).count("](") < end - start
    if not markup.flags[start] & TABLE_ROW:
        return False
    return 2 * sum(markup.linked[start:end]) < sum(map(len, lines[start:end]))


cdef list _tables_of_cells(list lines):
    """Runs of short lines that mix numbers and names. Calendars and page lists have no names."""
    cdef Py_ssize_t n, start = 0, first = 0, last = 0, numbers = 0, count = len(lines)
    found = []
    for n in range(count + 1):
        if n == count or len(<str>lines[n]) > CELL_CHARACTERS or (numbers and n - last > ROW_CELLS):
            if LEAST_NUMBERS <= numbers and 5 * numbers < 4 * (last - first):
                found.append((max(start, first - 2 * ROW_CELLS), last + 1))
            start, numbers = n + 1, 0
        elif _is_number(lines[n]):
            first, last, numbers = first if numbers else n, n, numbers + 1
    return found


cdef bint _is_number(str line):
    cdef bint digits = False
    cdef Py_UCS4 character
    for character in line:
        if character.isalpha():
            return False
        digits |= character.isdigit()
    return digits


cdef inline bint _is_blank(str line):
    return len(line) > 0 and (<Py_UCS4>line[0]).isspace() and line.isspace()


cdef Py_ssize_t _end_of_block(array.array found, Py_ssize_t start):
    cdef const int *blocks = found.data.as_ints
    cdef Py_ssize_t end = start + 1
    while blocks[start] and end < len(found) and blocks[end] == blocks[start]:
        end += 1
    return end


cdef inline int _at(array.array column, Py_ssize_t index) except? -1:
    if not 0 <= index < Py_SIZE(column):
        raise IndexError("the markup does not fit the lines")
    return column.data.as_ints[index]


@cython.final
cdef class Tree:
    """A page's markup, read without a Python object for each number."""

    cdef array.array owners, parents
    cdef list labels

    def __cinit__(self, markup):
        self.owners, self.parents = as_ints(markup.owners), as_ints(markup.parents)
        self.labels = markup.labels if type(markup.labels) is list else list(markup.labels)

    cdef int within(self, Py_ssize_t line, Py_UCS4 first, Py_UCS4 second) except -1:
        """The line's element, or a near ancestor, whose tag is these two characters. Else 0."""
        cdef int element = _at(self.owners, line)
        cdef str label
        for _ in range(INLINE_LEVELS):
            label = self.labels[element]
            if len(label) > 1 and PyUnicode_READ_CHAR(label, 0) == first and label[1] == second:
                if len(label) == 2 or label[2] == " ":
                    return element
            element = _at(self.parents, element)
        return 0


cdef _blocks_of_markup(list lines, markup, int *blocks):
    cdef Tree tree = Tree(markup)
    cdef array.array flags = as_ints(markup.flags), linked = as_ints(markup.linked)
    cdef Py_ssize_t n, count = len(lines)
    cdef int table, item, last_item = 0
    for n in range(count):
        item = 0
        if _at(flags, n) & TABLE_ROW:
            table = _at(tree.parents, _at(tree.owners, n))
            blocks[n] = table if tree.labels[table].startswith("table") else _at(tree.parents, table)
        elif 2 * <Py_ssize_t>_at(linked, n) < len(<str?>lines[n]):
            item = tree.within(n, "l", "i")
            if item and item != last_item:
                blocks[n] = _at(tree.parents, item)
            elif item:  # An item of several lines is a post or a teaser, and no entry of a list.
                blocks[n - 1] = NO_BLOCK
        last_item = item


cdef _blocks_of_text(list lines, int *blocks):
    cdef Py_ssize_t n, at, tabs, last_tabs = 0
    cdef str line
    cdef Py_UCS4 mark
    for n in range(len(lines)):
        line, at = lines[n], 0
        tabs = line.strip().count("\t") if "\t" in line else 0
        if tabs and tabs == last_tabs:  # Text from a browser parts a row's cells with tabs.
            blocks[n - 1] = blocks[n] = TABLE
            continue
        last_tabs = tabs
        while at < len(line) and line[at] == " ":
            at += 1
        if n and blocks[n - 1] == BULLETS and line.isspace():  # A loose list goes on.
            blocks[n] = BULLETS
        if at + 2 >= len(line):
            continue
        mark = line[at]
        if n and blocks[n - 1] == TABLE and "|" in line:
            blocks[n] = TABLE
        elif n and mark in "|-:" and "|" in line and "-" in line and not line.strip("|-: \r\n"):
            blocks[n - 1] = blocks[n] = TABLE
        else:
            while at + 3 < len(line) and "0" <= line[at] <= "9":
                at += 1
            is_item = line[at] in ".)" if "0" <= mark <= "9" else mark in "-*+•"
            if is_item and line[at + 1] == " " and line[at + 2] not in "[!":
                blocks[n] = BULLETS
