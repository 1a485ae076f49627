cimport cython

from purify.pipelines.html.parser.builder cimport Builder


@cython.final
cdef class Spacing:
    cdef Builder builder
    cdef bint may_keep  # Set by the start of an element that keeps its spaces.

    cdef bint is_needless(self, size_t closing) noexcept
    cdef bint _keeps_spaces(self) noexcept
