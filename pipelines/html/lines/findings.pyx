"""What a walk found, as Python objects that outlive the tree."""

from cpython cimport array

from purify.pipelines.html.lines.attributes cimport Attributes, label_of, number_in, read_attributes
from purify.pipelines.html.tree cimport lexbor, tags
from purify.pipelines.html.tree.memory cimport decoded, equals, has_at

import array

from purify.pipelines.html.layout import Image, Layout
from purify.pipelines.core.markup import REMOVED, SELECTED, Markup

cdef enum:
    # How far above an image its link, and the element that also holds text, are looked for.
    IMAGE_ANCESTORS = 32
    # An image that says it is no larger is a spacer or a counter.
    SPECK_PIXELS = 2

cdef array.array _INTS = array.array("i")


cdef inline array.array _ints(Py_ssize_t count):
    return array.clone(_INTS, count, True)


cdef markup_of(Writer writer, Element* elements, Py_ssize_t count, str title):
    cdef Py_ssize_t n, lines = writer.line_count
    cdef Attributes found
    cdef array.array parents = _ints(count)
    labels, distinct = ["body"], {}
    for n in range(1, count):
        read_attributes(elements[n].node, &found)
        label = label_of(elements[n].node, &found)
        labels.append(distinct.setdefault(label, label))
        parents.data.as_ints[n] = elements[n].parent
    cdef array.array owners = _ints(lines), linked = _ints(lines)
    cdef array.array pieces = _ints(lines), flags = _ints(lines)
    cdef int selection = SELECTED, removal = REMOVED
    selected, removed = [], []
    for n in range(lines):
        if writer.lines[n].flags & selection:
            selected.append(n + 1)
        if writer.lines[n].flags & removal:
            removed.append(n + 1)
        owners.data.as_ints[n] = writer.lines[n].owner
        linked.data.as_ints[n] = writer.lines[n].linked
        pieces.data.as_ints[n] = writer.lines[n].pieces
        flags.data.as_ints[n] = writer.lines[n].flags & ~(selection | removal)
    code = frozenset([n + 1 for n in range(lines) if writer.lines[n].is_code])
    return Markup(
        code, title, labels, parents, owners, linked, pieces, flags,
        selected=tuple(selected), removed=tuple(removed),
    )


cdef layout_of(
    Writer writer, Element* elements, Py_ssize_t count, list images, dict numbers, set listings
):
    cdef Py_ssize_t n
    cdef Node node
    cdef tags.Tag tag
    places, links, languages, pres = {}, {}, {}, set()
    for n in range(count):
        node = elements[n].node
        places[<size_t> node] = n
        tag = tags.tag_of(lexbor.name_of(node))
        if tag.kind == tags.PRE or (listings and <size_t> node in listings):
            pres.add(n)
        if tag.kind == tags.LINK:
            links[n] = _get(node, "href")
        elif n in pres or equals(lexbor.name_of(node), "code"):
            language = _get(node, "data-language") or _get(node, "data-lang") or _get(node, "lang")
            languages[n] = f"language-{language}" if language else _get(node, "class")
    return Layout(
        text=writer.text[:writer.size],
        lines=[
            (line.start, line.first_run, line.end_run, line.is_continued)
            for line in writer.lines[:writer.line_count]
        ],
        runs=[
            (run.start, run.element, <int> run.role, run.column)
            for run in writer.runs[:writer.run_count]
        ],
        links=links,
        pres=pres,
        languages=languages,
        numbers=numbers,
        images=[_image(<Node> <size_t> image, spaced, places) for image, spaced in images],
    )


cdef _image(Node node, bint after_space, dict places):
    if equals(lexbor.name_of(node), "picture"):
        picture = node
        while node and not (
            lexbor.type_of(node) == lexbor.ELEMENT_NODE and equals(lexbor.name_of(node), "img")
        ):
            node = lexbor.following(node, picture, True)
        node = node if node else picture
    node = _without_scripts(node)
    width = number_in(lexbor.attribute_of(node, "width"), SPECK_PIXELS + 1)
    is_speck = width <= SPECK_PIXELS and _get(node, "src") != "data:"
    # Until a script loads it, `src` is often a stand-in.
    source = (
        _get(node, "data-src") or _get(node, "data-original") or _get(node, "data-lazy-src")
        or _get(node, "data-actualsrc") or _get(node, "src")
    )
    if source in ("", "data:"):
        source = (_get(node, "data-srcset") or _get(node, "srcset")).partition(" ")[0] or source
    if is_speck or lexbor.attribute_of(node, "hidden").data:
        source = ""
    alt, link, holder = _get(node, "alt"), "", 0
    for _ in range(IMAGE_ANCESTORS):
        node = lexbor.parent_of(node)
        if node == NULL:
            break
        if equals(lexbor.name_of(node), "a"):
            link = _get(node, "href")
        if <size_t> node in places:
            holder = places[<size_t> node]
            break
    return Image(source, alt, link, holder, after_space)


cdef Node _without_scripts(Node image) except NULL:
    """The image that a `noscript` beside it shows in its place, or else itself."""
    cdef Node other
    cdef bint ahead
    for ahead in (True, False):
        other = _element_from(image, ahead)
        if other and equals(lexbor.name_of(other), "noscript") and lexbor.first_child(other):
            other = lexbor.first_child(other)
            if lexbor.type_of(other) != lexbor.ELEMENT_NODE:
                other = _element_from(other, True)
            if other != NULL and equals(lexbor.name_of(other), "img") and (
                _get(image, "src") in ("", "data:")
                or _get(image, "alt") == _get(other, "alt") != ""
            ):
                return other
    return image


cdef Node _element_from(Node node, bint ahead) noexcept:
    while (node := lexbor.next_sibling(node) if ahead else lexbor.previous_sibling(node)) != NULL:
        if lexbor.type_of(node) == lexbor.ELEMENT_NODE:
            break
    return node


cdef str _get(Node node, const char* name):
    """An address that holds the image itself may be megabytes long, and is cut."""
    value = lexbor.attribute_of(node, name)
    return "data:" if has_at(value, 0, "data:") else decoded(value).strip()
