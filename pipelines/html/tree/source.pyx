# cython: boundscheck=False, wraparound=False
"""One quick pass over a page's tags, before the parser sees them.

It holds the page to the limits on nesting, closes what XHTML closes with `/>`, and leaves out
scripts and style sheets, which are half of a modern page and which the parser need not see.
"""

cimport cython
from libc.string cimport memchr

from purify.pipelines.html.tree cimport tags
from purify.pipelines.html.tree.memory cimport Span, contains, equals, has_at, lower, span_of
from purify.pipelines.html.tree.nesting cimport Nesting

import html
import re

cdef enum:
    MAX_ATTRIBUTES = 10_000

_XML = re.compile(rb"\s*<\?xml")


def prepare(bytes page):
    """The source to parse, and the sheets that hold on any screen.

    Raises `ValueError`, with the limit, for a page that is past one.
    """
    cdef _Scan scan = _Scan(page)
    return scan.run(), scan.sheets


cdef inline int _check_attributes(Py_ssize_t count) except -1:
    if count > MAX_ATTRIBUTES:
        raise ValueError(f"an element has more than {<int> MAX_ATTRIBUTES:,} attributes")
    return 0


cdef inline bint _is_space(unsigned char byte) noexcept:
    return byte in b" \t\n\r\f"


cdef inline bint _ends_name(unsigned char byte) noexcept:
    return byte in b" \t\n\r\f/>"


cdef bint _is_for_any_screen(Span attributes) noexcept:
    return not (contains(attributes, "print") or contains(attributes, "width"))


