# cython: boundscheck=False, wraparound=False
"""One quick pass over a page's tags, before the parser sees them.

It holds the page to the limits on nesting, closes what XHTML closes with `/>`, and leaves out
scripts and style sheets, which are half of a modern page and which the parser need not see.

Unless a user's selector is to search it, the source is made lean, which halves the parser's work
again. It loses the attributes that nothing reads, comments, and white space that no line would show.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint64_t
from libc.string cimport memchr, memcpy

from purify.pipelines.html.tree cimport tags
from purify.pipelines.html.tree.memory cimport Span, contains, equals, grown, has_at, lower, span_of
from purify.pipelines.html.tree.nesting cimport Nesting

import html
import re

cdef enum:
    MAX_ATTRIBUTES = 10_000

_XML = re.compile(rb"\s*<\?xml")
cdef uint64_t _HREF = tags.key_of(span_of(b"href"))
cdef Span _NOTHING = span_of(b"")

cdef enum:
    SPACE = 1
    ENDS_NAME = 2
    ENDS_ATTRIBUTE = 4
cdef unsigned char[256] _classes
for bit, others in (SPACE, b""), (ENDS_NAME, b"/>"), (ENDS_ATTRIBUTE, b"/>="):
    for member in b" \t\n\r\f" + others:
        _classes[member] |= bit


def prepare(bytes page, bint lean, bint rich):
    """The source to parse, the sheets that hold on any screen, and the scripts of JSON-LD.

    With `rich`, a lean source keeps what Markdown and metadata need.
    Raises `ValueError`, with the limit, for a page that is past one.
    """
    cdef _Scan scan = _Scan(page, lean, rich)
    return scan.run(), scan.sheets, scan.linked_data


cdef inline int _check_attributes(Py_ssize_t count) except -1:
    if count > MAX_ATTRIBUTES:
        raise ValueError(f"an element has more than {<int> MAX_ATTRIBUTES:,} attributes")
    return 0


cdef inline bint _is_space(unsigned char byte) noexcept:
    return _classes[byte] & SPACE


cdef inline bint _ends_name(unsigned char byte) noexcept:
    return _classes[byte] & ENDS_NAME


cdef bint _is_for_any_screen(Span attributes) noexcept:
    return not (contains(attributes, "print") or contains(attributes, "width"))


@cython.final
cdef class _Scan:
    cdef bytes source
    cdef object view
    cdef Span page
    cdef Nesting nesting
    cdef bint is_xml, lean, rich, has_comment
    cdef list sheets, linked_data
    cdef int inert  # How many `noscript` and `template` are open, whose sheets are not the page's.
    cdef Py_ssize_t root_attributes
    cdef Py_ssize_t dashes  # The next `-->`, so that no stretch is searched for it twice.
    # What the parser is to get of the page before `copied`.
    cdef unsigned char* out
    cdef Py_ssize_t copied, size, room
    # Of the tag that was read last.
    cdef tags.Tag tag
    cdef Span name, attributes
    cdef Py_ssize_t attribute_count
    cdef bint self_closed

    def __cinit__(self, bytes source, bint lean, bint rich):
        self.source, self.view, self.page = source, memoryview(source), span_of(source)
        self.nesting, self.lean, self.rich = Nesting(len(source)), lean, rich
        self.is_xml = _XML.match(source) is not None
        self.sheets, self.linked_data = [], []

    def __dealloc__(self):
        PyMem_Free(self.out)

    cdef bytes run(self):
        cdef const unsigned char* data = self.page.data
        cdef Py_ssize_t at = 0, gap, start
        while True:
            gap, start = at, self._skip_spaces(at)
            if start < self.page.size and data[start] != c"<":
                self.nesting.is_spaced = False
                gap = start = self._find(c"<", start)
            if start >= self.page.size - 2:
                break
            if data[start + 1] == c"/" and c"a" <= data[start + 2] | 32 <= c"z":
                at = self._read_attributes(self._read_name(start + 2), False)
                ends_line = self.tag.traits & tags.SURE_BLOCK and self.nesting.is_innermost(self.tag)
                self._read_gap(gap, start, ends_line)
                self.nesting.close(self.tag)
                self.inert -= self.inert and self._is_inert()
            else:
                self._read_gap(gap, start, False)
                if c"a" <= data[start + 1] | 32 <= c"z":
                    at = self._start_tag(self._read_name(start + 1))
                else:
                    at = self._other_markup(start)
        if not self.copied:
            return self.source
        self._replace(self.page.size, self.page.size, _NOTHING)
        return self.out[:self.size]

    cdef inline int _read_gap(self, Py_ssize_t start, Py_ssize_t end, bint ends_line) except -1:
        """The white space between two tags."""
        if self.lean and start < end:
            if self.nesting.ignores_spaces(ends_line):
                return self._replace(start, end, _NOTHING)
            # After a mere space, a line feed may still matter to `white-space: pre`.
            self.nesting.is_spaced |= self.page.data[start] in b"\r\n"
        return 0

    cdef Py_ssize_t _other_markup(self, Py_ssize_t at) except -1:
        cdef Py_ssize_t end
        if has_at(self.page, at, "<!--"):
            end = self._skip_comment(at + 4)
            if self.lean and end < self.page.size:
                if self.has_comment and self.nesting.ignores_spaces(False):
                    self._replace(at, end + 1, _NOTHING)
                elif self._skip_spaces(at + 4) < end - 3:
                    self._replace(at + 4, end, span_of(b";--"))
                    self.has_comment = True
            return end + 1
        if has_at(self.page, at, "<![cdata[") and (self.is_xml or self.nesting.in_foreign()):
            self.nesting.is_spaced = False
            return self._character_data(at) + 1
        if self.page.data[at + 1] in b"!?/":
            return self._find(c">", at) + 1
        self.nesting.is_spaced = False
        return at + 1

    cdef Py_ssize_t _start_tag(self, Py_ssize_t at) except -1:
        cdef tags.Tag tag = self.tag
        # The parser compares those of unclosed formatting tags, to tell which it must reopen.
        is_compared = tag.traits & tags.FORMATTING and tag.kind != tags.LINK
        is_raw = tag.traits & tags.RAW
        at = self._read_attributes(at, self.lean and not (is_compared or is_raw))
        if tag.traits & tags.VOID and (equals(self.name, "body") or equals(self.name, "html")):
            # The parser adds those of each further such tag to the first.
            self.root_attributes += self.attribute_count
            _check_attributes(self.root_attributes)
        is_foreign = self.nesting.in_foreign() and not tag.traits & tags.BREAKOUT
        self.nesting.open(tag, self.attributes, self.self_closed)
        if is_foreign or tag.traits & (tags.VOID | tags.FOREIGN):
            return at
        if is_raw and equals(self.name, "plaintext"):
            return self.page.size
        if self.self_closed and self._is_meant_closed(tag, at):
            end_tag = b"</" + self.name.data[:self.name.size] + b">"
            self._replace(at, at, span_of(end_tag))
            self.nesting.close(tag)
            return at
        if is_raw:
            return self._raw_text(at)
        self.inert += self._is_inert()
        return at

    cdef Py_ssize_t _raw_text(self, Py_ssize_t at) except -1:
        """From the end of the start tag of an element that holds no others, past its end tag."""
        is_script, is_style = equals(self.name, "script"), equals(self.name, "style")
        cdef Py_ssize_t end = self._end_of_script(at) if is_script else self._next_tag(at, False)
        cdef bint is_parsed = not (is_script or is_style)
        if is_script and contains(self.attributes, "ld+json"):
            self.linked_data.append(self.source[at:end])
            is_parsed = self.inert or not self.lean
        elif is_script:
            is_parsed = contains(self.attributes, "math/")
            self.nesting.is_spaced &= not is_parsed
        elif is_style and not self.inert and _is_for_any_screen(self.attributes):
            self.sheets.append(self.view[at:end])
        if not is_parsed and self.lean and at < self.page.size:
            self._replace(self.attributes.data - self.page.data, at - 1, _NOTHING)
        if not is_parsed and end > at:
            self._replace(at, end, span_of(b";"))  # So the page still holds text.
        if end == self.page.size:
            return end
        return self._read_attributes(self._read_name(end + 2), False)

    cdef inline bint _is_inert(self) noexcept:
        return equals(self.name, "noscript") or equals(self.name, "template")

    cdef bint _is_meant_closed(self, tags.Tag tag, Py_ssize_t at) noexcept:
        """A browser that is served XHTML as HTML takes the rest of the page for its content."""
        if self.is_xml or contains(self.attributes, "hidden") or contains(self.attributes, "none"):
            return True
        return tag.traits & tags.SWALLOWS and not has_at(self.page, self._next_tag(at, True), "</")

    cdef inline Py_ssize_t _read_name(self, Py_ssize_t start) noexcept:
        cdef const unsigned char* data = self.page.data
        cdef Py_ssize_t at = start, size = self.page.size
        cdef uint64_t key = tags.empty_key()
        while at < size and not _ends_name(data[at]):
            key, at = tags.longer_key(key, data[at]), at + 1
        self.name, self.tag = Span(data + start, at - start), tags.tag_by(key)
        return at

    cdef Py_ssize_t _read_attributes(self, Py_ssize_t at, bint lean) except -1:
        """From the end of a tag's name past its `>`, by the rules of the standard's tokenizer."""
        cdef const unsigned char* data = self.page.data
        cdef Py_ssize_t size = self.page.size, first = at, count = 0, start, value, end
        cdef uint64_t key
        self.self_closed = False
        while at < size and data[at] != c">":
            self.self_closed = data[at] == c"/"
            start, at = at, at + 1
            if _ends_name(data[start]):
                continue
            count, key = count + 1, tags.longer_key(tags.empty_key(), data[start])
            while at < size and not _classes[data[at]] & ENDS_ATTRIBUTE:
                key, at = tags.longer_key(key, data[at]), at + 1
            value = end = at = self._skip_spaces(at)
            if at < size and data[at] == c"=":
                value = at = self._skip_spaces(at + 1)
                if at < size and data[at] in b"\"'":
                    value, end = at + 1, self._find(data[at], at + 1)
                    at = min(end + 1, size)
                else:
                    while at < size and not _is_space(data[at]) and data[at] != c">":
                        at += 1
                    end = at
            if not lean or at == size:
                continue
            if not tags.is_read(key, self.tag.kind, self.rich):
                # A `/` before it must not come to stand before the `>`.
                self._replace(start, at, span_of(b" ") if data[start - 1] == c"/" else _NOTHING)
            elif key == _HREF and not self.rich:
                self._shorten_address(value, end)
        _check_attributes(count)
        self.attributes, self.attribute_count = Span(data + first, at - first), count
        return min(at + 1, size)

    cdef int _shorten_address(self, Py_ssize_t start, Py_ssize_t end) except -1:
        """Of a link to another page, only the first letter tells the judge anything."""
        cdef const unsigned char* data = self.page.data + start
        if start < end and c"&" < data[0] < 128 and not memchr(data, c"#", end - start):
            self._replace(start + 1, end, _NOTHING)
        return 0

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
            escaped = html.escape(text).encode()
            self._replace(at, min(end + 1, self.page.size), span_of(escaped))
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
        """The position of the next `byte`, or the page's size if there is none."""
        if at >= self.page.size:
            return self.page.size
        found = <const unsigned char*> memchr(self.page.data + at, byte, self.page.size - at)
        return found - self.page.data if found else self.page.size

    cdef inline int _replace(self, Py_ssize_t start, Py_ssize_t end, Span by) except -1:
        cdef Py_ssize_t kept = start - self.copied
        self.out = <unsigned char*> grown(self.out, &self.room, self.size + kept + by.size, 1)
        memcpy(self.out + self.size, self.page.data + self.copied, kept)
        if by.size:
            memcpy(self.out + self.size + kept, by.data, by.size)
        self.size, self.copied = self.size + kept + by.size, end
        return 0
