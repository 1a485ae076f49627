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

from purify.pipelines.core.lines cimport utf8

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
    if type(judged) is dict and not has_pinned and _needs_no_change(lines, judged):
        return judged, []
    deleted, repeated_blanks = {}, []
    for index in range(len(lines)):
        number = index + 1
        by = judged.get(number)
        is_pinned = has_pinned and number in pinned
        if not _is_blank(<str?>lines[index]):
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


cdef inline bint _is_blank(str line) except -1:
    return len(line) > 0 and (<Py_UCS4>line[0]).isspace() and line.isspace()


cdef bint _needs_no_change(list lines, dict judged) except -1:
    """As with most web pages: no line is blank, and the verdict names lines in their order."""
    cdef Py_ssize_t number, last = 0
    for number in judged:
        if not last < number <= len(lines):
            return False
        last = number
    for line in lines:
        if _is_blank(<str?>line):
            return False
    return True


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
        while at < length and text[at] < 0x80:
            out[size] = <uint8_t>text[at]
            at, size = at + 1, size + 1
        while at < length and text[at] >= 0x80:
            size += utf8.encode(c"?" if 0xD800 <= <int>text[at] <= 0xDFFF else text[at], out + size)
            at += 1
    return size


def is_utf8(bytes data not None):
    cdef const uint8_t *at = data
    cdef const uint8_t *end = at + len(data)
    cdef const uint8_t *stop
    cdef uint8_t bits
    cdef int n, size
    while at < end:
        stop, bits = at + min(<Py_ssize_t>BLOCK, end - at), 0x80
        if stop - at == BLOCK:
            bits = 0
            for n in range(BLOCK):
                bits |= at[n]
        if bits < 0x80:
            at = stop
        while at < stop:
            if not (size := utf8.character_size(at, end)):
                return False
            at += size
    return True


cdef inline Py_ssize_t _end_of_line(
    str text, Py_UCS4 line_end, Py_ssize_t start, Py_ssize_t size
) except -1:
    return PyUnicode_FindChar(text, line_end, start, size, 1) + 1 or size
