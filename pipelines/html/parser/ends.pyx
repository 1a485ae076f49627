# cython: boundscheck=False, wraparound=False
"""Where a comment, a script or other raw text ends, by the rules of the HTML standard."""

from purify.pipelines.html.tree.memory cimport has_at, lower, span_of

cdef Span _SCRIPT = span_of(b"script")

for bit, others in (SPACE, b""), (ENDS_NAME, b"/>"), (ENDS_ATTRIBUTE, b"/>="):
    for member in b" \t\n\r\f" + others:
        classes[member] |= bit


cdef Py_ssize_t next_tag(Span page, Py_ssize_t at, Span name, bint or_start) noexcept:
    """Where the next end tag of that name is."""
    while (at := find(page, c"<", at)) < page.size:
        if has_at(page, at, "</") and is_named(page, at + 2, name):
            break
        if or_start and is_named(page, at + 1, name):
            break
        at += 1
    return at


cdef Py_ssize_t end_of_script(Span page, Py_ssize_t at, Py_ssize_t* dashes) noexcept:
    """In a comment, a script may write a whole script, whose end tag is then not its own.

    `dashes` remembers the next `-->`, so that no stretch is searched for it twice.
    """
    cdef Py_ssize_t comment_end = 0
    cdef bint nested = False
    while (at := find(page, c"<", at)) < page.size:
        nested = nested and at < comment_end
        if has_at(page, at, "</") and is_named(page, at + 2, _SCRIPT):
            if not nested:
                break
            nested = False
        elif at < comment_end:
            nested = nested or is_named(page, at + 1, _SCRIPT)
        elif has_at(page, at, "<!--"):
            if dashes[0] < at + 4:
                dashes[0] = find_ending(page, at + 4, c"-")
            comment_end = dashes[0]
        at += 1
    return at


cdef Py_ssize_t end_of_comment(Span page, Py_ssize_t start) noexcept:
    cdef Py_ssize_t at = start
    while (at := find(page, c">", at)) < page.size:
        if has_at(page, at - 2, "--") or (at >= start + 3 and has_at(page, at - 3, "--!")):
            break
        at += 1
    return at


cdef Py_ssize_t find_ending(Span page, Py_ssize_t at, unsigned char twice) noexcept:
    """Where the `>` of the next `-->` or `]]>` is."""
    while (at := find(page, c">", at)) < page.size:
        if page.data[at - 1] == twice and page.data[at - 2] == twice:
            break
        at += 1
    return at


cdef bint is_named(Span page, Py_ssize_t at, Span name) noexcept:
    cdef Py_ssize_t n
    if at + name.size >= page.size:
        return False
    for n in range(name.size):
        if lower(page.data[at + n]) != lower(name.data[n]):
            return False
    return classes[page.data[at + name.size]] & ENDS_NAME
