# cython: cdivision=True
"""A page's text as it is written: white space, lines, code and rows. It knows no tree."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.string cimport memcpy, memmove

from purify.pipelines.html.tree.memory cimport grown, span_of

from purify.pipelines.core import markup

cdef extern from "<ctype.h>":
    int isalnum(int) noexcept

cdef int ROW_FLAG = markup.ROW, CHOICE = markup.SELECTED | markup.REMOVED
cdef enum:
    # A row is layout, not data, if a cell has more lines than this, or several and this much text.
    CELL_LINES = 4
    ROW_CHARS = 1000
    BLOCK = 32  # Bytes that the compiler can treat as a few vectors.


cdef inline int _space_at(Span text, Py_ssize_t at) noexcept:
    """The length in bytes of the white space character at `at`, as `str.isspace` has it, or 0."""
    cdef const unsigned char* c = text.data + at
    if 32 < c[0] < 0xC2:
        return 0
    if c[0] <= 32:
        return c[0] >= 28 or 9 <= c[0] <= 13
    if c[0] == 0xC2 and at + 1 < text.size:
        return 2 if c[1] in (0x85, 0xA0) else 0
    if not 0xE1 <= c[0] <= 0xE3 or at + 2 >= text.size:
        return 0
    cdef int point = (c[0] & 15) << 12 | (c[1] & 63) << 6 | c[2] & 63
    if 0x2000 <= point <= 0x200A or point in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000):
        return 3
    return 0


cdef inline bint _is_plain(const unsigned char* c) noexcept:
    """Whether a block has no white space but lone spaces. It reads one byte more."""
    cdef unsigned char odd = 0
    cdef int n
    for n in range(BLOCK):
        odd |= (c[n] < 32) | ((c[n] == 32) & (c[n + 1] == 32)) | (c[n] == 0xC2)
        odd |= (c[n] >= 0xE1) & (c[n] <= 0xE3)
    return not odd


cdef Span stripped(Span text) noexcept:
    cdef Py_ssize_t start = 0, end = text.size, last
    cdef int width
    while start < end and (width := _space_at(text, start)):
        start += width
    while start < end:
        last = end - 1
        while last > start and text.data[last] & 0xC0 == 0x80:
            last -= 1
        if not _space_at(text, last):
            break
        end = last
    return Span(text.data + start, end - start)


cdef Py_ssize_t characters(Span text) noexcept:
    cdef Py_ssize_t at, count = 0
    for at in range(text.size):
        count += text.data[at] & 0xC0 != 0x80
    return count


@cython.final
cdef class Writer:
    def __cinit__(self):
        self._reserve(1 << 13)

    def __dealloc__(self):
        PyMem_Free(self.text)
        PyMem_Free(self.lines)
        PyMem_Free(self.runs)

    cdef int write(self, Span text, int element, Role role) except -1:
        """Add a piece of text. Returns whether it was more than white space."""
        cdef Span words = stripped(text)
        if not words.size:
            if self.tildes_open and not self.struck:
                self._set_tildes(False, element)
                self.part_words()
            return self._copy(text) if self.preformatted else self.part_words()
        if self.stands_in:
            self._drop_stand_ins()
        elif self.gap == self.size > 0 and isalnum(words.data[0]) and isalnum(self.text[self.gap - 1]):
            self.part_words()
        if words.data != text.data and not self.preformatted:
            self.part_words()
        if self.tildes_open != (self.struck > 0):
            self._set_tildes(self.struck > 0, element)
            if not self.struck and words.data[0] not in b".,;:!?)":
                self.part_words()
        if self.preformatted:
            self._copy(text)
        else:
            self.write_mark(words, element, STRUCK_TEXT if self.struck and role == TEXT else role)
            self.space_due = words.data + words.size != text.data + text.size
        return self._count(words, element)

    cdef int write_stand_in(self, Span text, int element) except -1:
        """Add text that is not shown. It stays only if its line gets no other."""
        cdef Span words = stripped(text)
        if not words.size:
            return False
        if self.line.pieces and not self.stands_in:
            self.gap = self.size
            return False
        if not self.stands_in:
            self.stands_in, self.stand_in_run = True, self.run_count
        if words.data != text.data:
            self.part_words()
        self.write_mark(words, element, TEXT)
        self.space_due = words.data + words.size != text.data + text.size
        return self._count(words, element)

    cdef void _drop_stand_ins(self) noexcept:
        """Drop the hidden text. Its runs stay, empty, since open elements and images index them."""
        cdef Py_ssize_t run
        self.size = self.runs[self.stand_in_run].start
        for run in range(self.stand_in_run, self.run_count):
            self.runs[run].start = self.size
        self.line.pieces = self.line.linked = self.longest = 0
        self.stands_in = self.space_due = False

    cdef int _count(self, Span words, int element) noexcept:
        cdef Py_ssize_t count = characters(words)
        self.line.pieces += 1
        if count > self.longest:
            self.longest, self.line.owner = count, element
        if self.linking:
            self.line.linked += count
        return True

    cdef int write_mark(self, Span mark, int element, Role role) except -1:
        """Add what is no text node of the page, such as the number of a list's item."""
        if self.space_due:
            self.space_due = False
            self._copy(span_of(b" "))
        self.add_run(element, role)
        return self._copy_words(mark)

    cdef int _set_tildes(self, bint wanted, int element) except -1:
        self.tildes_open = wanted
        if wanted:
            self.part_words()
            return self.write_mark(span_of(b"~~"), element, VERBATIM)
        self.add_run(element, VERBATIM)
        return self._copy(span_of(b"~~"))

    cdef int rewrite_from(self, Py_ssize_t first_run, Span text) except -1:
        """Put one run in place of the last runs of the line."""
        self.size, self.run_count = self.runs[first_run].start, first_run + 1
        return self._copy(text)

    cdef int add_run(self, int element, Role role) except -1:
        self.runs = <Run*> grown(self.runs, &self.run_room, self.run_count, sizeof(Run))
        self.runs[self.run_count] = Run(self.size, element, role, 0)
        self.run_count += 1
        return 0

    cdef int end_line(self) except -1:
        """At the edge of a block. Code has its lines from its own line breaks."""
        if self.preformatted:
            return 0
        if self.line.pieces:
            if self.tildes_open:
                self._set_tildes(False, self.line.owner)
            self._copy(span_of(b"\n"))
            self.line.end_run = self.run_count
            self._add_line(self.line)
            self._start_line()
        self.line.first_run, self.line.is_continued = self.run_count, False
        return 0

    cdef int break_line(self, bint always) except -1:
        """A `br`, or with `always` false the end of a block inside code."""
        if self.preformatted:
            if always or (self.size > self.line.start and self.text[self.size - 1] != c"\n"):
                self._copy(span_of(b"\n"))
        else:
            had_text = self.line.pieces > 0
            self.end_line()
            self.line.is_continued = had_text
        return 0

    cdef int end_code(self) except -1:
        """Cut what the outermost `pre` gave into lines, less the blank ones at either end."""
        cdef Line line = self.line
        cdef Span code = stripped(self.written_from(line.start))
        cdef Py_ssize_t at, start = code.data - self.text, end = start + code.size, count = 1
        self.size, self.run_count = line.start, line.first_run
        if not line.pieces:
            return 0
        while start > line.start and self.text[start - 1] != c"\n":
            start -= 1
        memmove(self.text + line.start, self.text + start, end - start)
        self.size += end - start
        if self.tildes_open:
            self._copy(span_of(b"~~"))
        for at in range(line.start, self.size):
            count += self.text[at] == c"\n"
            if self.text[at] == c"\r":
                self.text[at] = c" "
        self._copy(span_of(b"\n"))
        line.is_code, line.end_run = True, line.first_run
        line.linked //= count
        line.pieces //= count
        for at in range(self.line.start, self.size):
            if self.text[at] == c"\n":
                self._add_line(line)
                line.start = at + 1
        self._start_line()
        return 0

    cdef int join_row(self, int element, int first, Cell* cells, int count) except -1:
        """Make one line of a row's, with tabs between columns. Returns False for layout."""
        cdef Line row = Line(self.lines[first].start, element, 0, 0, ROW_FLAG, 0, 0, False, False)
        cdef int n, line = first, tallest = 0, tabs = 0, filled = 0
        for n in range(count):
            line += cells[n].lines
            tallest = max(tallest, cells[n].lines)
            if cells[n].lines:
                tabs, filled = cells[n].column, filled + 1
        if cells[count - 1].column < 1 or tallest > CELL_LINES or line != self.line_count:
            return False
        if self.size != self.line.start:
            return False
        for n in range(first, self.line_count):
            if self.lines[n].is_code or (self.lines[n].flags ^ self.lines[first].flags) & CHOICE:
                return False
            row.linked += self.lines[n].linked
            row.pieces += self.lines[n].pieces
            row.flags |= self.lines[n].flags
        if tallest > 1 and characters(self.written_from(row.start)) - filled + tabs > ROW_CHARS:
            return False

        # The row is built after the text, and then moved to where its cells were.
        cdef Py_ssize_t at, start, end = row.start, built = self.size, size = 0
        cdef int run, column = 0
        cdef unsigned char* joined
        self._reserve(built - row.start + tabs + 1)
        joined, line = self.text + built, first
        for n in range(count):
            while column < min(cells[n].column, tabs):
                joined[size] = c"\t"
                size, column = size + 1, column + 1
            line += cells[n].lines
            start, end = end, self.lines[line].start if line < self.line_count else built
            last = max(start, end - 1)
            for run in range(
                cells[n].first_run, cells[n + 1].first_run if n + 1 < count else self.run_count
            ):
                self.runs[run].start = row.start + size + min(self.runs[run].start, last) - start
                self.runs[run].column = cells[n].column
            for at in range(start, last):
                joined[size] = c" " if self.text[at] == c"\n" else self.text[at]
                size += 1
        joined[size] = c"\n"
        memmove(self.text + row.start, joined, size + 1)
        self.size = self.line.start = row.start + size + 1
        row.first_run, row.end_run = cells[0].first_run, self.run_count
        self.line_count = first
        self._add_line(row)
        return True

    cdef Span written_from(self, Py_ssize_t start) noexcept:
        return Span(self.text + start, self.size - start)

    cdef int _copy(self, Span text) except -1:
        self._reserve(text.size)
        memcpy(self.text + self.size, text.data, text.size)
        self.size += text.size
        return 0

    cdef int _copy_words(self, Span text) except -1:
        """With one space for each run of white space."""
        self._reserve(text.size)
        cdef unsigned char* out = self.text + self.size
        cdef Py_ssize_t at = 0, size = 0
        cdef Py_ssize_t end
        cdef int width
        cdef bint is_repeat
        while at < text.size:
            end = min(at + BLOCK, text.size)
            is_repeat = text.data[at] == c" " and (not size or out[size - 1] == c" ")
            if end < text.size and not is_repeat and _is_plain(text.data + at):
                memcpy(out + size, text.data + at, BLOCK)
                size, at = size + BLOCK, end
            while at < end:
                width = _space_at(text, at)
                if not width:
                    out[size] = text.data[at]
                    size += 1
                elif size and out[size - 1] != c" ":
                    out[size] = c" "
                    size += 1
                at += width or 1
        self.size += size
        return 0

    cdef int _add_line(self, Line line) except -1:
        self.lines = <Line*> grown(self.lines, &self.line_room, self.line_count, sizeof(Line))
        self.lines[self.line_count] = line
        self.line_count += 1
        return 0

    cdef void _start_line(self) noexcept:
        self.line = Line(self.size, 0, 0, 0, 0, self.run_count, 0, False, False)
        self.longest = self.space_due = self.tildes_open = self.stands_in = False

    cdef int _reserve(self, Py_ssize_t more) except -1:
        self.text = <unsigned char*> grown(self.text, &self.text_room, self.size + more, 1)
        return 0
