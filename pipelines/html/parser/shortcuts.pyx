"""Does the parser's work for the tokens that only open an element, close it, or add text to it.

Those are four in five, and lexbor takes three times as long to find that no other rule applies.
Each method returns False, having changed nothing, if any other might.
"""

cimport cython
from libc.string cimport memcpy

from purify.pipelines.html.parser.builder cimport TEXT_TOKEN, Nodes
from purify.pipelines.html.tree cimport lexbor, tags
from purify.pipelines.html.tree.lexbor cimport AttributeFields, ElementFields, TextFields, function
from purify.pipelines.html.tree.memory cimport span_of

cdef enum:
    # Past these, the builder takes over, and counts its steps.
    MOST_OPEN = 100
    MOST_ATTRIBUTES = 8
    BLOCK_BYTES = 4000
    ATTRIBUTE_NODE = 2
    SIMPLE = tags.ORDINARY | tags.CLOSES_P | tags.FORMATTING

cdef struct _AttributeName:
    size_t[5] hash_entry
    size_t number

cdef void* _IN_BODY = function("lxb_html_tree_insertion_mode_in_body")
cdef void* _IN_CELL = function("lxb_html_tree_insertion_mode_in_cell")


@cython.final
cdef class Shortcuts:
    def __cinit__(self, Builder builder):
        self.builder, self.tree = builder, builder.tree
        self.p, self.td, self.ul, self.ol, self.nobr, self.template = [
            builder.tag_named(span_of(name)) for name in b"p td ul ol nobr template".split()
        ]
        self.id_name = builder.attribute_named(span_of(b"id"))
        self.class_name = builder.attribute_named(span_of(b"class"))

    cdef bint start(self, size_t tag, int traits, Attribute* attributes, Py_ssize_t count) except -1:
        cdef NodeFields* parent = self._parent()
        if not (parent != NULL and traits & SIMPLE and count <= MOST_ATTRIBUTES):
            return False
        if traits & tags.CLOSES_P:
            if traits & tags.CLOSES_ITEM and parent.name != self.ul and parent.name != self.ol:
                return False
            if self._is_in_paragraph():
                return False
        elif self.builder.reopens_next() or (traits & tags.FORMATTING and self._may_clash(tag)):
            return False
        cdef NodeFields* element = <NodeFields*> self._take(sizeof(ElementFields))
        _append(parent, element, lexbor.ELEMENT_NODE, tag)
        cdef Py_ssize_t n
        for n in range(count):
            self._add_attribute(element, &attributes[n])
        if not traits & tags.VOID:
            _push(self.tree.open, element)
        if traits & tags.FORMATTING:
            _push(self.tree.formatting, element)
        return True

    cdef bint end(self, size_t tag, int traits) noexcept:
        cdef NodeFields* element = self._parent()
        if not (element != NULL and element.name == tag and traits & SIMPLE):
            return False
        if traits & tags.FORMATTING:
            if self.builder.last_formatting() != element:
                return False
            self.tree.formatting.count -= 1
        self.tree.open.count -= 1
        return True

    cdef bint text(self, Span text) except -1:
        cdef NodeFields* parent = self._parent()
        if not parent or self.builder.reopens_next():
            return False
        if parent.last_child and lexbor.type_of(parent.last_child) == lexbor.TEXT_NODE:
            return False
        cdef TextFields* node = <TextFields*> self._take(sizeof(TextFields))
        node.text.data, node.text.size = self.builder.copy_of(text), text.size
        _append(parent, &node.node, lexbor.TEXT_NODE, TEXT_TOKEN)
        return True

    cdef inline NodeFields* _parent(self) noexcept:
        """The element that a node would go into, if the usual rules of a body hold.

        Until a frameset can no longer replace the body, lexbor may free nodes one by one.
        """
        cdef Nodes* open = self.tree.open
        if (self.tree.mode != _IN_BODY and self.tree.mode != _IN_CELL) or self.tree.allows_frameset:
            return NULL
        if open.count >= min(open.room, <size_t> MOST_OPEN):
            return NULL
        cdef NodeFields* parent = <NodeFields*> open.nodes[open.count - 1]
        return NULL if lexbor.is_foreign(parent) or parent.name == self.template else parent

    cdef inline bint _is_in_paragraph(self) noexcept:
        cdef size_t n, tag
        for n in reversed(range(self.tree.open.count)):
            tag = lexbor.number_of(self.tree.open.nodes[n])
            if tag == self.p or tag == self.td:
                return tag == self.p
        return False

    cdef inline bint _may_clash(self, size_t tag) noexcept:
        """Whether this formatting tag may end an earlier one of its name."""
        cdef Nodes* formatting = self.tree.formatting
        cdef size_t n
        if tag == self.nobr or formatting.count >= min(formatting.room, <size_t> MOST_OPEN):
            return True
        for n in reversed(range(formatting.count)):
            if formatting.nodes[n] == self.builder.marker:
                break
            if lexbor.number_of(formatting.nodes[n]) == tag:
                return True
        return False

    cdef inline void* _take(self, size_t size) except NULL:
        size += -size % sizeof(void*)
        if size > self.left:
            self.left = max(size, <size_t> BLOCK_BYTES)
            self.block = <unsigned char*> self.builder.zeros(self.left)
        self.block, self.left = self.block + size, self.left - size
        return self.block - size

    cdef inline int _add_attribute(self, Node to, Attribute* given) except -1:
        cdef ElementFields* element = <ElementFields*> to
        cdef size_t name = (<const _AttributeName*> given.name).number
        cdef AttributeFields* made = <AttributeFields*> element.first_attribute
        while made:
            if made.node.name == name:  # The first of a name holds.
                return 0
            made = <AttributeFields*> made.next
        made = <AttributeFields*> self._take(
            sizeof(AttributeFields) + sizeof(Span) + given.value.size + 1
        )
        _describe(&made.node, &element.node, ATTRIBUTE_NODE, name)
        if given.value.data:
            made.value = <Span*> (made + 1)
            memcpy(made.value + 1, given.value.data, given.value.size)
            made.value.data, made.value.size = <unsigned char*> (made.value + 1), given.value.size
        made.owner, made.previous = element, element.last_attribute
        if made.previous:
            (<AttributeFields*> made.previous).next = made
        else:
            element.first_attribute = made
        element.last_attribute = made
        if given.name == self.id_name:
            element.id = made
        elif given.name == self.class_name:
            element.classes = made
        return 0


cdef inline void _describe(NodeFields* node, NodeFields* parent, int type, size_t name) noexcept:
    node.document, node.namespace = parent.document, parent.namespace
    node.type, node.name = type, name


cdef inline void _append(NodeFields* parent, NodeFields* node, int type, size_t name) noexcept:
    _describe(node, parent, type, name)
    node.parent, node.previous = parent, parent.last_child
    if node.previous:
        (<NodeFields*> node.previous).next = node
    else:
        parent.first_child = node
    parent.last_child = node


cdef inline void _push(Nodes* stack, Node node) noexcept:
    stack.nodes[stack.count] = node
    stack.count += 1
