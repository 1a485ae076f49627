"""What a walk found, as Python objects that outlive the tree."""

from cpython cimport array
from libc.string cimport memcmp, memset

from purify.pipelines.html.lines.attributes cimport Attributes, find_attributes, label_of
from purify.pipelines.html.tree cimport lexbor
from purify.pipelines.html.tree.memory cimport Span

import array

from purify.pipelines.core.markup import REMOVED, SELECTED, Markup

cdef array.array _INTS = array.array("i")


cdef inline array.array _ints(Py_ssize_t count):
    return array.clone(_INTS, count, True)


cdef struct Met:
    # An element whose label is only its tag and classes.
    size_t tag
    Span classes
    Py_ssize_t element

cdef enum:
    MET_SLOTS = 256


cdef list _labels(Element* elements, Py_ssize_t count):
    """Most elements have the label of one that was met shortly before, and share its string."""
    cdef Met[MET_SLOTS] recent
    cdef Met* met
    cdef Attributes found
    cdef Span classes
    cdef size_t tag
    cdef Py_ssize_t n
    memset(recent, 0, sizeof(recent))
    labels, distinct = ["body"], {}
    for n in range(1, count):
        if not elements[n].has_names:
            tag, classes = lexbor.number_of(elements[n].node), elements[n].classes
            met = &recent[_slot(tag, classes)]
            if met.tag == tag and _are_equal(met.classes, classes):
                labels.append(labels[met.element])
                continue
            met.tag, met.classes, met.element = tag, classes, n
        find_attributes(elements[n].node, &found)
        label = label_of(elements[n].node, &found)
        labels.append(distinct.setdefault(label, label))
    return labels


cdef inline size_t _slot(size_t tag, Span classes) noexcept:
    cdef size_t key = (tag << 24) + classes.size
    if classes.size:
        key += classes.data[classes.size // 2] << 8 | classes.data[classes.size - 1] << 16
    return (key * 0x9E3779B97F4A7C15ULL >> 32) % MET_SLOTS


cdef inline bint _are_equal(Span one, Span other) noexcept:
    if one.data == NULL or other.data == NULL:
        return one.data == other.data
    return one.size == other.size and memcmp(one.data, other.data, one.size) == 0


cdef markup_of(Writer writer, Element* elements, Py_ssize_t count, str title):
    cdef Py_ssize_t n, lines = writer.line_count
    cdef array.array parents = _ints(count)
    labels = _labels(elements, count)
    for n in range(1, count):
        parents.data.as_ints[n] = elements[n].parent
    cdef array.array owners = _ints(lines), linked = _ints(lines)
    cdef array.array pieces = _ints(lines), flags = _ints(lines)
    cdef int selection = SELECTED, removal = REMOVED
    selected, removed = [], []
    for n in range(lines):
        if writer.lines[n].flags & selection:
            selected.append(n + 1)
        if writer.lines[n].flags & removal:
            removed.append(n + 1)
        owners.data.as_ints[n] = writer.lines[n].owner
        linked.data.as_ints[n] = writer.lines[n].linked
        pieces.data.as_ints[n] = writer.lines[n].pieces
        flags.data.as_ints[n] = writer.lines[n].flags & ~(selection | removal)
    code = frozenset([n + 1 for n in range(lines) if writer.lines[n].is_code])
    return Markup(
        code, title, labels, parents, owners, linked, pieces, flags,
        selected=tuple(selected), removed=tuple(removed),
    )