@cython.final
cdef class _Scan:
    cdef bytes source
    cdef object view
    cdef Span page
    cdef Nesting nesting
    cdef bint is_xml
    cdef list parts, sheets
    cdef int inert  # How many `noscript` and `template` are open, whose sheets are not the page's.
    cdef Py_ssize_t copied, root_attributes
    cdef Py_ssize_t dashes  # The next `-->`, so that no stretch is searched for it twice.
    # Of the tag that was read last.
    cdef Span name, attributes
    cdef Py_ssize_t attribute_count
    cdef bint self_closed

    def __cinit__(self, bytes source):
        self.source, self.view, self.page = source, memoryview(source), span_of(source)
        self.nesting = Nesting(len(source))
        self.is_xml = _XML.match(source) is not None
        self.parts, self.sheets = [], []

    cdef bytes run(self):
        cdef Py_ssize_t at = self._find(c"<", 0)
        while at < self.page.size - 2:
            if c"a" <= lower(self.page.data[at + 1]) <= c"z":
                at = self._start_tag(at)
            elif self.page.data[at + 1] == c"/" and c"a" <= lower(self.page.data[at + 2]) <= c"z":
                at = self._read_tag(at + 2)
                self.nesting.close(tags.tag_of(self.name))
                self.inert -= self.inert and self._is_inert()
            elif has_at(self.page, at, "<!--"):
                at = self._skip_comment(at + 4)
            elif has_at(self.page, at, "<![cdata[") and (self.is_xml or self.nesting.in_foreign()):
                at = self._character_data(at)
            elif self.page.data[at + 1] in b"!?/":
                at = self._find(c">", at)
            else:
                at += 1
            at = self._find(c"<", at)
        if not self.parts:
            return self.source
        self._replace(self.page.size, self.page.size, b"")
        return b"".join(self.parts)

    cdef Py_ssize_t _start_tag(self, Py_ssize_t at) except -1:
        at = self._read_tag(at + 1)
        cdef tags.Tag tag = tags.tag_of(self.name)
        if tag.traits & tags.VOID and (equals(self.name, "body") or equals(self.name, "html")):
            # The parser adds those of each further such tag to the first.
            self.root_attributes += self.attribute_count
            _check_attributes(self.root_attributes)
        is_foreign = self.nesting.in_foreign() and not tag.traits & tags.BREAKOUT
        self.nesting.open(tag, self.attributes, self.self_closed)
        if is_foreign or tag.traits & (tags.VOID | tags.FOREIGN):
            return at
        if self.self_closed and self._is_meant_closed(tag, at):
            self._replace(at, at, b"</" + self.name.data[:self.name.size] + b">")
            self.nesting.close(tag)
            return at
        if not tag.traits & tags.RAW:
            self.inert += self._is_inert()
            return at
        if equals(self.name, "plaintext"):
            return self.page.size
        is_script = equals(self.name, "script")
        cdef Py_ssize_t end = self._end_of_script(at) if is_script else self._next_tag(at, False)
        is_read = contains(self.attributes, "ld+json") or contains(self.attributes, "math/")
        if equals(self.name, "style") and not self.inert and _is_for_any_screen(self.attributes):
            self.sheets.append(self.view[at:end])
        if equals(self.name, "style") or (is_script and not is_read):
            self._replace(at, end, b";" if end > at else b"")  # So the page still holds text.
        return self._read_tag(end + 2) if end < self.page.size else end

    cdef inline bint _is_inert(self) noexcept:
        return equals(self.name, "noscript") or equals(self.name, "template")

    cdef bint _is_meant_closed(self, tags.Tag tag, Py_ssize_t at) noexcept:
        """A browser that is served XHTML as HTML takes the rest of the page for its content."""
        if self.is_xml or contains(self.attributes, "hidden") or contains(self.attributes, "none"):
            return True
        return tag.traits & tags.SWALLOWS and not has_at(self.page, self._next_tag(at, True), "</")

    cdef Py_ssize_t _read_tag(self, Py_ssize_t at) except -1:
        """From the start of its name to its end, by the rules of the standard's tokenizer."""
        cdef const unsigned char* data = self.page.data
        cdef Py_ssize_t size = self.page.size, start = at, count = 0
        while at < size and not _ends_name(data[at]):
            at += 1
        self.name, start = Span(data + start, at - start), at
        self.self_closed = False
        while at < size and data[at] != c">":
            self.self_closed = data[at] == c"/"
            at += 1
            if _ends_name(data[at - 1]):
                continue
            count += 1
            while at < size and not _ends_name(data[at]) and data[at] != c"=":
                at += 1
            at = self._skip_spaces(at)
            if at < size and data[at] == c"=":
                at = self._skip_spaces(at + 1)
                if at < size and data[at] in b"\"'":
                    at = min(self._find(data[at], at + 1) + 1, size)
                else:
                    while at < size and not _is_space(data[at]) and data[at] != c">":
                        at += 1
        _check_attributes(count)
        self.attributes, self.attribute_count = Span(data + start, at - start), count
        return min(at + 1, size)

    cdef Py_ssize_t _next_tag(self, Py_ssize_t at, bint or_start) noexcept:
        """Where the next end tag with the name of the last tag is."""
        while (at := self._find(c"<", at)) < self.page.size:
            if has_at(self.page, at, "</") and self._is_named(at + 2):
                break
            if or_start and self._is_named(at + 1):
                break
            at += 1
        return at

    cdef Py_ssize_t _end_of_script(self, Py_ssize_t at) noexcept:
        """In a comment, a script may write a whole script, whose end tag is then not its own."""
        cdef Py_ssize_t comment_end = 0
        cdef bint nested = False
        while (at := self._find(c"<", at)) < self.page.size:
            nested = nested and at < comment_end
            if has_at(self.page, at, "</") and self._is_named(at + 2):
                if not nested:
                    break
                nested = False
            elif at < comment_end:
                nested = nested or self._is_named(at + 1)
            elif has_at(self.page, at, "<!--"):
                if self.dashes < at + 4:
                    self.dashes = self._find_ending(at + 4, c"-")
                comment_end = self.dashes
            at += 1
        return at

    cdef bint _is_named(self, Py_ssize_t at) noexcept:
        cdef Py_ssize_t n
        if at + self.name.size >= self.page.size:
            return False
        for n in range(self.name.size):
            if lower(self.page.data[at + n]) != lower(self.name.data[n]):
                return False
        return _ends_name(self.page.data[at + self.name.size])

    cdef Py_ssize_t _skip_comment(self, Py_ssize_t start) noexcept:
        cdef Py_ssize_t at = start
        while (at := self._find(c">", at)) < self.page.size:
            if has_at(self.page, at - 2, "--"):
                break
            if at >= start + 3 and has_at(self.page, at - 3, "--!"):
                break
            at += 1
        return at

    cdef Py_ssize_t _character_data(self, Py_ssize_t at) except -1:
        cdef Py_ssize_t end = self._find_ending(at + 9, c"]")
        if not self.nesting.in_foreign():
            text = self.source[at + 9 : end - 2].decode(errors="replace")
            self._replace(at, min(end + 1, self.page.size), html.escape(text).encode())
        return end

    cdef Py_ssize_t _find_ending(self, Py_ssize_t at, unsigned char twice) noexcept:
        """Where the `>` of the next `-->` or `]]>` is."""
        while (at := self._find(c">", at)) < self.page.size:
            if self.page.data[at - 1] == twice and self.page.data[at - 2] == twice:
                break
            at += 1
        return at

    cdef inline Py_ssize_t _skip_spaces(self, Py_ssize_t at) noexcept:
        while at < self.page.size and _is_space(self.page.data[at]):
            at += 1
        return at

    cdef inline Py_ssize_t _find(self, unsigned char byte, Py_ssize_t at) noexcept:
        """The size of the page stands for nowhere."""
        if at >= self.page.size:
            return self.page.size
        found = <const unsigned char*> memchr(self.page.data + at, byte, self.page.size - at)
        return found - self.page.data if found else self.page.size

    cdef int _replace(self, Py_ssize_t start, Py_ssize_t end, bytes by) except -1:
        self.parts += (self.view[self.copied : start], by)
        self.copied = end
        return 0
