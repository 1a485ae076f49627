cimport cython

from purify.pipelines.html.lines.attributes cimport Attributes
from purify.pipelines.html.tree.lexbor cimport Node


@cython.final
cdef class Sheets:
    cdef list sheets
    cdef bytes page
    cdef dict hiding, shown
    cdef unsigned char[1024] may_hide

    cdef bint hides(self, Node element, Attributes* found) except -1
    cdef bint _has_rule(self, Node element, Attributes* found) except -1
