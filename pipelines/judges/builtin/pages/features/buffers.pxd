# Numpy's arrays as C's. Cython's typed views are slower to make, and to compile.

from cpython cimport array
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer


cdef inline void *address_of(object array, Py_ssize_t size) except? NULL:
    """The data of an array of `size` bytes. It is good for as long as the array lives."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void *data = view.buf
    cdef Py_ssize_t found = view.len
    PyBuffer_Release(&view)
    if found != size:
        raise ValueError(f"an array has {found} bytes where {size} are needed")
    return data


cdef inline array.array as_ints(values):
    """A markup's column is an array already, unless it was stored."""
    if type(values) is array.array and (<array.array>values).ob_descr.typecode == c"i":
        return values
    return array.array("i", values)
