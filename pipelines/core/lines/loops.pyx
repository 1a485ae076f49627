# cython: boundscheck=False, wraparound=False
"""The loops that every line of every document goes through."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport (
    PyUnicode_DATA,
    PyUnicode_FindChar,
    PyUnicode_KIND,
    PyUnicode_Substring,
)
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

cdef enum:
    BLOCK = 32  # Characters that the compiler can treat as a few vectors.

ctypedef fused character:
    uint8_t
    uint16_t
    uint32_t


def cut_lines(str text not None, Py_UCS4 line_end):
    cdef Py_ssize_t start = 0, end, size = len(text)
    lines = []
    while start < size:
        end = _end_of_line(text, line_end, start, size)
        lines.append(PyUnicode_Substring(text, start, end))
        start = end
    return lines


def kept_text(str text not None, Py_UCS4 line_end, deleted, Py_ssize_t number):
    """A deleted line leaves its form feeds, so that pages can still be counted."""
    cdef Py_ssize_t size = len(text), start = 0, end, run_start = 0
    cdef bint has_breaks = PyUnicode_FindChar(text, 0x0C, 0, size, 1) >= 0
    runs = []
    while start < size:
        end = _end_of_line(text, line_end, start, size)
        if number in deleted:
            if run_start < start:
                runs.append(PyUnicode_Substring(text, run_start, start))
            if has_breaks:
                runs.append("\f" * text.count("\f", start, end))
            run_start = end
        start = end
        number += 1
    runs.append(PyUnicode_Substring(text, run_start, size))
    return "".join(runs)


def apply_verdict(list lines not None, judged, pinned, str blank):
    cdef bint after_blank = False, has_pinned = bool(pinned)
    cdef Py_ssize_t index
    deleted, repeated_blanks = {}, []
    for index in range(len(lines)):
        number = index + 1
        by = (<dict>judged).get(number) if type(judged) is dict else judged.get(number)
        is_pinned = has_pinned and number in pinned
        line = <str?>lines[index]
        if not (len(line) and (<Py_UCS4>line[0]).isspace() and line.isspace()):
            if by is None or is_pinned:
                after_blank = False
            else:
                deleted[number] = by
        elif is_pinned:
            after_blank = True
        elif by == "user":
            deleted[number] = by
        elif after_blank:
            deleted[number] = blank
            repeated_blanks.append(number)
        else:
            after_blank = True
    return deleted, repeated_blanks


def join_runs(deleted, numbers, Py_ssize_t offset, type run_type not None):
    cdef Py_ssize_t first = -1, last = -1, number
    runs, decider, make = [], None, tuple.__new__
    for key in numbers:
        number, by = key, deleted[key]
        if number != last + 1 or by != decider:
            if decider is not None:
                runs.append(make(run_type, (first + offset, last + offset, decider)))
            first, decider = number, by
        last = number
    if decider is not None:
        runs.append(make(run_type, (first + offset, last + offset, decider)))
    return runs


def utf8_size(str text not None):
    if text.isascii():
        return len(text)
    cdef void *data = PyUnicode_DATA(text)
    if PyUnicode_KIND(text) == 1:
        return _encoded_size(<uint8_t *>data, len(text))
    if PyUnicode_KIND(text) == 2:
        return _encoded_size(<uint16_t *>data, len(text))
    return _encoded_size(<uint32_t *>data, len(text))


cdef Py_ssize_t _encoded_size(character *text, Py_ssize_t length) noexcept:
    cdef Py_ssize_t size = length, index
    cdef uint32_t code
    for index in range(length):
        code = text[index]
        size += (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF)
    return size


def to_utf8(str text not None):
    """Python's own encoder takes a character at a time, although a web page is mostly ASCII."""
    if text.isascii():
        return text.encode()
    cdef void *data = PyUnicode_DATA(text)
    cdef Py_ssize_t size, kind = PyUnicode_KIND(text)
    cdef uint8_t *out = <uint8_t *>PyMem_Malloc(len(text) * min(kind + 1, 4))
    if out == NULL:
        raise MemoryError
    try:
        if kind == 1:
            size = _encode(<uint8_t *>data, len(text), out)
        elif kind == 2:
            size = _encode(<uint16_t *>data, len(text), out)
        else:
            size = _encode(<uint32_t *>data, len(text), out)
        return out[:size]
    finally:
        PyMem_Free(out)


cdef Py_ssize_t _encode(character *text, Py_ssize_t length, uint8_t *out) noexcept:
    cdef Py_ssize_t at = 0, size = 0, n
    cdef uint8_t[BLOCK] narrowed
    cdef character bits
    while at < length:
        if at + BLOCK <= length:
            bits = 0
            for n in range(BLOCK):
                bits |= text[at + n]
                narrowed[n] = <uint8_t>text[at + n]
            if bits < 0x80:
                memcpy(out + size, narrowed, BLOCK)
                at, size = at + BLOCK, size + BLOCK
                continue
        for n in range(at, min(at + BLOCK, length)):
            size += _encode_one(text[n], out + size)
        at += BLOCK
    return size


cdef inline int _encode_one(uint32_t code, uint8_t *out) noexcept:
    if code < 0x80 or 0xD800 <= code <= 0xDFFF:
        out[0] = code if code < 0x80 else c"?"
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


cdef inline Py_ssize_t _end_of_line(
    str text, Py_UCS4 line_end, Py_ssize_t start, Py_ssize_t size
) except -1:
    return PyUnicode_FindChar(text, line_end, start, size, 1) + 1 or size
