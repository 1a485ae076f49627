"""Which of the images between lines stay."""

from purify.pipelines.core.lines import loops

cdef enum:
    CAPTION_LINES = 3


cdef list kept_figures(figures, texts, list kept):
    """`kept` says of each line whether it stays."""
    cdef Py_ssize_t n, size, total = 0
    cdef list surplus = [0]  # How many more bytes stay than go, above each line.
    for n, size in enumerate(map(loops.utf8_size, texts)):
        total += size if kept[n] else -size
        surplus.append(total)
    return [one for one in figures if _stays(one.before, one.first, one.end, kept, surplus)]


cdef bint _stays(
    Py_ssize_t index, Py_ssize_t first, Py_ssize_t end, list kept, list surplus
) except -1:
    if not end:
        return True in kept[max(index - 1, 0) : index + 1]
    beside = kept[max(index - 1, first) : min(index + 1, end)]
    if True in beside:
        return False not in beside or surplus[end] >= surplus[first]
    # A figure in the midst of an article may have lost its caption.
    is_inside = first > 0 and end < len(kept) and end - first <= CAPTION_LINES
    return is_inside and kept[first - 1] and kept[end]
