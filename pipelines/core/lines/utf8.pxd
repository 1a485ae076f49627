# One character in UTF-8.

from libc.stdint cimport uint8_t


cdef inline int character_size(const uint8_t *at, const uint8_t *end) noexcept:
    """0 if this is not UTF-8: cut short, too long a form, a surrogate, or beyond U+10FFFF."""
    cdef uint8_t first = at[0]
    if first < 0x80:
        return 1
    cdef int index, size = 2 if first < 0xE0 else 3 if first < 0xF0 else 4
    if not 0xC2 <= first <= 0xF4 or end - at < size:
        return 0
    cdef uint8_t least = 0xA0 if first == 0xE0 else 0x90 if first == 0xF0 else 0x80
    cdef uint8_t most = 0x9F if first == 0xED else 0x8F if first == 0xF4 else 0xBF
    for index in range(2, size):
        if at[index] & 0xC0 != 0x80:
            return 0
    return size if least <= at[1] <= most else 0


cdef inline int encode(int code, uint8_t *out) noexcept:
    """Gives the number of bytes."""
    if code < 0x80:
        out[0] = code
        return 1
    if code < 0x800:
        out[0], out[1] = 0xC0 | code >> 6, 0x80 | code & 63
        return 2
    if code < 0x10000:
        out[0], out[1], out[2] = 0xE0 | code >> 12, 0x80 | code >> 6 & 63, 0x80 | code & 63
        return 3
    out[0], out[1] = 0xF0 | code >> 18, 0x80 | code >> 12 & 63
    out[2], out[3] = 0x80 | code >> 6 & 63, 0x80 | code & 63
    return 4
