# cython: boundscheck=False, wraparound=False
"""A JSON string as UTF-8. A page's parser wants that, and making a `str` on the way is slow."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from purify.pipelines.core.lines cimport utf8


cdef extern from *:
    """
    #if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
    #error "The first byte of a word is taken to be its lowest."
    #endif
    """
    int lowest_bit "__builtin_ctzll" (uint64_t) noexcept

cdef uint64_t ONES = 0x0101010101010101ULL, HIGH_BITS = 0x8080808080808080ULL
cdef uint8_t[256] ESCAPED
for letter, byte in zip(b'"\\/bfnrt', b'"\\/\b\f\n\r\t'):
    ESCAPED[letter] = byte


def to_utf8(bytes data not None, Py_ssize_t start, Py_ssize_t end):
    if not 0 <= start <= end - 2 <= len(data) - 2:
        raise IndexError("the string is not within the data")
    cdef const uint8_t *text = data
    cdef uint8_t *buffer = <uint8_t *>PyMem_Malloc(end - start)
    if not buffer:
        raise MemoryError
    cdef Py_ssize_t size = _unescape(text + start + 1, text + end - 1, buffer)
    try:
        return None if size < 0 else PyBytes_FromStringAndSize(<char *>buffer, size)
    finally:
        PyMem_Free(buffer)


cdef Py_ssize_t _unescape(const uint8_t *at, const uint8_t *end, uint8_t *buffer) noexcept:
    """The size of what was written, which is never more than was read, or -1."""
    cdef uint8_t *out = buffer
    cdef uint64_t word, stops
    cdef int size, code, low
    while at < end:
        if end - at >= 8:
            # Eight bytes at a time, up to a backslash or a byte that is not ASCII.
            memcpy(&word, at, 8)
            memcpy(out, &word, 8)
            stops = (word | ((word ^ (ONES * c"\\")) - ONES)) & HIGH_BITS
            size = lowest_bit(stops) >> 3 if stops else 8
            at, out = at + size, out + size
            if not stops:
                continue
        if at[0] != c"\\":
            if not (size := utf8.character_size(at, end)):
                return -1
            memcpy(out, at, size)
            at, out = at + size, out + size
        elif end - at >= 2 and ESCAPED[at[1]]:
            out[0] = ESCAPED[at[1]]
            at, out = at + 2, out + 1
        else:
            if (code := _code_unit(at, end)) < 0 or 0xDC00 <= code <= 0xDFFF:
                return -1
            at += 6
            if 0xD800 <= code <= 0xDBFF:
                if not 0xDC00 <= (low := _code_unit(at, end)) <= 0xDFFF:
                    return -1
                code, at = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00), at + 6
            out += utf8.encode(code, out)
    return out - buffer


cdef int _code_unit(const uint8_t *at, const uint8_t *end) noexcept:
    """The value of an escape with four hexadecimal digits, or -1."""
    if end - at < 6 or at[0] != c"\\" or at[1] != c"u":
        return -1
    cdef int code = 0, index
    for index in range(2, 6):
        if c"0" <= at[index] <= c"9":
            code = 16 * code + at[index] - c"0"
        elif c"a" <= at[index] | 0x20 <= c"f":
            code = 16 * code + (at[index] | 0x20) - c"a" + 10
        else:
            return -1
    return code
