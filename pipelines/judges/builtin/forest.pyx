# cython: boundscheck=False, wraparound=False, auto_pickle=False
"""Boosted decision trees, as training/forests.py stores them."""

from functools import cache

import numpy as np

cdef enum:
    TOGETHER = 16


cdef class Forest:
    """Every tree is full, so the children of node `n` are `2n + 1` and `2n + 2`."""

    cdef const unsigned char[:, ::1] tested
    cdef const float[:, ::1] limits, leaves
    cdef readonly tuple names

    def __cinit__(self, names, tested, limits, leaves):
        trees, nodes = tested.shape
        is_full = limits.shape == (trees, nodes) and leaves.shape == (trees, nodes + 1)
        if not is_full or nodes & (nodes + 1) or tested.max() >= len(names):
            raise ValueError("the trees are damaged")
        self.names, self.tested, self.limits, self.leaves = tuple(names), tested, limits, leaves

    cdef void _odds(self, const float* signs, int rows, float* totals) noexcept:
        """Several rows go down each tree together, since each step waits for the one before."""
        cdef Py_ssize_t tree, row, node, nodes = self.tested.shape[1], width = len(self.names)
        cdef Py_ssize_t[TOGETHER] at
        for tree in range(self.tested.shape[0]):
            tested, limits = &self.tested[tree, 0], &self.limits[tree, 0]
            for row in range(rows):
                at[row] = 0
            while at[0] < nodes:
                for row in range(rows):
                    node = at[row]
                    at[row] = 2 * node + 1 + (signs[row * width + tested[node]] > limits[node])
            for row in range(rows):
                totals[row] += self.leaves[tree, at[row] - nodes]

    def odds(self, const float[::1] signs not None):
        if signs.shape[0] != len(self.names):
            raise ValueError("the trees were fitted to other signs")
        cdef float total = 0
        self._odds(&signs[0], 1, &total)
        return total

    def chances(self, signs, Py_ssize_t count):
        cdef Py_ssize_t row
        if tuple(signs) != self.names:
            raise ValueError("the trees were fitted to other signs")
        cdef const float[:, ::1] table = as_table(signs, count)
        found = np.zeros(count, np.float32)
        cdef float[::1] odds = found
        for row in range(0, count, TOGETHER):
            self._odds(&table[row, 0], min(<int> TOGETHER, count - row), &odds[row])
        return 0.5 + 0.5 * np.tanh(found / 2)


def as_table(signs, count):
    table = np.empty((count, len(signs)), np.float32)
    for column, values in enumerate(signs.values()):
        table[:, column] = values
    return table


@cache
def load_forest(path, name):
    with np.load(path) as arrays:
        trees = [arrays[f"{name}.{part}"] for part in ("tested", "limits", "leaves")]
        return Forest(arrays[f"{name}.names"].tolist(), *trees)
