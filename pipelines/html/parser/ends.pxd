from libc.string cimport memchr

from purify.pipelines.html.tree.memory cimport Span

cdef enum:
    SPACE = 1
    ENDS_NAME = 2
    ENDS_ATTRIBUTE = 4
cdef unsigned char[256] classes

cdef bint is_named(Span page, Py_ssize_t at, Span name) noexcept
cdef Py_ssize_t next_tag(Span page, Py_ssize_t at, Span name, bint or_start) noexcept
cdef Py_ssize_t end_of_script(Span page, Py_ssize_t at, Py_ssize_t* dashes) noexcept
cdef Py_ssize_t end_of_comment(Span page, Py_ssize_t start) noexcept
cdef Py_ssize_t find_ending(Span page, Py_ssize_t at, unsigned char twice) noexcept


cdef inline Py_ssize_t skip_spaces(Span page, Py_ssize_t at) noexcept:
    while at < page.size and classes[page.data[at]] & SPACE:
        at += 1
    return at


cdef inline Py_ssize_t find(Span page, unsigned char byte, Py_ssize_t at) noexcept:
    """The position of the next `byte`, or the page's size if there is none."""
    if at >= page.size:
        return page.size
    cdef const void* found = memchr(page.data + at, byte, page.size - at)
    return <const unsigned char*> found - page.data if found else page.size
