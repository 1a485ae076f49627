# cython: boundscheck=True, wraparound=False
"""The loops of training that numpy has no quick way to run. Each row's bounds are checked."""

from libc.stdint cimport int64_t

import numpy as np


cdef inline void _add(float *to, const float *row, float scale, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t column
    for column in range(width):
        to[column] += scale * row[column]


def add_rows(
    float[:, ::1] target, const int64_t[::1] places, const float[:, ::1] source,
    const int64_t[::1] origins, float scale=1,
):
    cdef Py_ssize_t n, width = min(target.shape[1], source.shape[1])
    for n in range(places.shape[0]):
        _add(&target[places[n], 0], &source[origins[n], 0], scale, width)


def running_sums(const float[:, ::1] rows):
    found = np.zeros((rows.shape[0] + 1, rows.shape[1]), np.float32)
    cdef float[:, ::1] sums = found
    cdef Py_ssize_t n
    for n in range(rows.shape[0]):
        _add(&sums[n + 1, 0], &sums[n, 0], 1, rows.shape[1])
        _add(&sums[n + 1, 0], &rows[n, 0], 1, rows.shape[1])
    return found


def remember(const float[:, ::1] gates, const float[:, ::1] notes, const int64_t[::1] windows):
    found = np.zeros((notes.shape[0], notes.shape[1]), np.float32)
    cdef float[:, ::1] memory = found
    cdef Py_ssize_t count = notes.shape[0], half = notes.shape[1] // 2, n, way, to, at, column
    cdef float *new
    cdef const float *old
    cdef const float *gate
    cdef const float *note
    for way in range(2):
        for n in range(count - 1):
            at = count - 1 - n if way else n
            to = at - 1 if way else at + 1
            if windows[at] == windows[to]:
                new, old = &memory[to, way * half], &memory[at, way * half]
                gate, note = &gates[at, way * half], &notes[at, way * half]
                for column in range(half):
                    new[column] = note[column] + gate[column] * (old[column] - note[column])
    return found


def owed(const float[:, ::1] gates, const float[:, :] gradient, const int64_t[::1] windows):
    found = np.zeros((gates.shape[0], gates.shape[1]), np.float32)
    cdef float[:, ::1] debts = found
    cdef const float[:, ::1] read = np.ascontiguousarray(gradient)
    cdef Py_ssize_t count = gates.shape[0], half = gates.shape[1] // 2, n, way, to, at, column
    cdef float *new
    cdef const float *later
    cdef const float *gate
    cdef const float *direct
    for way in range(2):
        for n in range(count - 1):
            to = n if way else count - 1 - n
            at = to + 1 if way else to - 1
            if windows[at] == windows[to]:
                new, later = &debts[at, way * half], &debts[to, way * half]
                gate, direct = &gates[to, way * half], &read[to, way * half]
                for column in range(half):
                    new[column] = direct[column] + gate[column] * later[column]
    return found
