cimport cython
from libc.stdint cimport uint64_t

from purify.pipelines.html.tree.memory cimport Span
from purify.pipelines.html.tree.tags cimport Tag

cdef struct Open:
    Tag tag
    bint foreign  # Whether its content is SVG or MathML.
    bint keeps_spaces
    bint outer_spaced  # What `is_spaced` is again once it has closed.
    Py_ssize_t outer_marker  # Where the formatting of the scope around it starts.

cdef struct Formatting:
    uint64_t name
    uint64_t attributes

@cython.final
cdef class Nesting:
    cdef Open* stack
    cdef Formatting* formatting
    cdef Py_ssize_t depth, room, active, active_room, marker, reopened, steps_left
    cdef bint is_spaced  # Whether a line has just started, or its text ends in white space.

    cdef inline bint in_foreign(self) noexcept:
        return self.depth > 0 and self.stack[self.depth - 1].foreign

    cdef inline bint ignores_spaces(self, bint ends_line) noexcept:
        """Whether white space here would change nothing. It would reopen an unclosed `b`."""
        if self.active > self.marker or (self.depth and self.stack[self.depth - 1].keeps_spaces):
            return False
        return self.is_spaced or ends_line

    cdef inline bint is_innermost(self, Tag tag) noexcept:
        return self.depth > 0 and self.stack[self.depth - 1].tag.key == tag.key

    cdef int open(self, Tag tag, Span attributes, bint self_closed) except -1
    cdef int close(self, Tag tag) except -1
    cdef int _close_implied(self, Tag tag) except -1
    cdef int _push(self, Tag tag, bint foreign) except -1
    cdef void _pop_to(self, Py_ssize_t depth) noexcept
    cdef Py_ssize_t _find(self, uint64_t key, int barrier) except -2
    cdef Py_ssize_t _find_table(self) except -2
    cdef int _activate(self, uint64_t name, uint64_t attributes) except -1
    cdef void _deactivate(self, Py_ssize_t at) noexcept
    cdef int _spend(self, Py_ssize_t steps) except -1
