"""Tells white space that no line would show, which is a third of a page's nodes."""

cimport cython

from purify.pipelines.html.parser.builder cimport Nodes
from purify.pipelines.html.tree cimport lexbor, tags
from purify.pipelines.html.tree.lexbor cimport Node
from purify.pipelines.html.tree.memory cimport Span

from purify.pipelines.core import markup

cdef int SCRIPT = markup.SCRIPT
cdef enum:
    # How far back it looks.
    MOST_NODES = 16
    INDENT_BYTES = 80
    MOST_OPEN = 100


@cython.final
cdef class Spacing:
    def __cinit__(self, Builder builder):
        self.builder = builder

    cdef bint is_needless(self, size_t closing) noexcept:
        """Whether white space would now change nothing. `closing`: the end tag after it, or 0."""
        cdef Node parent = self.builder.current()
        if parent == NULL:
            return True
        if (self.may_keep and self._keeps_spaces()) or self.builder.reopens_next():
            return False
        cdef int traits = lexbor.tag_of(parent).traits
        if traits & tags.SURE_BLOCK and lexbor.number_of(parent) == closing:
            return True
        cdef Node last = lexbor.last_child(parent), node = last
        for _ in range(MOST_NODES):
            if node == NULL or lexbor.is_marked(node) or not _may_add_nothing(node):
                break
            node = lexbor.previous_sibling(node)
        if not (_ends_spaced(node) if node else traits & (tags.SURE_BLOCK | tags.SILENT)):
            return False
        if last != node:
            lexbor.mark(last)  # So that no search goes over these nodes again.
        return True

    cdef bint _keeps_spaces(self) noexcept:
        """Whether an open element does, or there are too many to ask."""
        cdef Nodes* open = self.builder.tree.open
        cdef size_t n
        if open.count > MOST_OPEN:
            return True
        for n in reversed(range(open.count)):
            if lexbor.tag_of(open.nodes[n]).traits & tags.KEEPS_SPACES:
                return True
        self.may_keep = False
        return False


cdef inline bint _may_add_nothing(Node node) noexcept:
    """A block ends the line, unless it is hidden. A script that has a type is a formula."""
    if lexbor.type_of(node) != lexbor.ELEMENT_NODE:
        return lexbor.type_of(node) == lexbor.COMMENT_NODE
    cdef tags.Tag tag = lexbor.tag_of(node)
    if tag.flag == SCRIPT:
        return lexbor.first_attribute(node) == NULL
    return tag.traits & (tags.SURE_BLOCK | tags.SILENT)


cdef inline bint _ends_spaced(Node node) noexcept:
    """After a mere space, a line feed may still matter to `white-space: pre`."""
    if lexbor.is_marked(node):
        return True
    if lexbor.type_of(node) != lexbor.TEXT_NODE:
        return lexbor.type_of(node) == lexbor.ELEMENT_NODE and lexbor.tag_of(node).kind == tags.BREAK
    cdef Span text = lexbor.text_of(node)
    cdef Py_ssize_t at
    for at in reversed(range(max(0, text.size - INDENT_BYTES), text.size)):
        if text.data[at] not in b" \t":
            return text.data[at] == c"\n"
    return False
