from purify.pipelines.html.tree.lexbor cimport Node
from purify.pipelines.html.tree.memory cimport Span, equals
from purify.pipelines.html.tree.tags cimport LIST, Kind

# What an element's own style says.
cdef enum Style:
    UNDISPLAYED = 1 << 0
    INVISIBLE = 1 << 1
    AS_BLOCK = 1 << 2
    PARTS_CHILDREN = 1 << 3
    LINE_THROUGH = 1 << 4
    NO_MARKER = 1 << 5
    UNSELECTABLE = 1 << 6
    RAISED = 1 << 7
    LOWERED = 1 << 8
    KEEPS_BREAKS = 1 << 9
    FOLDS_BREAKS = 1 << 10
    DISPLAYED = 1 << 11

# What the words in a class, a style or an image's address may mean. Most elements have none.
cdef enum Hint:
    GUTTER = 1 << 0
    COPY = 1 << 1
    MATHS = 1 << 2
    SCREEN = 1 << 3
    NOTE = 1 << 4
    DISPLAY = 1 << 5
    HIGHLIGHTER = 1 << 6
    ASIDE = 1 << 7

# Why an element's text is no part of the sentence that it stands in.
cdef enum Aside:
    NO_ASIDE, SPOKEN, TOOLTIP, ICON_NAME, EDIT_LINK

cdef struct Attributes:
    Span classes, id, role, itemprop, href, hidden, aria_hidden, aria_modal, colspan, rowspan, css
    int style, hints

cdef void find_attributes(Node element, Attributes* found) noexcept
cdef int read_attributes(Node element, Attributes* found) except -1
cdef bint _stays_hidden(Attributes* attributes) except -1
cdef bint can_be_opened(Node element) except -1
cdef int _named_aside(Attributes* attributes) except -1
cdef bint _is_named_formula(Attributes* attributes) except -1
cdef int position_by_class(Span classes) noexcept
cdef bint _is_named_highlighter(Attributes* attributes) except -1
cdef bint _holds_lines(Node element, Kind kind, Attributes* attributes) except -1
cdef bint is_line_of_code(Node element) noexcept
cdef bint _is_named_struck(Attributes* attributes) except -1
cdef bint may_be_formula_image(Node image) noexcept
cdef str label_of(Node element, Attributes* attributes)
cdef long number_in(Span value, long otherwise) noexcept


# These are asked of every element. A hint settles nearly all, with no call.

cdef inline bint has_names(Attributes* it) noexcept:
    """Whether its label has more than its tag and classes."""
    if it.id.data or it.role.data or it.itemprop.data:
        return True
    return it.aria_hidden.data != NULL or it.aria_modal.data != NULL


cdef inline bint is_hidden(Attributes* it) except -1:
    return _stays_hidden(it) if it.hidden.data else it.style & (UNDISPLAYED | INVISIBLE)


cdef inline int aside_of(Attributes* it) except -1:
    return _named_aside(it) if it.hints & ASIDE else NO_ASIDE


cdef inline bint may_be_formula(Attributes* it) except -1:
    return it.hints & MATHS and _is_named_formula(it)


cdef inline bint is_highlighter(Attributes* it) except -1:
    """One that sets code in a table or a list, and keeps its spaces by a style sheet."""
    return it.hints & HIGHLIGHTER and _is_named_highlighter(it)


cdef inline bint is_listing(Node element, Kind kind, Attributes* it) except -1:
    """A block whose children are lines of code: GeSHi's, Doxygen's, or an editor's."""
    if kind == LIST or it.hints & HIGHLIGHTER or equals(it.classes, "fragment"):
        return _holds_lines(element, kind, it)
    return False


cdef inline bint is_struck_by_class(Attributes* it) except -1:
    return it.hints & DISPLAY and _is_named_struck(it)
