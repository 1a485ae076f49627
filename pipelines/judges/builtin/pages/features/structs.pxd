# What Cython needs to know of c/reading.h.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t


cdef extern from "purify/pipelines/judges/builtin/pages/features/c/reading.h" nogil:
    enum:
        BUCKET_BITS, SPANS, ENDS, PLANE, LINE_FLOATS, MARKUP_FLOATS, ELEMENT_FLOATS
    const char *KIND_NAMES
    const char *LINE_NAMES
    const char *MARKUP_NAMES
    const char *ELEMENT_NAMES

    ctypedef struct Scratch:
        pass

    ctypedef struct Text:
        const void *data
        int length, character_size

    ctypedef struct Alphabet:
        uint8_t kind[PLANE]
        uint16_t lower[PLANE]
        uint8_t byte[PLANE]

    ctypedef struct Markup:
        Text title
        int elements
        const Text *labels
        const uint64_t *label_keys
        const int32_t *parents
        const int32_t *owners
        const int32_t *linked
        const int32_t *pieces
        const int32_t *flags
        const int32_t *code

    ctypedef struct Structure:
        int elements, distinct_labels, words
        void *lines
        void *numeric
        int64_t *bounds
        int64_t *labels
        int64_t *grams
        int64_t *starts

    ctypedef struct Features:
        int rows, tokens
        int64_t *places
        int64_t *words
        int64_t *starts
        void *numeric
        int64_t *grams
        int64_t *ends
        int64_t *spans
        float *line_weights
        Structure structure

    void open_scratch(Scratch *scratch)
    void close_scratch(Scratch *scratch)
    void prepare_features(const Alphabet *alphabet)
    bint read_features(Scratch *scratch, const Text *, int count, const Markup *, Features *found)
