# cython: boundscheck=False, wraparound=False
"""Parts a text of many pages, one after another, since the network looks for one article."""

from libc.stdint cimport uint32_t

from purify.pipelines.judges.builtin.documents.scan cimport COMMA, LOWER, STOP, WEB, Line, Scan

cdef enum:
    PARAGRAPH = 100
    WRAPPED = 55
    LEAST_BODY = 300  # The width of a page's paragraphs, in all.
    LEAST_LINKS = 4
    MENU_ROWS = 14


cdef inline bint _is_clause(const Line* line) noexcept nogil:
    return line.prose and (line.last == STOP or line.last == COMMA)


cdef inline bint _is_body(Scan scan, Py_ssize_t row, uint32_t closing) noexcept nogil:
    """A paragraph, a line of one that was wrapped, or one of a run of short ones or of verse."""
    cdef const Line* line = scan.rows + row
    if not line.prose or (line.topics & closing and line.width < 400):
        return False
    if _is_clause(line):
        if (row and _is_clause(line - 1)) or (row + 1 < scan.count and _is_clause(line + 1)):
            return True
    return line.width >= PARAGRAPH or (line.width >= WRAPPED and line.first == LOWER)


def page_starts(Scan scan not None, uint32_t opening, uint32_t closing, uint32_t footing):
    cdef Py_ssize_t row, start = 0, first_link = 0, closed = -1
    cdef Py_ssize_t body = 0, since_footer = 0, left = 0
    cdef int links = 0
    cdef uint32_t linked = 0, opened
    cdef double footers = 0
    cdef bint reopened = False
    cdef const Line* line
    starts, likely = [], []
    for row in range(scan.count):
        left += scan.rows[row].width * _is_body(scan, row, closing)
    for row in range(scan.count + 1):
        line = scan.rows + row if row < scan.count else NULL
        if line and not _is_body(scan, row, closing):
            if 2 * line.covered[WEB] > line.letters:
                first_link = first_link if links else row
                links += 1
                linked |= line.topics
                reopened |= closed >= 0 and line.topics & opening != 0 and links >= LEAST_LINKS
            if line.topics & closing:
                closed = row
            continue
        # The rows from `start` to here lie between two paragraphs.
        if since_footer >= 2 * LEAST_BODY:
            if closed >= 0 and (reopened or not left):
                footers, since_footer = footers + 1, 0
            elif links >= 2 * LEAST_LINKS and row - start >= 3 * MENU_ROWS:
                footers, since_footer = footers + 0.4, 0
        if min(body, left) >= LEAST_BODY and row - start >= 5:
            is_menu = links > LEAST_LINKS or (links > 1 and row - start >= MENU_ROWS)
            if is_menu or (links and closed >= 0) or row - start > 3 * MENU_ROWS:
                middle = start if row - start < MENU_ROWS else (start + row) // 2
                starts.append(closed + 1 if closed >= 0 else max(first_link, middle))
                body, opened = 0, linked & opening
                if row - start > 2 * MENU_ROWS and opened & (opened - 1):  # Two topics or more.
                    likely.append(starts[len(starts) - 1])
                elif row - start > 3 * MENU_ROWS and (closed >= 0 or linked & footing):
                    likely.append(starts[len(starts) - 1])
        if line:
            body, since_footer = body + line.width, since_footer + line.width
            left -= line.width
        start, closed, links, linked, reopened = row + 1, -1, 0, 0, False
    return starts, likely, footers
