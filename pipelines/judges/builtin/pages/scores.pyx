"""Loops over a text's chances. On one page's few lines, numpy's calls would cost far more."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from purify.pipelines.judges.builtin.pages.features.buffers cimport address_of

cdef enum:
    MARKS = 1024


cdef float *floats(array, Py_ssize_t count) except? NULL:
    return <float *>address_of(array, count * sizeof(float))


cdef int64_t *ints(array, Py_ssize_t count) except? NULL:
    return <int64_t *>address_of(array, count * sizeof(int64_t))


def fill_in(of_lines, window, places, of_rows):
    cdef Py_ssize_t row, rows = len(places), origin = window.origin
    cdef Py_ssize_t start = max(window.start, 0), end = min(window.end, len(of_lines))
    cdef float *lines = floats(of_lines, len(of_lines))
    cdef const float *chances = floats(of_rows, rows)
    cdef const int64_t *place = ints(places, rows)
    for row in range(rows):
        if start - origin <= place[row] < end - origin:
            lines[origin + place[row]] = chances[row]


def expectation(list lines not None, chances, float threshold):
    cdef const float *chance = floats(chances, len(lines))
    cdef double size, share, kept = 0, content = 0, kept_content = 0
    cdef Py_ssize_t n
    for n in range(len(lines)):
        size, share = len(<str?>lines[n]), 1 - chance[n]
        content += size * share
        if chance[n] <= threshold:
            kept += size
            kept_content += size * share
    return kept, content, kept_content


def above(chances, float threshold, by):
    cdef Py_ssize_t n, count = len(chances)
    cdef const float *chance = floats(chances, count)
    return {n + 1: by for n in range(count) if chance[n] > threshold}


cdef size_t mark_of(str line) except MARKS:
    """From the length and the middle character of what `strip` would leave."""
    cdef Py_ssize_t start = 0, end = len(line)
    while start < end and (<Py_UCS4>line[start]).isspace():
        start += 1
    while start < end and (<Py_UCS4>line[end - 1]).isspace():
        end -= 1
    return ((end - start) * 31 + ord(line[(start + end) // 2])) % MARKS if start < end else 0


def copies(list lines not None, chances, float below, Py_ssize_t least_characters):
    cdef const float *chance = floats(chances, len(lines))
    cdef dict first = {}, found = {}
    cdef Py_ssize_t n
    # Hashing a paragraph is slow, and one whose mark no other line has can have no copy.
    cdef int[MARKS] counts
    memset(counts, 0, sizeof(counts))
    rows = [n for n in range(len(lines)) if 0 < chance[n] < below]
    for n in rows:
        counts[mark_of(lines[n])] += 1
    for n in rows:
        if counts[mark_of(lines[n])] > 1 and len(<str>lines[n]) >= least_characters:
            line = (<str>lines[n]).strip()
            earlier = first.setdefault(line, n)
            if earlier != n and len(line) >= least_characters:
                found.setdefault(earlier, [earlier]).append(n)
    return list(found.values())
