from purify.pipelines.html.tree.memory cimport Span, equals
from purify.pipelines.html.tree.tags cimport Tag

ctypedef void* Node
ctypedef void* Attribute

# The DOM standard's numbers for the types of nodes.
cdef enum:
    ELEMENT_NODE = 1
    TEXT_NODE = 3
    COMMENT_NODE = 8

cdef enum:
    _HTML = 2  # lexbor's number for the namespace.

# lexbor's own structures, as its headers have them.
cdef struct NodeFields:
    void* events
    size_t name, prefix, namespace
    void* document
    Node next, previous, parent, first_child, last_child
    void* user
    int type

cdef struct TextFields:
    NodeFields node
    Span text

cdef struct ElementFields:
    NodeFields node
    size_t[3] other_names
    Attribute first_attribute, last_attribute, id, classes
    void* styles[2]
    int[2] states

cdef struct AttributeFields:
    NodeFields node
    size_t[2] other_names
    Span* value
    Node owner
    Attribute next, previous

# lexbor gives the standard's names small numbers, and any other an address.
cdef enum:
    STANDARD_NAMES = 256

cdef struct _Known:
    Tag tag
    Span tag_name, attribute_name

cdef _Known[STANDARD_NAMES] _known
cdef Tag _look_up_tag(Node element) noexcept
cdef Span _look_up_name(Node element) noexcept
cdef Span _look_up_attribute(Attribute attribute) noexcept
cdef Span _text_within(Node element) noexcept

cdef void* function(const char* name) except NULL
cdef Node node_of(node) except NULL


cdef inline Node first_child(Node node) noexcept:
    return (<NodeFields*> node).first_child


cdef inline Node last_child(Node node) noexcept:
    return (<NodeFields*> node).last_child


cdef inline Node next_sibling(Node node) noexcept:
    return (<NodeFields*> node).next


cdef inline Node previous_sibling(Node node) noexcept:
    return (<NodeFields*> node).previous


cdef inline Node parent_of(Node node) noexcept:
    return (<NodeFields*> node).parent


cdef inline int type_of(Node node) noexcept:
    return (<NodeFields*> node).type


cdef inline size_t number_of(Node element) noexcept:
    """Stands for its tag's name, within one tree."""
    return (<NodeFields*> element).name


cdef inline bint is_foreign(Node element) noexcept:
    """Whether it is SVG or MathML."""
    return (<NodeFields*> element).namespace != _HTML


cdef inline void mark(Node node) noexcept:
    (<NodeFields*> node).user = node


cdef inline bint is_marked(Node node) noexcept:
    return (<NodeFields*> node).user != NULL


cdef inline Node following(Node node, Node root, bint descend) noexcept:
    """The next node under `root`, in the page's order."""
    cdef Node found = first_child(node) if descend else NULL
    while found == NULL and node != root:
        found = next_sibling(node)
        node = parent_of(node)
    return found


cdef inline Tag tag_of(Node element) noexcept:
    cdef size_t name = (<NodeFields*> element).name
    if name < STANDARD_NAMES and _known[name].tag.key:
        return _known[name].tag
    return _look_up_tag(element)


cdef inline Span name_of(Node element) noexcept:
    cdef size_t name = (<NodeFields*> element).name
    if name < STANDARD_NAMES and _known[name].tag_name.size:
        return _known[name].tag_name
    return _look_up_name(element)


cdef inline bint is_named(Node node, const char* name) noexcept:
    return node != NULL and type_of(node) == ELEMENT_NODE and equals(name_of(node), name)


cdef inline Span text_of(Node node) noexcept:
    """Of an element it is a copy, which is freed with the tree."""
    return (<TextFields*> node).text if type_of(node) == TEXT_NODE else _text_within(node)


cdef inline Attribute first_attribute(Node element) noexcept:
    return (<ElementFields*> element).first_attribute


cdef inline Attribute next_attribute(Attribute attribute) noexcept:
    return (<AttributeFields*> attribute).next


cdef inline Span attribute_name(Attribute attribute) noexcept:
    cdef size_t name = (<NodeFields*> attribute).name
    if name < STANDARD_NAMES and _known[name].attribute_name.size:
        return _known[name].attribute_name
    return _look_up_attribute(attribute)


cdef inline Span attribute_value(Attribute attribute) noexcept:
    cdef Span* value = (<AttributeFields*> attribute).value
    return value[0] if value and value.data else Span(<const unsigned char*> b"", 0)


cdef inline Span attribute_of(Node element, const char* name) noexcept:
    cdef Attribute attribute = first_attribute(element)
    while attribute:
        if equals(attribute_name(attribute), name):
            return attribute_value(attribute)
        attribute = next_attribute(attribute)
    return Span(NULL, 0)
