cimport cython

from purify.pipelines.html.tree.memory cimport Span

# What a run of a line is. Markdown writes each in its own way.
cdef enum Role:
    TEXT, FORMULA, NUMBER, VERBATIM, IMAGE, STRUCK_TEXT

cdef struct Line:
    Py_ssize_t start
    int owner, linked, pieces, flags
    int first_run, end_run
    bint is_code
    bint is_continued  # Whether only one `br` parts it from the line before.

cdef struct Run:
    Py_ssize_t start
    int element  # For an image, its number among the images.
    Role role
    int column

cdef struct Cell:
    int column, lines, first_run

cdef Span stripped(Span text) noexcept
cdef Py_ssize_t characters(Span text) noexcept


@cython.final
cdef class Writer:
    cdef unsigned char* text
    cdef Line* lines
    cdef Run* runs
    cdef Py_ssize_t size, text_room, line_count, line_room, run_count, run_room
    cdef Line line  # The one that is being written.
    cdef Py_ssize_t longest
    cdef int preformatted, struck, linking
    cdef bint space_due, tildes_open
    # Whether the line has only stand-ins so far, and the first of their runs.
    cdef bint stands_in
    cdef Py_ssize_t stand_in_run
    cdef Py_ssize_t gap  # Where a stand-in was last left out.
    cdef Py_ssize_t bracket  # Where a bracket was last opened, which no space follows.

    cdef inline int part_words(self) noexcept:
        if not self.preformatted and self.line.start < self.size != self.bracket:
            self.space_due = True
        return 0

    cdef int write(self, Span text, int element, Role role) except -1
    cdef int write_stand_in(self, Span text, int element) except -1
    cdef int write_mark(self, Span mark, int element, Role role) except -1
    cdef int rewrite_from(self, Py_ssize_t first_run, Span text) except -1
    cdef int add_run(self, int element, Role role) except -1
    cdef int end_line(self) except -1
    cdef int break_line(self, bint always) except -1
    cdef int end_code(self) except -1
    cdef int join_row(self, int element, int first, Cell* cells, int count) except -1
    cdef Span written_from(self, Py_ssize_t start) noexcept
    cdef void _drop_stand_ins(self) noexcept
    cdef int _count(self, Span words, int element) noexcept
    cdef int _copy(self, Span text) except -1
    cdef int _copy_words(self, Span text) except -1
    cdef int _set_tildes(self, bint wanted, int element) except -1
    cdef int _add_line(self, Line line) except -1
    cdef void _start_line(self) noexcept
    cdef int _reserve(self, Py_ssize_t more) except -1
