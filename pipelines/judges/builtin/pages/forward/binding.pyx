"""Hands a model's weights and a window's features to the C code in c/."""

from libc.stdint cimport int8_t, int32_t, int64_t, uintptr_t
from libc.string cimport memset

from purify.pipelines.judges.builtin.pages.features cimport structs as c
from purify.pipelines.judges.builtin.pages.features.binding cimport Reading
from purify.pipelines.judges.builtin.pages.features.buffers cimport address_of

import numpy as np

from purify.pipelines.judges.builtin.pages.network import EXIT, REACHES


cdef extern from "c/forward.h" nogil:
    enum:
        WORD, ELEMENT, LINE, STATE, POOL, UNITS, MEMORY, ROUNDS, PANEL, CACHE_LINE, ONE, MOST_INPUT

    ctypedef struct Layer:
        int pairs, outputs
        const int32_t *weights
        float unit
        const float *bias

    ctypedef struct Round:
        int reach
        Layer gate, note, pool, hidden, out

    ctypedef struct Exit:
        const float *of_state
        const float *of_units

    ctypedef struct Buckets:
        pass

    ctypedef struct Network:
        const Buckets *buckets
        const int8_t *embeddings
        float embedding_unit
        Layer element, line, line_with_markup, line_out
        Round rounds[ROUNDS]
        Exit early_exit, verdict

    ctypedef struct Pass:
        pass

    Pass *portable_pass
    Pass *avx2_pass()
    bint is_consistent(const c.Features *features)
    bint ask_network(c.Scratch *, Pass *, const Network *, const c.Features *, float *)


cdef Pass *pass_of(str instructions):
    return avx2_pass() if instructions == "avx2" else portable_pass


INSTRUCTION_SETS = tuple([name for name in ("avx2", "portable") if pass_of(name)])

cdef object empty = np.empty, FLOATS = np.dtype(np.float32)


