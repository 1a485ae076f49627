"""Hands a window's strings to the C code in c/, and holds the features that it finds."""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from purify.pipelines.judges.builtin.pages.features cimport structs as c
from purify.pipelines.judges.builtin.pages.features.buffers cimport address_of, as_ints

from array import array

import numpy as np

from purify.pipelines.judges.builtin.pages.features.tokens import alphabet

KINDS = tuple(c.KIND_NAMES.decode().lower().split())
NAMES = (
    *[f"{how}_{kind}" for how in ("share_of", "starts_with", "ends_with") for kind in KINDS],
    *c.LINE_NAMES.decode().split(),
)
MARKUP_NAMES = tuple(c.MARKUP_NAMES.decode().split())
ELEMENT_NAMES = tuple(c.ELEMENT_NAMES.decode().split())

cdef enum:
    MOST_CHARACTERS = 1 << 27  # So that counts fit C's int. Windows are far smaller.
    MOST_LINES = 1 << 22

cdef object empty = np.empty, INTS = np.dtype(np.int64), FLOATS = np.dtype(np.float32)
cdef object NO_CODE = array("i", [0])
cdef c.Alphabet letters

_tables = alphabet()
memcpy(&letters, address_of(_tables, sizeof(letters)), sizeof(letters))
c.prepare_features(&letters)
del _tables


cdef class Reading:
    def __cinit__(self, lines, markup, Py_ssize_t origin):
        c.open_scratch(&self.scratch)
        cdef tuple held = tuple(lines)  # Another thread may change a list while the GIL is released.
        cdef bytearray texts = texts_of(held)
        cdef const c.Text *first = <c.Text *><char *>texts
        cdef int count = len(held)
        cdef Page page = Page(markup, origin, count) if markup is not None and count else None
        cdef const c.Markup *page_markup = &page.markup if page is not None else NULL
        with nogil:
            done = c.read_features(&self.scratch, first, count, page_markup, &self.found)
        if not done:
            raise MemoryError

    def __dealloc__(self):
        c.close_scratch(&self.scratch)

    def __len__(self):
        return self.found.rows

    def places(self):
        return copied(self.found.places, self.found.rows, INTS)

    def arrays(self):
        return line_arrays(&self.found), page_arrays(&self.found)


cdef c.Text text_of(str text) except *:
    if text is None or PyUnicode_GET_LENGTH(text) > MOST_CHARACTERS:
        raise ValueError("a line or a label is None, or too long")
    return c.Text(PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), PyUnicode_KIND(text))


cdef bytearray texts_of(tuple strings):
    cdef bytearray memory = bytearray(len(strings) * sizeof(c.Text))
    cdef c.Text *texts = <c.Text *><char *>memory
    cdef Py_ssize_t n, characters = 0
    for n in range(len(strings)):
        texts[n] = text_of(<str?>strings[n])
        characters += texts[n].length
    if characters > MOST_CHARACTERS or len(strings) > MOST_LINES:
        raise ValueError("a window is too large")
    return memory


cdef class Page:
    """The markup of a window's lines, checked and laid out for C."""

    cdef c.Markup markup
    cdef list held

    def __init__(self, markup, Py_ssize_t origin, int count):
        cdef c.Markup *page = &self.markup
        cdef Py_ssize_t n, last = 0
        title, code, labels, parents = markup.title, markup.code, markup.labels, markup.parents
        owners = markup.owners
        if origin:
            owners, labels, parents = only_ancestors(owners[origin : origin + count], labels, parents)
        cdef Py_ssize_t elements = len(labels)
        self.held = [title]
        page.title = text_of(<str?>title)
        page.owners = self.column(owners, 0, count)
        page.linked = self.column(markup.linked, origin, count)
        page.pieces = self.column(markup.pieces, origin, count)
        page.flags = self.column(markup.flags, origin, count)
        is_code = [origin + n + 1 in code for n in range(count)] if code else NO_CODE * count
        page.code = self.column(is_code, 0, count)
        for n in range(count):
            if not 0 <= page.owners[n] < elements:
                raise ValueError("a line's owner is no element of the markup")
            last = max(last, page.owners[n])
        page.elements = last + 1
        page.parents = self.column(parents, 0, page.elements)
        for n in range(page.elements):
            if not 0 <= page.parents[n] <= n:
                raise ValueError("an element of the markup comes before its parent")
        self.set_labels(tuple(labels[: page.elements]))

    cdef const int32_t *column(self, values, Py_ssize_t start, Py_ssize_t count) except? NULL:
        """A copy, as another thread may change the markup's own."""
        copy = as_ints(values[start : start + count])
        self.held.append(copy)
        return <int32_t *>address_of(copy, count * sizeof(int32_t))

    cdef set_labels(self, tuple labels):
        cdef bytearray texts = bytearray(len(labels) * sizeof(c.Text))
        cdef bytearray keys = bytearray(len(labels) * sizeof(uint64_t))
        cdef Py_ssize_t n
        for n in range(len(labels)):
            (<c.Text *><char *>texts)[n] = text_of(<str?>labels[n])
            (<uint64_t *><char *>keys)[n] = <uint64_t>hash(labels[n])
        self.held += labels, texts, keys
        self.markup.labels = <c.Text *><char *>texts
        self.markup.label_keys = <uint64_t *><char *>keys


cdef tuple only_ancestors(owners, labels, parents):
    """The same without the other elements, or each window of a long page would pay for all."""
    cdef set held = {0}
    for element in owners:
        while element not in held:
            held.add(element)
            element = parents[element]
    order = sorted(held)
    numbers = {element: number for number, element in enumerate(order)}
    return (
        [numbers[element] for element in owners],
        [labels[element] for element in order],
        [numbers[parents[element]] for element in order],
    )


cdef object copied(const void *data, shape, dtype):
    copy = empty(shape, dtype)
    cdef Py_ssize_t size = copy.nbytes
    memcpy(address_of(copy, size), data, size)
    return copy


cdef tuple line_arrays(const c.Features *found):
    rows = found.rows
    return (
        copied(found.places, rows, INTS),
        copied(found.words, rows, INTS),
        copied(found.numeric, (rows, c.LINE_FLOATS), FLOATS),
        copied(found.grams, (found.tokens, 2), INTS),
        copied(found.starts, rows, INTS),
        copied(found.ends, (rows, c.ENDS), INTS),
        copied(found.line_weights, rows, FLOATS),
        copied(found.spans, (2, rows, c.SPANS), INTS),
    )


cdef tuple page_arrays(const c.Features *found):
    cdef const c.Structure *page = &found.structure
    if not page.elements:
        return None
    return (
        copied(page.lines, (found.rows, c.MARKUP_FLOATS), FLOATS),
        copied(page.numeric, (page.elements, c.ELEMENT_FLOATS), FLOATS),
        copied(page.bounds, (2, page.elements), INTS),
        copied(page.labels, page.elements, INTS),
        copied(page.grams, page.words, INTS),
        copied(page.starts, page.distinct_labels, INTS),
    )
