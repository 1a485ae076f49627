"""What can only be told of an element by looking inside it before it is read."""

cimport cython
from libc.string cimport memchr

from purify.pipelines.html.lines.attributes cimport UNSELECTABLE
from purify.pipelines.html.lines.writer cimport characters, stripped
from purify.pipelines.html.tree cimport lexbor, tags
from purify.pipelines.html.tree.memory cimport Span, contains, decoded, equals

import re

cdef enum:
    # A `noscript` this long is the page itself, as served to readers without scripts.
    FALLBACK_CHARS = 500
    BUTTON_CHARS = 24
    SHORT_CHARS = 60

_GUTTER = re.compile(
    r"gutter|line[-_]?n(?:o|r|um)|numbering|blob-num|-nums\b|ln-n|(?:^|\s)(?:ln|lnt|lnum)(?:\s|$)",
    re.I,
)
_ANCHOR_MARK = re.compile("[\\s\u200b\ufe0e\ufe0f]*[¶§#🔗⚓↩\u200b\ue000-\uf8ff][\\s\ufe0e\ufe0f]*")
_NUMERAL = re.compile(rb"\d{1,9}")
_COPY_TEXT = re.compile(
    r"\W*(?:copy(?: code| to clipboard| snippet| item path)?|copied"
    r"|(?:一键)?(?:复制|複製)(?:代码|代碼)?|コピー|복사|copier|copiar|копировать)\W*",
    re.I,
)


@cython.final
cdef class Lookahead:
    """Nested elements could each look through all the others, so a page has a fixed allowance."""

    def __cinit__(self, Py_ssize_t page_bytes):
        self.steps_left = 4 * page_bytes + 1000

    cdef bint is_fallback(self, Node noscript) noexcept:
        if equals(lexbor.name_of(lexbor.parent_of(noscript)), "noscript"):
            return True
        return self._length(noscript, FALLBACK_CHARS) > FALLBACK_CHARS

    cdef bint is_anchor_mark(self, Node link, Attributes* found) except -1:
        """Such as the `¶` of a heading, or the arrow that leads back from a note."""
        if not (found.href.size and memchr(found.href.data, c"#", found.href.size)):
            return False
        if not 0 < self._length(link, 3) <= 3:
            return False
        return _ANCHOR_MARK.fullmatch(self.short_text(link)) is not None

    cdef bint has_text(self, Node node) noexcept:
        return self._length(node, 0) > 0

    cdef str short_text(self, Node node):
        """The node's text if it is short, and otherwise an empty string."""
        if self._length(node, SHORT_CHARS) > SHORT_CHARS or self.steps_left <= 0:
            return ""
        return decoded(stripped(lexbor.text_of(node)))

    cdef bint _is_gutter(self, Node node, Kind kind, Attributes* found, bint in_code) except -1:
        numerals = self._numerals(node)
        if not numerals:
            return False
        is_named = _GUTTER.search(decoded(found.classes)) is not None
        if in_code and (is_named or found.style & UNSELECTABLE or equals(found.aria_hidden, "true")):
            return True
        first, count = numerals[0], len(numerals)
        counts = count > 1 and numerals == list(range(first, first + count))
        if in_code:
            return counts and kind == tags.LIST
        if is_named and counts:
            return True
        # Verse and laws number their lines too, and a program may print a count.
        if is_named or (counts and kind == tags.CELL and _is_first(node)):
            return self._holds_code(lexbor.parent_of(node))
        return False

    cdef bint _is_copy_button(self, Node node, Kind kind, bint in_code) except -1:
        if not 0 < self._length(node, BUTTON_CHARS) <= BUTTON_CHARS or self.steps_left <= 0:
            return False
        if in_code and kind == tags.BUTTON:
            return True
        cdef Span text = lexbor.text_of(node)
        self.steps_left -= text.size
        if not (contains(text, "copy") or contains(text, "copi") or characters(text) < text.size):
            return False
        return _COPY_TEXT.fullmatch(decoded(text)) is not None

    cdef list _numerals(self, Node root):
        """The numbers that it holds, if it holds nothing else."""
        cdef Node node = root
        cdef Span text
        cdef Py_ssize_t at
        found = None
        while (node := self._next(node, root)) != NULL:
            if lexbor.type_of(node) == lexbor.TEXT_NODE:
                text = stripped(lexbor.text_of(node))
                self.steps_left -= text.size
                for at in range(text.size):
                    if text.data[at] not in b"0123456789 \t\n.:|":
                        return None
                if text.size:
                    found = found or []
                    found += map(int, _NUMERAL.findall(text.data[:text.size]))
        return found if self.steps_left > 0 else None

    cdef Py_ssize_t _length(self, Node root, Py_ssize_t enough) noexcept:
        cdef Node node = root
        cdef Py_ssize_t count = 0
        cdef Span text
        while count <= enough and (node := self._next(node, root)) != NULL:
            if lexbor.type_of(node) == lexbor.TEXT_NODE:
                text = lexbor.text_of(node)
                self.steps_left -= text.size
                count += characters(stripped(text))
        return count

    cdef bint _holds_code(self, Node root) noexcept:
        cdef Node node = root
        while (node := self._next(node, root)) != NULL:
            if lexbor.type_of(node) == lexbor.ELEMENT_NODE and (
                lexbor.tag_of(node).traits & tags.LITERAL
                or contains(lexbor.attribute_of(node, "class"), "code")
            ):
                return True
        return False

    cdef Node _next(self, Node node, Node root) noexcept:
        self.steps_left -= 1
        return lexbor.following(node, root, True) if self.steps_left > 0 else NULL


cdef Py_ssize_t prose_bytes(Node root) noexcept:
    """How much text it holds outside links and controls."""
    cdef Node node = lexbor.following(root, root, True)
    cdef Py_ssize_t size = 0
    while node:
        descend = False
        if lexbor.type_of(node) == lexbor.TEXT_NODE:
            size += stripped(lexbor.text_of(node)).size
        elif lexbor.type_of(node) == lexbor.ELEMENT_NODE:
            descend = lexbor.tag_of(node).kind not in (
                tags.UNSEEN, tags.LINK, tags.BUTTON
            )
        node = lexbor.following(node, root, descend)
    return size


cdef Node unspoken_beside(Node node) noexcept:
    """The element next to it that screen readers skip, if any."""
    cdef Node other
    cdef bint ahead
    for ahead in (True, False):
        other = node
        for _ in range(2):
            other = lexbor.next_sibling(other) if ahead else lexbor.previous_sibling(other)
            if other == NULL:
                break
            if lexbor.type_of(other) == lexbor.ELEMENT_NODE:
                if equals(lexbor.attribute_of(other, "aria-hidden"), "true"):
                    return other
                break
    return NULL


cdef bint _is_first(Node node) noexcept:
    while (node := lexbor.previous_sibling(node)) != NULL:
        if lexbor.type_of(node) == lexbor.ELEMENT_NODE:
            return False
    return True
