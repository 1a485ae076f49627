cimport cython

from purify.pipelines.html.lines.writer cimport Cell, Writer

cdef enum:
    # Spans count only in so many columns, so that a few bytes cannot ask for many tabs.
    COLUMNS = 100

cdef struct Table:
    int row, column
    bint is_data
    int[COLUMNS] free_from  # The first row in which each column is not under a `rowspan`.


@cython.final
cdef class Tables:
    cdef Table* open
    cdef Cell* cells
    cdef Py_ssize_t depth, room, cell_count, cell_room, last_row_end

    cdef int start_table(self) except -1
    cdef void end_table(self) noexcept
    cdef void end_group(self) noexcept
    cdef int start_cell(self, Writer writer, long across, long down, bint is_header) except -1
    cdef int end_row(self, Writer writer, int element, int first_line, int first_cell) except -1