cdef class CompiledNetwork:
    cdef Network network
    cdef Pass *run
    cdef tuple arguments
    cdef list held  # The arrays that `network` points into.

    def __cinit__(self, weights, row_of, instructions=INSTRUCTION_SETS[0]):
        if instructions not in INSTRUCTION_SETS:
            raise ValueError(f"this CPU runs {INSTRUCTION_SETS}, and not {instructions!r}")
        self.arguments, self.held = (weights, row_of, instructions), []
        self.run = pass_of(instructions)
        self.set_embeddings(weights["embeddings"], row_of)
        self.set_network(&self.network, weights)

    def __reduce__(self):
        return CompiledNetwork, self.arguments

    def chances(self, features):
        if isinstance(features, Reading):
            return self.ask(&(<Reading>features).scratch, &(<Reading>features).found)
        cdef c.Features given
        cdef c.Scratch scratch
        held = []
        set_features(&given, features, held)
        if not is_consistent(&given):
            raise ValueError("the features hold an index that is out of range")
        c.open_scratch(&scratch)
        try:
            return self.ask(&scratch, &given)
        finally:
            c.close_scratch(&scratch)

    cdef ask(self, c.Scratch *scratch, const c.Features *features):
        chances = empty(features.rows, FLOATS)
        cdef float *out = <float *>address_of(chances, features.rows * sizeof(float))
        with nogil:
            done = ask_network(scratch, self.run, &self.network, features, out)
        if not done:
            raise MemoryError
        return chances

    cdef set_embeddings(self, embeddings, row_of):
        known = row_of.reshape((1 << c.BUCKET_BITS) // 32, 32) > 0
        counts = known.sum(axis=1)
        bits = np.packbits(known, axis=1, bitorder="little").view("<u4")[:, 0]
        buckets = np.stack([bits, 1 + counts.cumsum() - counts], axis=1)
        self.network.buckets = <Buckets *>self.hold(buckets, buckets.shape, np.uint32)
        rows = embeddings[np.append(0, row_of[row_of > 0])]
        unit = self.network.embedding_unit = (np.abs(rows).max() + 1e-9) / 127
        steps = np.rint(rows / unit)
        self.network.embeddings = <int8_t *>self.hold(steps, (len(rows), WORD), np.int8)

    cdef set_network(self, Network *network, weights):
        network.verdict = self.exit(weights["verdict"], weights[f"round{<int>ROUNDS - 1}.out"])
        network.early_exit = self.exit(weights[EXIT], weights["round0.out"])
        network.element = self.layer(weights, "element", WORD + c.ELEMENT_FLOATS, ELEMENT)
        inputs = 2 * WORD + c.LINE_FLOATS
        network.line = self.layer(weights, "line", inputs, LINE)
        stacked = {**weights, "line": np.concatenate([weights["line"], weights["markup"]])}
        inputs += ELEMENT + c.MARKUP_FLOATS
        network.line_with_markup = self.layer(stacked, "line", inputs, LINE)
        network.line_out = self.layer(weights, "line.out", LINE, STATE)
        cdef Round *round
        for number in range(ROUNDS):
            round, name = &network.rounds[number], f"round{number}"
            round.reach = REACHES[number]
            inputs = 3 * STATE + MEMORY + (c.SPANS * POOL if number else 0)
            round.hidden = self.layer(weights, name, inputs, UNITS)
            round.out = self.layer(weights, f"{name}.out", UNITS, STATE)
            if number:
                round.pool = self.layer(weights, f"{name}.pool", STATE, POOL)
            round.gate = self.layer(weights, f"{name}.gate", STATE, MEMORY)
            round.note = self.layer(weights, f"{name}.note", STATE, MEMORY)

    cdef Exit exit(self, of_state, out) except *:
        return Exit(self.floats(of_state, (STATE,)), self.floats(out @ of_state, (UNITS,)))

    cdef Layer layer(self, weights, str name, int inputs, int outputs) except *:
        """Its columns are cut into panels, so that a product reads the weights in order."""
        cdef int padding = -outputs % <int>PANEL, padded = outputs + padding
        cdef int pairs = (inputs + 1) // 2
        matrix = weights[name]
        if matrix.shape != (inputs, outputs):
            raise ValueError(f"{name} has the shape {matrix.shape}, and not {inputs, outputs}")
        # Each weight fits 16 bits and each sum 32, even if every weight is rounded up.
        most_sum = (1 << 31) // (<int>ONE * <int>MOST_INPUT) - inputs
        sizes = np.abs(matrix) + 1e-9
        scale = min(32767 / sizes.max(), most_sum / sizes.sum(axis=0).max())
        matrix = np.pad(np.rint(matrix * scale), ((0, inputs % 2), (0, padding)))
        panels = matrix.reshape(pairs, 2, -1, PANEL).transpose(2, 0, 3, 1)
        bias = np.pad(weights.get(f"{name}.bias", np.zeros(outputs)), (0, padding))
        return Layer(
            pairs, padded, <int32_t *>self.hold(panels, panels.shape, np.int16),
            1 / (scale * <int>ONE), self.floats(bias, (padded,)),
        )

    cdef const float *floats(self, array, tuple shape) except NULL:
        return <float *>self.hold(array, shape, np.float32)

    cdef void *hold(self, array, tuple shape, dtype) except NULL:
        """A copy that starts at a cache line."""
        if array.shape != shape:
            raise ValueError(f"weights have the shape {array.shape} where {shape} is needed")
        size = array.size * np.dtype(dtype).itemsize
        memory = np.empty(size + <int>CACHE_LINE, np.uint8)
        start = -<uintptr_t>address_of(memory, len(memory)) % <size_t>CACHE_LINE
        copy = memory[start : start + size]
        copy.view(dtype).reshape(shape)[...] = array
        self.held.append(copy)
        return address_of(copy, size)


cdef int64_t *ints(array, Py_ssize_t count, list held) except? NULL:
    held.append(array)
    return <int64_t *>address_of(array, count * sizeof(int64_t))


cdef float *floats(array, Py_ssize_t count, list held) except? NULL:
    held.append(array)
    return <float *>address_of(array, count * sizeof(float))


cdef set_features(c.Features *given, features, list held):
    memset(given, 0, sizeof(c.Features))
    cdef Py_ssize_t rows = len(features.words), tokens = len(features.grams)
    given.rows, given.tokens = rows, tokens
    given.words = ints(features.words, rows, held)
    given.starts = ints(features.starts, rows, held)
    given.grams = ints(features.grams, 2 * tokens, held)
    given.ends = ints(features.ends, rows * c.ENDS, held)
    given.spans = ints(features.spans, 2 * rows * c.SPANS, held)
    given.numeric = <void *>floats(features.numeric, rows * c.LINE_FLOATS, held)
    given.line_weights = floats(features.line_weights, rows, held)
    structure = features.structure
    if structure is None:
        return
    cdef c.Structure *page = &given.structure
    cdef Py_ssize_t elements = len(structure.labels)
    page.elements, page.words = elements, len(structure.grams)
    page.distinct_labels = len(structure.starts)
    page.lines = <void *>floats(structure.lines, rows * c.MARKUP_FLOATS, held)
    page.numeric = <void *>floats(structure.elements, elements * c.ELEMENT_FLOATS, held)
    page.bounds = ints(structure.bounds, 2 * elements, held)
    page.labels = ints(structure.labels, elements, held)
    page.grams = ints(structure.grams, page.words, held)
    page.starts = ints(structure.starts, page.distinct_labels, held)
