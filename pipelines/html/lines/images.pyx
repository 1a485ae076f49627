"""A page's images: their addresses, their links, and the text that they stand with."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free

from purify.pipelines.html.lines.attributes cimport number_in
from purify.pipelines.html.tree cimport lexbor
from purify.pipelines.html.tree.memory cimport decoded, equals, has_at

cdef enum:
    # How far above an image its link, and the element that also holds text, are looked for.
    IMAGE_ANCESTORS = 32
    # An image that says it is no larger is a spacer or a counter.
    SPECK_PIXELS = 2


cdef list images_of(list found, Element* elements, Py_ssize_t count):
    """For each, its `Span.image`, its link, and the innermost element around it that holds text.

    `found` has the node of each, and whether a space comes before it.
    """
    if not found:
        return []
    cdef Numbers numbers = Numbers.__new__(Numbers)
    numbers.fill(elements, count)
    return [_image(<Node> <size_t> node, after_space, numbers) for node, after_space in found]


@cython.final
cdef class Numbers:
    """Finds an element's number by its node. A dict would take ten times the time and memory."""

    cdef Element* elements
    cdef int* slots  # A hash table of numbers plus one, with 0 where it is free.
    cdef size_t size

    def __dealloc__(self):
        PyMem_Free(self.slots)

    cdef int fill(self, Element* elements, Py_ssize_t count) except -1:
        cdef int n
        self.elements, self.size = elements, 2 * count + 1
        self.slots = <int*> PyMem_Calloc(self.size, sizeof(int))
        if self.slots == NULL:
            raise MemoryError
        for n in range(count):
            self._slot(elements[n].node)[0] = n + 1
        return 0

    cdef int number_of(self, Node node) noexcept:
        """-1 if it holds no text."""
        return self._slot(node)[0] - 1

    @cython.cdivision(True)
    cdef int* _slot(self, Node node) noexcept:
        cdef size_t at = (<size_t> node * 0x9E3779B97F4A7C15ULL >> 32) % self.size
        while self.slots[at] and self.elements[self.slots[at] - 1].node != node:
            at = (at + 1) % self.size
        return &self.slots[at]


cdef tuple _image(Node node, bint after_space, Numbers numbers):
    if equals(lexbor.name_of(node), "picture"):
        picture = node
        while node and not (
            lexbor.type_of(node) == lexbor.ELEMENT_NODE and equals(lexbor.name_of(node), "img")
        ):
            node = lexbor.following(node, picture, True)
        node = node if node else picture
    node = _without_scripts(node)
    width = number_in(lexbor.attribute_of(node, "width"), SPECK_PIXELS + 1)
    is_speck = width <= SPECK_PIXELS and value_of(node, "src") != "data:"
    # Until a script loads it, `src` is often a stand-in.
    source = (
        value_of(node, "data-src") or value_of(node, "data-original")
        or value_of(node, "data-lazy-src") or value_of(node, "data-actualsrc")
        or value_of(node, "src")
    )
    if source in ("", "data:"):
        sources = value_of(node, "data-srcset") or value_of(node, "srcset")
        source = sources.partition(" ")[0] or source
    if is_speck or lexbor.attribute_of(node, "hidden").data:
        source = ""
    alt, link, holder = value_of(node, "alt"), "", 0
    for _ in range(IMAGE_ANCESTORS):
        node = lexbor.parent_of(node)
        if node == NULL:
            break
        if equals(lexbor.name_of(node), "a"):
            link = value_of(node, "href")
        if numbers.number_of(node) >= 0:
            holder = numbers.number_of(node)
            break
    return (source, alt, after_space), link, holder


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
                value_of(image, "src") in ("", "data:")
                or value_of(image, "alt") == value_of(other, "alt") != ""
            ):
                return other
    return image


cdef Node _element_from(Node node, bint ahead) noexcept:
    while (node := lexbor.next_sibling(node) if ahead else lexbor.previous_sibling(node)) != NULL:
        if lexbor.type_of(node) == lexbor.ELEMENT_NODE:
            break
    return node


cdef str value_of(Node node, const char* name):
    """An address that holds the image itself may be megabytes long, and is cut."""
    value = lexbor.attribute_of(node, name)
    return "data:" if has_at(value, 0, "data:") else decoded(value).strip()
