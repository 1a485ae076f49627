"""The tree that selectolax has parsed, reached from C with no Python object for a node.

selectolax holds the lexbor library and exports its functions. They are looked up by name, and no
structure's layout is known here, so an upgrade either works or fails at import with the name.
"""

from posix.dlfcn cimport RTLD_NOW, dlopen, dlsym

from purify.pipelines.html.tree cimport tags
from purify.pipelines.html.tree.memory cimport decoded, equals

import os

import selectolax.lexbor

cdef void* _library = dlopen(os.fsencode(selectolax.lexbor.__file__), RTLD_NOW)


cdef void* _function(const char* name) except NULL:
    cdef void* found = dlsym(_library, name) if _library else NULL
    if found == NULL:
        raise ImportError(f"this build of selectolax does not export {name.decode()}")
    return found


ctypedef void* (*Step)(void*) noexcept

first_child = <Step> _function("lxb_dom_node_first_child_noi")
next_sibling = <Step> _function("lxb_dom_node_next_noi")
previous_sibling = <Step> _function("lxb_dom_node_prev_noi")
parent_of = <Step> _function("lxb_dom_node_parent_noi")
type_of = <int (*)(Node) noexcept> _function("lxb_dom_node_type_noi")
first_attribute = <Step> _function("lxb_dom_element_first_attribute_noi")
next_attribute = <Step> _function("lxb_dom_element_next_attribute_noi")
_name = <Getter> _function("lxb_dom_element_local_name")
_text = <Getter> _function("lxb_dom_node_text_content")
_attribute_name = <Getter> _function("lxb_dom_attr_local_name_noi")
_attribute_value = <Getter> _function("lxb_dom_attr_value_noi")
cdef size_t (*_tag_number)(Node) noexcept
_tag_number = <size_t (*)(Node) noexcept> _function("lxb_dom_node_tag_id_noi")
cdef void (*_remove)(Node) noexcept
_remove = <void (*)(Node) noexcept> _function("lxb_dom_node_remove_wo_events")
cdef void (*_append)(Node, Node) noexcept
_append = <void (*)(Node, Node) noexcept> _function("lxb_dom_node_insert_child_wo_events")
cdef void (*_insert_after)(Node, Node) noexcept
_insert_after = <void (*)(Node, Node) noexcept> _function("lxb_dom_node_insert_after_wo_events")

# lexbor gives the standard's tags small numbers, and any other an address.
cdef enum:
    STANDARD_TAGS = 256
cdef Tag[STANDARD_TAGS] _tags
cdef Py_ssize_t HEAD_CHARS = 300


cdef Node node_of(node) except NULL:
    """It lives as long as the parser that `node` came from."""
    return <Node> <size_t> node.mem_id


cdef Tag tag_of(Node element) noexcept:
    cdef size_t number = _tag_number(element)
    if number >= STANDARD_TAGS:
        return tags.tag_of(name_of(element))
    if not _tags[number].key:
        _tags[number] = tags.tag_of(name_of(element))
    return _tags[number]


cdef Span attribute_of(Node element, const char* name) noexcept:
    cdef Attribute attribute = first_attribute(element)
    while attribute:
        if equals(attribute_name(attribute), name):
            return attribute_value(attribute)
        attribute = next_attribute(attribute)
    return Span(NULL, 0)


cdef Node following(Node node, Node root, bint descend) noexcept:
    """The next node under `root`, in the page's order."""
    cdef Node found = first_child(node) if descend else NULL
    while found == NULL and node != root:
        found = next_sibling(node)
        node = parent_of(node)
    return found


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
