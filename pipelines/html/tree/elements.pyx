"""Searches a page's tree. selectolax parses a selector at each search, tries its alternatives one by
one on each element, and cannot stop early, which together took longer than parsing the page."""

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from purify.pipelines.html.tree cimport lexbor, tags
from purify.pipelines.html.tree.lexbor cimport Attribute, Node
from purify.pipelines.html.tree.memory cimport Span, decoded, equals, has_at, span_of

import re

cdef enum:
    MOST_RULES = 8
    MOST_CHARS = 8000
cdef object _RULE = re.compile(rb"(\w*)(?:\[([\w-]+)(?:([~*])=([\w/]{4,}))?\])?")


cdef struct Rule:
    uint64_t tag  # 0 for any.
    Span attribute, word  # Either may be empty.
    bint is_whole


@cython.final
cdef class Selector:
    """Alternatives such as `h1`, `time[pubdate]`, `a[rel~=author]` and `[class*=date]`, as in CSS.

    Case is ignored, and a value has at least four characters.
    """

    cdef Rule[MOST_RULES] rules
    cdef int count
    cdef list parts  # What the rules point into.

    def __init__(self, str alternatives):
        self.parts = [
            _RULE.fullmatch(one).groups(b"") for one in alternatives.lower().encode().split(b", ")
        ]
        if len(self.parts) > MOST_RULES:
            raise ValueError(f"too many alternatives: {alternatives}")
        for tag, attribute, how, word in self.parts:
            key = tags.key_of(span_of(tag)) if tag else 0
            self.rules[self.count] = Rule(key, span_of(attribute), span_of(word), how == b"~")
            self.count += 1

    cdef Node next_match(self, Node node, Node root) noexcept:
        while node and not (lexbor.type_of(node) == lexbor.ELEMENT_NODE and self._matches(node)):
            node = lexbor.following(node, root, True)
        return node

    cdef bint _matches(self, Node node) noexcept:
        cdef uint64_t tag = lexbor.tag_of(node).key
        cdef int n, wanted = 0  # A bit for each rule that the attributes decide.
        for n in range(self.count):
            if self.rules[n].tag == 0 or self.rules[n].tag == tag:
                if not self.rules[n].attribute.size:
                    return True
                wanted |= 1 << n
        cdef Attribute attribute = lexbor.first_attribute(node) if wanted else NULL
        while attribute:
            name = lexbor.attribute_name(attribute)
            for n in range(self.count):
                rule = &self.rules[n]
                if (
                    wanted >> n & 1 and rule.attribute.size == name.size
                    and memcmp(rule.attribute.data, name.data, name.size) == 0
                    and (not rule.word.size or _holds(lexbor.attribute_value(attribute), rule))
                ):
                    return True
            attribute = lexbor.next_attribute(attribute)
        return False


cdef inline bint _holds(Span value, Rule* rule) noexcept:
    cdef Py_ssize_t at, size = rule.word.size
    cdef uint32_t start = _four_letters(rule.word.data)
    for at in range(value.size - size + 1):
        if _four_letters(value.data + at) == start and has_at(value, at, <char*> rule.word.data):
            if not rule.is_whole or (_is_gap(value, at - 1) and _is_gap(value, at + size)):
                return True
    return False


cdef inline uint32_t _four_letters(const unsigned char* data) noexcept:
    """In lower case, to be compared at once."""
    cdef uint32_t letters
    memcpy(&letters, data, 4)
    return letters | 0x20202020


cdef inline bint _is_gap(Span value, Py_ssize_t at) noexcept:
    return not 0 <= at < value.size or value.data[at] <= c" "


@cython.final
cdef class Element:
    cdef Node node
    cdef object tree  # Keeps the node alive.

    @property
    def tag(self):
        return decoded(lexbor.name_of(self.node))

    @property
    def mem_id(self):
        return <size_t> self.node

    @property
    def parent(self):
        cdef Node parent = lexbor.parent_of(self.node)
        if parent and lexbor.type_of(parent) == lexbor.ELEMENT_NODE:
            return _element(parent, self.tree)

    def get(self, str name):
        """An attribute, or "" if there is none."""
        return decoded(lexbor.attribute_of(self.node, name.encode()))

    def text(self, str separator=""):
        """The start of it, if it is long."""
        cdef Node node = self.node
        cdef Py_ssize_t size = 0
        cdef list texts = []
        while size < MOST_CHARS and (node := lexbor.following(node, self.node, True)) != NULL:
            if lexbor.type_of(node) == lexbor.TEXT_NODE:
                text = lexbor.text_of(node)
                texts.append(decoded(Span(text.data, min(text.size, 4 * MOST_CHARS))))
                size += len(texts[-1])
        return separator.join(texts)[:MOST_CHARS]

    def find(self, Selector selector not None):
        """This element and those inside it that match, in the page's order."""
        cdef Node node = self.node
        while (node := selector.next_match(node, self.node)) != NULL:
            yield _element(node, self.tree)
            node = lexbor.following(node, self.node, True)

    def has(self, Selector selector not None):
        return selector.next_match(self.node, self.node) != NULL


cdef Element _element(Node node, tree):
    cdef Element element = Element.__new__(Element)
    element.node, element.tree = node, tree
    return element


def element_of(node):
    """From one of selectolax's."""
    return _element(lexbor.node_of(node), node)


def sorted_out(elements):
    """The contents of the meta tags by each of their names, and the other elements."""
    cdef Element element
    cdef Attribute attribute
    cdef dict contents = {}
    cdef list others = []
    for element in elements:
        if not equals(lexbor.name_of(element.node), "meta"):
            others.append(element)
            continue
        content, names = decoded(lexbor.attribute_of(element.node, "content")), []
        attribute = lexbor.first_attribute(element.node)
        while attribute:
            if _is_naming(lexbor.attribute_name(attribute)):
                name = decoded(lexbor.attribute_value(attribute))
                if name and name not in names:
                    names.append(name)
                    contents.setdefault(name.strip().lower(), []).append(content)
            attribute = lexbor.next_attribute(attribute)
    return contents, others


cdef bint _is_naming(Span name) noexcept:
    return (
        equals(name, "name") or equals(name, "property")
        or equals(name, "itemprop") or equals(name, "http-equiv")
    )
