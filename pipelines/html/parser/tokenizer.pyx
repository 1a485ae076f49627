# cython: boundscheck=False, wraparound=False
"""Cuts a page into the tokens that its tree is built from.

It closes what XHTML closes with `/>`, and leaves out the text of scripts and style sheets, which is
half of a modern page.

Unless a user's selector is to search it, the tree is lean, which halves the work again. It lacks
the attributes that nothing reads, comments, and white space that no line would show.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint64_t
from libc.string cimport memchr

from purify.pipelines.html.parser cimport ends
from purify.pipelines.html.parser.builder cimport Attribute, Builder
from purify.pipelines.html.parser.ends cimport ENDS_ATTRIBUTE, ENDS_NAME, SPACE, find, skip_spaces
from purify.pipelines.html.parser.shortcuts cimport Shortcuts
from purify.pipelines.html.parser.spacing cimport Spacing
from purify.pipelines.html.tree cimport lexbor, tags
from purify.pipelines.html.tree.lexbor cimport Node
from purify.pipelines.html.tree.memory cimport Span, contains, equals, grown, has_at, span_of

import html
import re

from selectolax.lexbor import LexborHTMLParser

cdef enum:
    MAX_ATTRIBUTES = 10_000
    NAME_SLOTS = 256
    HEAD_BYTES = 4000  # How far in a page may name its namespace.

_XML = re.compile(rb"\s*<\?xml")
_PROBE = b"<title>a</title><p id=b>c&amp;d<br><a class=e x-y>f</a><svg><g/></svg><!--g--></p>h"
cdef uint64_t _HREF = tags.key_of(span_of(b"href"))
cdef Span _NOTHING = span_of(b""), _SOMETHING = span_of(b";")
# The bytes that a parser does not take as they are.
cdef const unsigned char* _CODED = b"\0&\r"

cdef struct TagName:
    tags.Tag tag
    size_t number

cdef struct AttributeName:
    uint64_t key
    int kinds
    const void* name


def parse(bytes page, bint lean, bint rich):
    """The tree, the sheets that hold on any screen, and the scripts of JSON-LD.

    With `rich`, a lean tree keeps what Markdown and metadata need.
    Raises `ValueError`, with the limit, for a page that is past one.
    """
    cdef _Scan scan = _Scan(page, lean, rich)
    return scan.run(), scan.sheets, scan.linked_data


cdef inline int _check_attributes(Py_ssize_t count) except -1:
    if count > MAX_ATTRIBUTES:
        raise ValueError(f"an element has more than {<int> MAX_ATTRIBUTES:,} attributes")
    return 0


cdef inline bint _is_letter(unsigned char byte) noexcept:
    return c"a" <= byte | 32 <= c"z"


cdef inline size_t _slot(uint64_t key) noexcept:
    return (key * 0x9E3779B97F4A7C15ULL >> 40) % NAME_SLOTS


cdef bint _is_for_any_screen(Span attributes) noexcept:
    return not (contains(attributes, "print") or contains(attributes, "width"))


@cython.final
cdef class _Scan:
    cdef bytes source
    cdef object view
    cdef Span page
    cdef Builder builder
    cdef Shortcuts shortcuts
    cdef Spacing spacing
    cdef bint is_xml, lean, rich, has_comment, has_null
    cdef list sheets, linked_data
    cdef int inert  # How many `noscript` and `template` are open.
    cdef Py_ssize_t root_attributes, dashes
    # The next of each coded byte, and of any, so that no stretch is searched twice.
    cdef Py_ssize_t[3] coded
    cdef Py_ssize_t any_coded
    # The names that were met last.
    cdef TagName[NAME_SLOTS] tag_names
    cdef AttributeName[NAME_SLOTS] attribute_names
    # Of the tag that was read last.
    cdef TagName* known
    cdef Span name, attributes
    cdef Attribute* kept
    cdef Py_ssize_t attribute_count, kept_count, kept_room
    cdef bint self_closed, is_coded, is_cut_off

    def __cinit__(self, bytes source, bint lean, bint rich):
        self.source, self.view, self.page = source, memoryview(source), span_of(source)
        self.builder, self.lean, self.rich = Builder(len(source)), lean, rich
        self.shortcuts, self.spacing = Shortcuts(self.builder), Spacing(self.builder)
        self.is_xml = _XML.match(source) is not None
        self.sheets, self.linked_data = [], []
        self.any_coded = self.coded[1] = self.coded[2] = -1
        self.coded[0] = find(self.page, 0, 0)
        self.has_null = self.coded[0] < self.page.size

    def __dealloc__(self):
        PyMem_Free(self.kept)

    cdef object run(self):
        cdef Span page = self.page
        cdef const unsigned char* data = page.data
        cdef Py_ssize_t at = 0, words, start, name_end, last = page.size - 2
        cdef bint is_end, has_text
        while True:
            start = words = skip_spaces(page, at)
            if start < last and data[start] != c"<":
                start = find(page, c"<", start)
            while start < last and not (_is_letter(data[start + 1]) or data[start + 1] in b"/!?"):
                start = find(page, c"<", start + 1)
            if start >= last:
                break
            is_end = data[start + 1] == c"/" and _is_letter(data[start + 2])
            name_end = self._read_name(start + 2) if is_end else start
            has_text = at < start and not (
                self.lean and words == start
                and self.spacing.is_needless(self.known.number if is_end else 0)
            )
            if has_text and self._is_coded(at, start):
                self.builder.tokenize_text(self._between(at, start))
            elif has_text and not self.shortcuts.text(self._between(at, start)):
                self.builder.text(self._between(at, start))
            if is_end:
                at = self._end_tag(start, name_end)
            elif _is_letter(data[start + 1]):
                at = self._start_tag(start)
            else:
                at = self._other_markup(start, has_text)
        if at < page.size:
            self.builder.tokenize(self._between(at, page.size))
        return self.builder.finish()

    cdef inline Py_ssize_t _end_tag(self, Py_ssize_t start, Py_ssize_t at) except -1:
        if at < self.page.size and self.page.data[at] == c">":
            at, self.is_cut_off = at + 1, False
        else:
            at = self._read_attributes(at, True, False)
        if self.is_coded:
            self.builder.tokenize(self._between(start, at))
        elif not (self.is_cut_off or self.shortcuts.end(self.known.number, self.known.tag.traits)):
            self.builder.end(self.known.number)
        if self.inert and self.known.tag.traits & tags.INERT:
            self.inert -= 1
        return at

    cdef Py_ssize_t _other_markup(self, Py_ssize_t at, bint after_text) except -1:
        cdef Py_ssize_t end
        cdef Node parent = self.builder.current()
        cdef bint has_words, in_foreign = parent != NULL and lexbor.is_foreign(parent)
        if has_at(self.page, at, "<!--"):
            end = ends.end_of_comment(self.page, at + 4)
            if self.lean and end < self.page.size:
                # Text that has strayed into a table is not in the tree until a token follows it.
                if after_text or not (self.has_comment and self.spacing.is_needless(0)):
                    has_words = skip_spaces(self.page, at + 4) < end - 3
                    self.builder.comment(_SOMETHING if has_words else _NOTHING)
                    self.has_comment |= has_words
                return end + 1
        elif self.source.startswith(b"<![CDATA[", at) and (in_foreign or self._is_xhtml()):
            end = ends.find_ending(self.page, at + 9, c"]")
            if text := self.source[at + 9 : end - 2 if end < self.page.size else end]:
                escaped = html.escape(text.decode(errors="replace")).encode()
                self.builder.tokenize_text(span_of(escaped))
            return end + 1
        elif has_at(self.page, at, "</>"):
            return at + 3
        else:
            end = find(self.page, c">", at)
        self.builder.tokenize(self._between(at, min(end + 1, self.page.size)))
        return end + 1

    cdef bint _is_xhtml(self) except -1:
        """Only there is a CDATA section text. HTML would drop it, or its start, as a comment."""
        return self.is_xml or self.source.find(b"//www.w3.org/1999/xhtml", 0, HEAD_BYTES) >= 0

    cdef Py_ssize_t _start_tag(self, Py_ssize_t start) except -1:
        cdef Py_ssize_t at = self._read_name(start + 1)
        cdef tags.Tag* tag = &self.known.tag
        # The parser compares those of unclosed formatting tags, to tell which it must reopen.
        is_compared = tag.traits & tags.FORMATTING and tag.kind != tags.LINK
        at = self._read_attributes(at, self.lean and not is_compared, True)
        if self.is_cut_off:
            return at
        if tag.traits & tags.ROOT:
            self.root_attributes += self.attribute_count
            _check_attributes(self.root_attributes)
        cdef bint is_unread = tag.traits & tags.CODE and not self._is_read_code()
        if is_unread and self.lean:
            self.kept_count = self.is_coded = 0
            # With no text to parse, a script is an element like any other.
            if equals(self.name, "script") and not self.self_closed:
                if self.shortcuts.start(self.known.number, tags.ORDINARY, NULL, 0):
                    return self._raw_text(at, True)
        cdef Node before = self.builder.current()
        if self.is_coded:
            self.builder.tokenize(self._between(start, at))
        elif not self.shortcuts.start(self.known.number, tag.traits, self.kept, self.kept_count):
            self.builder.start(self.known.number, self.kept, self.kept_count, self.self_closed)
        self.spacing.may_keep |= tag.traits & tags.KEEPS_SPACES
        if self.self_closed and self._is_left_open(before) and self._is_meant_closed(at):
            self.builder.leave_raw_text()
            self.builder.end(self.known.number)
        elif self.builder.awaits_raw_text():
            return self._raw_text(at, is_unread)
        elif tag.traits & tags.INERT:
            self.inert += 1
        elif self.lean and equals(self.name, "option"):
            return self._skip_options(at)
        return at

    cdef Py_ssize_t _skip_options(self, Py_ssize_t at) except -1:
        """One option stands for all that follow it in a `select`, since no line shows them."""
        cdef Node option = self.builder.current()
        cdef Py_ssize_t start, first = at
        if not (option and lexbor.is_named(lexbor.parent_of(option), "select")):
            return at
        while True:
            start = find(self.page, c"<", at) + 1
            start += has_at(self.page, start, "/")
            if not ends.is_named(self.page, start, self.name):
                break
            at = self._read_attributes(start + self.name.size, True, False)
        if first < at:
            self.builder.text(_SOMETHING)
        return at

    cdef bint _is_read_code(self) noexcept:
        """Whether the text of this script or style sheet must be in the tree."""
        if not equals(self.name, "script"):
            return False
        if contains(self.attributes, "ld+json"):
            return self.inert or not self.lean
        return contains(self.attributes, "math/")

    cdef Py_ssize_t _raw_text(self, Py_ssize_t start, bint is_unread) except -1:
        """From the end of the start tag of an element that holds no others, past its end tag."""
        cdef Py_ssize_t at, end = self.page.size
        if equals(self.name, "script"):
            end = ends.end_of_script(self.page, start, &self.dashes)
            if contains(self.attributes, "ld+json"):
                self.linked_data.append(self.source[start:end])
        elif not equals(self.name, "plaintext"):
            end = ends.next_tag(self.page, start, self.name, False)
            if is_unread and not self.inert and _is_for_any_screen(self.attributes):
                self.sheets.append(self.view[start:end])
        at = self._read_attributes(min(end + 2 + self.name.size, self.page.size), True, False)
        if is_unread:
            self.builder.leave_raw_text()
            if start < end and not self.shortcuts.text(_SOMETHING):  # So the page still holds text.
                self.builder.text(_SOMETHING)
            if not self.shortcuts.end(self.known.number, tags.ORDINARY):
                self.builder.end(self.known.number)
        else:
            self.builder.tokenize(self._between(start, at))
        return at

    cdef bint _is_left_open(self, Node before) noexcept:
        cdef Node now = self.builder.current()
        return now != NULL and now != before and lexbor.number_of(now) == self.known.number

    cdef bint _is_meant_closed(self, Py_ssize_t at) noexcept:
        """A browser that is served XHTML as HTML takes the rest of the page for its content."""
        if self.known.tag.traits & tags.ROOT or equals(self.name, "plaintext"):
            return False
        if self.is_xml or contains(self.attributes, "hidden") or contains(self.attributes, "none"):
            return True
        if not self.known.tag.traits & tags.SWALLOWS:
            return False
        return not has_at(self.page, ends.next_tag(self.page, at, self.name, True), "</")

    cdef inline Py_ssize_t _read_name(self, Py_ssize_t start) except -1:
        cdef const unsigned char* data = self.page.data
        cdef const unsigned char* classes = ends.classes
        cdef Py_ssize_t at = start, size = self.page.size
        cdef uint64_t key = tags.empty_key()
        while at < size and not classes[data[at]] & ENDS_NAME:
            key, at = tags.longer_key(key, data[at]), at + 1
        self.name, self.known = Span(data + start, at - start), &self.tag_names[_slot(key)]
        if self.known.tag.key != key:
            self.known.number = self.builder.tag_named(self.name)
            self.known.tag = tags.tag_of(self.name)
        self.is_coded = self.has_null and memchr(data + start, 0, at - start) != NULL
        return at

    cdef Py_ssize_t _read_attributes(self, Py_ssize_t at, bint lean, bint keeps) except -1:
        """From the end of a tag's name past its `>`, by the rules of the standard's tokenizer."""
        cdef Span page = self.page
        cdef const unsigned char* data = page.data
        cdef const unsigned char* classes = ends.classes
        cdef Py_ssize_t size = page.size, first = at, count = 0, start, name_end, value, end
        cdef uint64_t key
        self.self_closed, self.kept_count = False, 0
        while at < size and data[at] != c">":
            self.self_closed = data[at] == c"/"
            start, at = at, at + 1
            if classes[data[start]] & ENDS_NAME:
                continue
            count, key = count + 1, tags.longer_key(tags.empty_key(), data[start])
            _check_attributes(count)
            while at < size and not classes[data[at]] & ENDS_ATTRIBUTE:
                key, at = tags.longer_key(key, data[at]), at + 1
            name_end, at = at, skip_spaces(page, at)
            value = end = -1
            if at < size and data[at] == c"=":
                at = skip_spaces(page, at + 1)
                if at < size and data[at] in b"\"'":
                    value, end = at + 1, find(page, data[at], at + 1)
                    at = min(end + 1, size)
                elif at < size and data[at] != c">":
                    value = at
                    while at < size and not classes[data[at]] & SPACE and data[at] != c">":
                        at += 1
                    end = at
            if keeps:
                self._keep(key, start, name_end, value, end, lean)
        self.attributes, self.attribute_count = Span(data + first, at - first), count
        self.is_cut_off = at == size
        return min(at + 1, size)

    cdef inline int _keep(
        self, uint64_t key, Py_ssize_t start, Py_ssize_t name_end, Py_ssize_t value, Py_ssize_t end,
        bint lean,
    ) except -1:
        """`value` and `end` are -1 for an attribute that has no value."""
        cdef AttributeName* known = &self.attribute_names[_slot(key)]
        if known.key != key:
            known[0] = AttributeName(key, tags.kinds_that_read(key, self.rich), NULL)
        if lean and not known.kinds >> self.known.tag.kind & 1:
            return 0
        if known.name == NULL:
            known.name = self.builder.attribute_named(self._between(start, name_end))
        cdef const unsigned char* data = self.page.data
        if lean and key == _HREF and not self.rich and value < end and c"&" < data[value] < 128:
            # Of a link to another page, only the first letter tells the judge anything.
            if not memchr(data + value, c"#", end - value):
                end = value + 1
        self.is_coded |= self._is_coded(start, max(name_end, end))
        self.kept = <Attribute*> grown(self.kept, &self.kept_room, self.kept_count, sizeof(Attribute))
        cdef Attribute* kept = &self.kept[self.kept_count]
        kept.name, kept.value.size = known.name, end - value
        kept.value.data = data + value if value >= 0 else NULL
        self.kept_count += 1
        return 0

    cdef inline bint _is_coded(self, Py_ssize_t start, Py_ssize_t end) noexcept:
        """It must be asked about the page's parts in their order."""
        cdef int n
        if self.any_coded < start:
            for n in range(3):
                if self.coded[n] < start:
                    self.coded[n] = find(self.page, _CODED[n], start)
            self.any_coded = min(self.coded[0], self.coded[1], self.coded[2])
        return self.any_coded < end

    cdef inline Span _between(self, Py_ssize_t start, Py_ssize_t end) noexcept:
        return Span(self.page.data + start, end - start)


if parse(_PROBE, False, True)[0].html != LexborHTMLParser(_PROBE).html:
    raise ImportError("Purify cannot build trees with this version of selectolax")
