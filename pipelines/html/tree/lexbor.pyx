"""The tree that selectolax has parsed, reached from C with no Python object for a node.

selectolax holds the lexbor library and exports its functions, which are looked up by name. A call
for each step through the tree would be slow, so lexbor.pxd reads a node's fields itself. Both are
checked here, when it is imported.
"""

from posix.dlfcn cimport RTLD_NOW, dlopen, dlsym

from purify.pipelines.html.tree cimport tags
from purify.pipelines.html.tree.memory cimport decoded, equals

import os

import selectolax.lexbor

cdef void* _library = dlopen(os.fsencode(selectolax.lexbor.__file__), RTLD_NOW)


cdef void* function(const char* name) except NULL:
    cdef void* found = dlsym(_library, name) if _library else NULL
    if found == NULL:
        raise ImportError(f"this build of selectolax does not export {name.decode()}")
    return found


ctypedef const unsigned char* (*Getter)(void*, size_t*) noexcept

cdef Getter _name = <Getter> function("lxb_dom_element_local_name")
cdef Getter _text = <Getter> function("lxb_dom_node_text_content")
cdef Getter _attribute_name = <Getter> function("lxb_dom_attr_local_name_noi")
cdef void (*_remove)(Node) noexcept
_remove = <void (*)(Node) noexcept> function("lxb_dom_node_remove_wo_events")
cdef void (*_append)(Node, Node) noexcept
_append = <void (*)(Node, Node) noexcept> function("lxb_dom_node_insert_child_wo_events")
cdef void (*_insert_after)(Node, Node) noexcept
_insert_after = <void (*)(Node, Node) noexcept> function("lxb_dom_node_insert_after_wo_events")

cdef Py_ssize_t HEAD_CHARS = 300
# More than any known tag has. An element's tag may be looked up once for each of its children.
cdef Py_ssize_t NAME_BYTES = 32


cdef Node node_of(node) except NULL:
    """It lives as long as the parser that `node` came from."""
    return <Node> <size_t> node.mem_id


cdef Span _get(Getter getter, void* thing) noexcept:
    cdef size_t size = 0
    cdef const unsigned char* data = getter(thing, &size)
    return Span(data, size) if data else Span(<const unsigned char*> b"", 0)


cdef _Known* _entry(void* named, _Known* otherwise) noexcept:
    cdef size_t name = (<NodeFields*> named).name
    return &_known[name] if name < STANDARD_NAMES else otherwise


cdef Tag _look_up_tag(Node element) noexcept:
    cdef _Known unknown
    cdef _Known* entry = _entry(element, &unknown)
    cdef Span name = name_of(element)
    entry.tag = tags.tag_of(Span(name.data, min(name.size, NAME_BYTES)))
    return entry.tag


cdef Span _look_up_name(Node element) noexcept:
    cdef _Known unknown
    cdef _Known* entry = _entry(element, &unknown)
    entry.tag_name = _get(_name, element)
    return entry.tag_name


cdef Span _look_up_attribute(Attribute attribute) noexcept:
    cdef _Known unknown
    cdef _Known* entry = _entry(attribute, &unknown)
    entry.attribute_name = _get(_attribute_name, attribute)
    return entry.attribute_name


cdef Span _text_within(Node element) noexcept:
    return _get(_text, element)


cdef bint _has_known_layout() except -1:
    tree = selectolax.lexbor.LexborHTMLParser(b"<br><p id=one class=two>three</p><hr>")
    p = tree.body.last_child.prev
    cdef Node node = node_of(p), text = node_of(p.first_child)
    cdef Attribute attribute = _answer("lxb_dom_element_first_attribute_noi", node)
    return (
        first_child(node) == text and parent_of(text) == node
        and previous_sibling(node) == node_of(p.prev) and next_sibling(node) == node_of(p.next)
        and type_of(node) == ELEMENT_NODE and type_of(text) == TEXT_NODE
        and <void*> (<NodeFields*> node).name == _answer("lxb_dom_node_tag_id_noi", node)
        and first_attribute(node) == attribute
        and next_attribute(attribute) == _answer("lxb_dom_element_next_attribute_noi", attribute)
        and (<AttributeFields*> attribute).owner == node
        and equals(attribute_value(attribute), "one") and equals(text_of(text), "three")
    )


cdef void* _answer(const char* name, void* thing) except? NULL:
    return (<void* (*)(void*) noexcept> function(name))(thing)


if not _has_known_layout():
    raise ImportError(f"Purify cannot read the trees of selectolax {selectolax.__version__}")


def move(node, parent):
    """Make `node` the last child of `parent`, or of nothing. selectolax itself would copy it."""
    _remove(node_of(node))
    if parent is not None:
        _append(node_of(parent), node_of(node))


def move_after(node, place):
    if node_of(node) != node_of(place):
        _remove(node_of(node))
        _insert_after(node_of(place), node_of(node))


def parent_id(size_t mem_id):
    return <size_t> parent_of(<Node> mem_id)


def return_freed_memory():
    """glibc would keep what a freed tree took, where Python's own objects cannot use it."""
    cdef int (*trim)(size_t) noexcept
    trim = <int (*)(size_t) noexcept> dlsym(_library, "malloc_trim")
    if trim:
        trim(0)


def is_block(node):
    cdef Node element = node_of(node)
    return type_of(element) == ELEMENT_NODE and tag_of(element).kind >= tags.BLOCK


def read_head(head):
    """The page's title and description, each after its tag, in the order in which they stand."""
    cdef Node node = first_child(node_of(head))
    cdef Span name
    found = []
    while node and len(found) < 2:
        if type_of(node) == ELEMENT_NODE and equals(name_of(node), "title"):
            found.append(("title", decoded(text_of(node))[:HEAD_CHARS]))
        elif type_of(node) == ELEMENT_NODE and equals(name_of(node), "meta"):
            name = attribute_of(node, "name")
            if equals(name, "description") and decoded(name).islower():
                found.append(("meta", decoded(attribute_of(node, "content"))[:HEAD_CHARS]))
        node = next_sibling(node)
    return found


def holds_text(root):
    """Whether there is any text at all, be it in a script, a comment or a template."""
    cdef Node top = parent_of(node_of(root)), node = top
    while node:
        if type_of(node) == ELEMENT_NODE:
            if equals(name_of(node), "template"):
                return True
        elif type_of(node) in (TEXT_NODE, COMMENT_NODE):
            text = text_of(node)
            if text.data[:text.size].strip():
                return True
        node = following(node, top, True)
    return False
