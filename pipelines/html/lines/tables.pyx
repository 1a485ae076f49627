"""Which column each cell of the open tables is in."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.limits cimport INT_MAX
from libc.string cimport memset

from purify.pipelines.html.tree.memory cimport grown


@cython.final
cdef class Tables:
    def __cinit__(self):
        self.start_table()  # A default table, for cells that stand outside any.

    def __dealloc__(self):
        PyMem_Free(self.open)
        PyMem_Free(self.cells)

    cdef int start_table(self) except -1:
        self.open = <Table*> grown(self.open, &self.room, self.depth, sizeof(Table))
        memset(&self.open[self.depth], 0, sizeof(Table))
        self.depth += 1
        return 0

    cdef void end_table(self) noexcept:
        self.depth -= 1

    cdef void end_group(self) noexcept:
        """No cell spans from a table's head into its body."""
        memset(self.open[self.depth - 1].free_from, 0, COLUMNS * sizeof(int))

    cdef int start_cell(self, Writer writer, long across, long down, bint is_header) except -1:
        cdef Table* table = &self.open[self.depth - 1]
        while table.column < COLUMNS and table.free_from[table.column] > table.row:
            table.column += 1
        self.cells = <Cell*> grown(self.cells, &self.cell_room, self.cell_count, sizeof(Cell))
        self.cells[self.cell_count] = Cell(table.column, 0, writer.run_count)
        self.cell_count += 1
        table.is_data |= is_header
        cdef int column, end = max(table.column + 1, min(table.column + across, COLUMNS))
        for column in range(table.column, min(end, COLUMNS)):
            table.free_from[column] = table.row + min(down, 65534) if down else INT_MAX
        table.column = end
        return 0

    cdef int end_row(self, Writer writer, int element, int first_line, int first_cell) except -1:
        cdef Table* table = &self.open[self.depth - 1]
        cdef int lines = writer.line_count - first_line, count = self.cell_count - first_cell
        # A row with a table in it is layout. So is one with a single text, unless in a data table.
        may_be_data = lines > 1 or (lines == 1 and table.is_data)
        if count and may_be_data and self.last_row_end <= first_line:
            table.is_data |= writer.join_row(element, first_line, self.cells + first_cell, count)
        self.last_row_end, self.cell_count = writer.line_count, first_cell
        table.row, table.column = table.row + 1, 0
        return 0
