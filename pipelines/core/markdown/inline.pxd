cimport cython


@cython.final
cdef class Inline:
    cdef object texts, lines, base
    cdef dict addresses
    cdef Py_ssize_t address_room

    cdef list cells(self, Py_ssize_t index, spans, bint in_row, int stars)
    cdef int _add(self, list cell, span, bint in_row, int stars) except -1
    cdef bint _may_pair(self, Py_ssize_t index, Py_ssize_t dollars) except -1
    cdef str _image(self, image)
    cdef str _address(self, str href)
