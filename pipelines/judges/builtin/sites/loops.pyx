"""The loops over a page's lines and elements. Templates are stored, so the hashes must not change."""

from libc.stdint cimport uint32_t, uint64_t

import numpy as np

cdef enum:
    OPENING_BYTES = 10
    DEEPEST = 48

cdef uint32_t[256] _CRC
for _byte in range(256):
    _value = _byte
    for _ in range(8):
        _value = _value >> 1 ^ (0xEDB88320 if _value & 1 else 0)
    _CRC[_byte] = _value


cdef enum Digits:
    KEPT, ZEROED, SKIPPED


cdef inline uint64_t _crc32(const unsigned char* data, Py_ssize_t size, Digits digits) noexcept:
    cdef uint32_t crc = 0xFFFFFFFFU
    cdef unsigned char byte
    for byte in data[:size]:
        if digits != KEPT and c"0" <= byte <= c"9":
            if digits == SKIPPED:
                continue
            byte = c"0"
        crc = _CRC[(crc ^ byte) & 255] ^ crc >> 8
    return crc ^ 0xFFFFFFFFU


def of_lines(list lines):
    """Each one's characters and, once stripped, its bytes, its hash and that of its opening."""
    found = np.empty((4, len(lines)), np.uint64)
    cdef uint64_t[:, ::1] rows = found
    cdef Py_ssize_t n, size
    cdef str line
    for n, line in enumerate(lines):
        data = (<str> line.strip()).encode("utf-8", "replace")
        size = len(data)
        rows[0, n], rows[1, n] = len(line), size
        rows[2, n] = _crc32(data, size, KEPT) | <uint64_t> size << 32
        rows[3, n] = _crc32(data, min(size, OPENING_BYTES), ZEROED) | 1ULL << 60
    return found


def of_elements(labels, const int[::1] parents):
    """A key for each, from the tags that lead to it and its own label.

    The classes further up are left out, since one of them often names the page. So are numbers,
    which name the article and not the template.
    """
    found = np.ones(max(1, len(labels)), np.uint64)
    cdef uint64_t[::1] keys = found
    cdef uint64_t path
    cdef Py_ssize_t n, tag
    cdef str label
    cdef bytes data
    for n in range(1, len(labels)):
        label = labels[n]
        data = label.encode("utf-8", "replace")
        tag = 0
        while tag < len(data) and (<char*> data)[tag] != c" ":
            tag += 1
        path = keys[parents[n]] >> 32 & 0xFFFFFFFU
        path = (path * 1_000_003 + _crc32(data, tag, KEPT)) & 0xFFFFFFFU
        if len(data) > len(label):
            data = "".join([x for x in label if not x.isdecimal()]).encode("utf-8", "replace")
        keys[n] = 1ULL << 61 | path << 32 | _crc32(data, len(data), SKIPPED)
    return found


def ancestors(const int[::1] owners, const int[::1] parents):
    """A row for each owner: itself and the elements around it, and then the body to the end."""
    found = np.zeros((len(owners), DEEPEST), np.int32)
    cdef int[:, ::1] rows = found
    cdef int row, level, element, deepest = 0
    for row in range(owners.shape[0]):
        level, element = 0, owners[row]
        while element > 0 and level < DEEPEST - 1:
            rows[row, level] = element
            level, element = level + 1, parents[element]
        deepest = max(deepest, level)
    return found[:, : deepest + 1].copy()


def most_around(const float[:, ::1] values, const int[:, ::1] ancestors):
    """For each row of `values`, which has a column an element: the most among a line's ancestors."""
    found = np.empty((len(values), len(ancestors)), np.float32)
    cdef float[:, ::1] most = found
    cdef Py_ssize_t kind, row, level
    cdef float best
    for kind in range(values.shape[0]):
        for row in range(ancestors.shape[0]):
            best = values[kind, 0]
            for level in range(ancestors.shape[1]):
                if not ancestors[row, level]:
                    break
                best = max(best, values[kind, ancestors[row, level]])
            most[kind, row] = best
    return found
