# cython: boundscheck=False, wraparound=False
"""Finds a record's text without parsing it."""

from libc.string cimport memchr, memcmp

cdef enum:
    BLOCK = 64


def find_string(bytes data not None, tuple keys not None):
    cdef const char *text = data
    cdef Py_ssize_t size = len(data), best = len(keys), at = 0, start, rank = best
    found = None
    while best and (start := _find_quote(text, at, size)) >= 0:
        if not _holds_a_colon(text, at, start):
            rank = best  # Unless this is the value of the string before, that was no key.
        if (at := _end_of_string(text, start, size)) < 0:
            break
        if rank < best:
            best, found = rank, (start, at)
        else:
            rank = _rank(keys, best, text + start + 1, at - start - 2)
    return found


def count_byte(bytes data not None, char byte):
    cdef const char *text = data
    cdef const char *end = text + len(data)
    cdef Py_ssize_t count = 0
    while (text := <const char *>memchr(text, byte, end - text)) != NULL:
        count += 1
        text += 1
    return count


cdef Py_ssize_t _rank(tuple keys, Py_ssize_t best, const char *name, Py_ssize_t size) except -1:
    """The index of `name` among the first `best` keys, or `best` if it is not there."""
    cdef Py_ssize_t rank
    cdef bytes key
    for rank in range(best):
        key = keys[rank]
        if len(key) == size and memcmp(<const char *>key, name, size) == 0:
            return rank
    return best


cdef bint _holds_a_colon(const char *text, Py_ssize_t start, Py_ssize_t end) noexcept:
    """Whether `text[start:end]` is one colon, with nothing but white space around it."""
    cdef Py_ssize_t at, colons = 0
    for at in range(start, end):
        if text[at] == c":":
            colons += 1
        elif text[at] not in b" \t\r\n":
            return False
    return colons == 1


cdef Py_ssize_t _end_of_string(const char *text, Py_ssize_t start, Py_ssize_t size) noexcept:
    """Just after the first quote that an even number of backslashes precedes, or -1."""
    cdef Py_ssize_t at = start, before
    while (at := _find_quote(text, at + 1, size)) >= 0:
        before = at - 1
        while text[before] == c"\\":  # The opening quote stops it.
            before -= 1
        if (at - before) % 2:
            return at + 1
        # HTML is full of escaped quotes, so pass them a block at a time.
        while at + BLOCK < size and not _may_end_in_block(text + at + 1):
            at += BLOCK
    return -1


cdef inline bint _may_end_in_block(const char *text) noexcept:
    """Reads two bytes before the block too. It has no branch, so the compiler uses vectors."""
    cdef unsigned char found = 0
    cdef Py_ssize_t at
    for at in range(BLOCK):
        found |= (text[at] == c'"') & ((text[at - 1] != c"\\") | (text[at - 2] == c"\\"))
    return found


cdef inline Py_ssize_t _find_quote(const char *text, Py_ssize_t at, Py_ssize_t size) noexcept:
    cdef const char *found = <const char *>memchr(text + at, c'"', size - at)
    return found - text if found else -1
