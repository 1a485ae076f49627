# cython: boundscheck=False, wraparound=False, auto_pickle=False
"""Boosted decision trees, as training/forests.py stores them."""

from functools import cache

import numpy as np


cdef class Forest:
    """Every tree is full, so the children of node `n` are `2n + 1` and `2n + 2`."""

    cdef const unsigned char[:, ::1] tested
    cdef const float[:, ::1] limits, leaves
    cdef readonly tuple names

    def __cinit__(self, names, tested, limits, leaves):
        trees, nodes = tested.shape
        is_full = limits.shape == (trees, nodes) and leaves.shape == (trees, nodes + 1)
        if not is_full or tested.max() >= len(names):
            raise ValueError("the trees are damaged")
        self.names, self.tested, self.limits, self.leaves = tuple(names), tested, limits, leaves

    cdef float _odds(self, const float* signs) noexcept nogil:
        cdef Py_ssize_t tree, node, nodes = self.tested.shape[1]
        cdef float total = 0
        for tree in range(self.tested.shape[0]):
            node = 0
            while node < nodes:
                node = 2 * node + 1 + (signs[self.tested[tree, node]] > self.limits[tree, node])
            total += self.leaves[tree, node - nodes]
        return total

    def odds(self, const float[::1] signs not None):
        if signs.shape[0] != len(self.names):
            raise ValueError("the trees were fitted to other signs")
        return self._odds(&signs[0])

    def chances(self, signs, Py_ssize_t count):
        cdef Py_ssize_t row
        if tuple(signs) != self.names:
            raise ValueError("the trees were fitted to other signs")
        cdef const float[:, ::1] table = as_table(signs, count)
        found = np.empty(count, np.float32)
        cdef float[::1] odds = found
        for row in range(count):
            odds[row] = self._odds(&table[row, 0])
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
