from purify.pipelines.html.tree.memory cimport Span
from purify.pipelines.html.tree.tags cimport Tag

ctypedef void* Node
ctypedef void* Attribute
ctypedef const unsigned char* (*Getter)(void*, size_t*) noexcept

# The DOM standard's numbers for the types of nodes.
cdef enum:
    ELEMENT_NODE = 1
    TEXT_NODE = 3
    COMMENT_NODE = 8

cdef Node (*first_child)(Node) noexcept
cdef Node (*next_sibling)(Node) noexcept
cdef Node (*previous_sibling)(Node) noexcept
cdef Node (*parent_of)(Node) noexcept
cdef int (*type_of)(Node) noexcept
cdef Attribute (*first_attribute)(Node) noexcept
cdef Attribute (*next_attribute)(Attribute) noexcept

cdef Getter _name, _text, _attribute_name, _attribute_value

cdef Node node_of(node) except NULL
cdef Tag tag_of(Node element) noexcept
cdef Span attribute_of(Node element, const char* name) noexcept
cdef Node following(Node node, Node root, bint descend) noexcept


cdef inline Span _get(Getter getter, void* thing) noexcept:
    cdef size_t size = 0
    cdef const unsigned char* data = getter(thing, &size)
    return Span(data, size) if data else Span(<const unsigned char*> b"", 0)


cdef inline Span name_of(Node element) noexcept:
    return _get(_name, element)


cdef inline Span text_of(Node node) noexcept:
    """A copy, which is freed with the tree."""
    return _get(_text, node)


cdef inline Span attribute_name(Attribute attribute) noexcept:
    return _get(_attribute_name, attribute)


cdef inline Span attribute_value(Attribute attribute) noexcept:
    return _get(_attribute_value, attribute)
