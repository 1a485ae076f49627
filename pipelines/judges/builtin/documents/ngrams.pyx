# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Tells what a line is for by its wording: a linear model of its words and pairs of words."""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.math cimport sqrtf
from libc.stdint cimport int16_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

import numpy as np

from purify.pipelines.judges.builtin.documents.scan cimport (
    BRACKET, DIGIT, QUOTE, SPACE, SYLLABLE, UNCASED, Scan, class_of, fold, mix
)

# The roles of lines. `PITCH` is an advertisement's prose, and `LEAD` heads a list of other posts.
cpdef enum:
    NOTICE, PLEA, PITCH, LEAD, CREDIT, ROLES

cpdef enum:
    WIDEST = 600  # A wider line is content, whatever it says.
    STEPS = 256  # A weight is stored as a number of these fractions of 1.

cdef enum:
    STEM = 6  # Only so many letters of a word count, so that its ending does not.
    MARK = 1  # The one word for any run of punctuation, and for a line's ends.
    MOST = 2 * WIDEST + 4


cdef int _hash_ngrams(Scan scan, Py_ssize_t row, uint32_t* found) noexcept:
    """Gives their count. Each Chinese character is a word, and all numbers are one.

    The hash of a pair, and that of the whole line, have their top bit set.
    """
    cdef void* text = PyUnicode_DATA(scan.text)
    cdef int size = PyUnicode_KIND(scan.text), count = 0, letters = 0
    cdef Py_ssize_t at = scan.rows[row].start
    cdef Py_ssize_t end = scan.rows[row + 1].start if row + 1 < scan.count else scan.size
    cdef uint64_t word, last = MARK, whole = 0
    cdef uint32_t code, key
    cdef uint32_t seen[256]  # So that a word said again seldom counts again.
    cdef uint8_t kind
    memset(seen, 0, sizeof(seen))
    while scan.rows[row].width <= WIDEST and at <= end and count + 2 < MOST:
        code = PyUnicode_READ(size, text, at) if at < end else ord(".")
        kind, at, letters = class_of(code), at + 1, 1
        word = fold(code) if kind <= SYLLABLE else MARK + (kind == DIGIT)
        while kind <= UNCASED and at < end and class_of(PyUnicode_READ(size, text, at)) <= UNCASED:
            word = word * 131 + fold(PyUnicode_READ(size, text, at)) if letters < STEM else word
            at, letters = at + 1, letters + 1
        if code == ord("]") and at < end and PyUnicode_READ(size, text, at) == ord("("):
            # A link's address.
            while at < end and PyUnicode_READ(size, text, at) != ord(")"):
                at += 1
        # Symbols are passed over, as sites put them between the words of a notice to hide it.
        if kind != SPACE and (kind <= QUOTE or kind == BRACKET) and (word != last or kind <= SYLLABLE):
            for key in (mix(word) >> 33, mix(mix(last) + word) >> 33 | 1U << 31):
                found[count] = key
                count += seen[key & 255] != key
                seen[key & 255] = key
            last, whole = word, whole if word == MARK else mix(whole + word)
    found[count] = whole >> 33 | 1U << 31
    return count + 1


def ngrams(Scan scan not None):
    """The hashes of each row's n-grams, for training."""
    cdef uint32_t[::1] found = np.empty(MOST, np.uint32)
    return [np.array(found[: _hash_ngrams(scan, row, &found[0])]) for row in range(scan.count)]


cdef class Wording:
    """A hash table of n-grams. The last two rows of `weights` are for length, and the bias."""

    cdef const uint32_t[::1] keys
    cdef const int16_t[:, ::1] weights

    def __cinit__(self, keys, weights):
        if weights.shape != (len(keys) + 2, ROLES) or len(keys).bit_count() != 1:
            raise ValueError("the weights are damaged")
        self.keys, self.weights = keys, weights

    def odds(self, Scan scan not None):
        """For each row, the log odds of each role against content."""
        cdef uint32_t found[MOST]
        cdef int sums[<int>ROLES]
        cdef Py_ssize_t row, slot, slots = self.keys.shape[0]
        cdef int count, index, role
        cdef float root, bias
        table = np.empty((scan.count, ROLES), np.float32)
        cdef float[:, ::1] odds = table
        for row in range(scan.count):
            count, sums = _hash_ngrams(scan, row, found), [0, 0, 0, 0, 0]
            for index in range(count):
                slot = found[index] & (slots - 1)
                if self.keys[slot] == found[index]:
                    for role in range(ROLES):
                        sums[role] += self.weights[slot, role]
            root = sqrtf(count)
            for role in range(ROLES):
                bias = root * self.weights[slots, role] + self.weights[slots + 1, role]
                odds[row, role] = (sums[role] / sqrtf(root) + bias) / STEPS
        return table
