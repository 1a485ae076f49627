"""What a walk found, as Python objects that outlive the tree."""

from cpython cimport array

from purify.pipelines.html.lines.attributes cimport Attributes, label_of, read_attributes

import array

from purify.pipelines.core.markup import REMOVED, SELECTED, Markup

cdef array.array _INTS = array.array("i")


cdef inline array.array _ints(Py_ssize_t count):
    return array.clone(_INTS, count, True)


cdef markup_of(Writer writer, Element* elements, Py_ssize_t count, str title):
    cdef Py_ssize_t n, lines = writer.line_count
    cdef Attributes found
    cdef array.array parents = _ints(count)
    labels, distinct = ["body"], {}
    for n in range(1, count):
        read_attributes(elements[n].node, &found)
        label = label_of(elements[n].node, &found)
        labels.append(distinct.setdefault(label, label))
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
