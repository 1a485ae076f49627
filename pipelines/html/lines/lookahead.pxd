cimport cython

from purify.pipelines.html.lines.attributes cimport COPY, GUTTER, Attributes
from purify.pipelines.html.tree.lexbor cimport Node
from purify.pipelines.html.tree.tags cimport BUTTON, CELL, PRE, Kind


@cython.final
cdef class Lookahead:
    cdef Py_ssize_t steps_left

    cdef inline bint is_furniture(
        self, Node node, Kind kind, Attributes* found, bint in_code
    ) except -1:
        """Whether it is what a highlighter adds to code."""
        if in_code or kind == CELL or kind == PRE or found.hints & GUTTER:
            if self._is_gutter(node, kind, found, in_code):
                return True
        return (kind == BUTTON or found.hints & COPY) and self._is_copy_button(node, kind, in_code)

    cdef bint is_fallback(self, Node noscript) noexcept
    cdef bint is_anchor_mark(self, Node link, Attributes* found) except -1
    cdef bint has_text(self, Node node) noexcept
    cdef str short_text(self, Node node)
    cdef bint _is_gutter(self, Node node, Kind kind, Attributes* found, bint in_code) except -1
    cdef bint _is_copy_button(self, Node node, Kind kind, bint in_code) except -1
    cdef list _numerals(self, Node root)
    cdef Py_ssize_t _length(self, Node root, Py_ssize_t enough) noexcept
    cdef bint _holds_code(self, Node root) noexcept
    cdef Node _next(self, Node node, Node root) noexcept


cdef Py_ssize_t prose_bytes(Node root) noexcept
cdef Node unspoken_beside(Node node) noexcept
