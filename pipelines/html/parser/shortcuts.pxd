cimport cython

from purify.pipelines.html.parser.builder cimport Attribute, Builder, Tree
from purify.pipelines.html.tree.lexbor cimport Node, NodeFields
from purify.pipelines.html.tree.memory cimport Span


@cython.final
cdef class Shortcuts:
    cdef Builder builder
    cdef Tree* tree
    cdef size_t p, td, ul, ol, nobr, template
    cdef const void* id_name
    cdef const void* class_name
    # Zeroed memory that is freed with the tree.
    cdef unsigned char* block
    cdef size_t left

    cdef bint start(self, size_t tag, int traits, Attribute* attributes, Py_ssize_t count) except -1
    cdef bint end(self, size_t tag, int traits) noexcept
    cdef bint text(self, Span text) except -1
    cdef NodeFields* _parent(self) noexcept
    cdef bint _is_in_paragraph(self) noexcept
    cdef bint _may_clash(self, size_t tag) noexcept
    cdef void* _take(self, size_t size) except NULL
    cdef int _add_attribute(self, Node element, Attribute* given) except -1
