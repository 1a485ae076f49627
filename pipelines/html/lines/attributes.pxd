from purify.pipelines.html.tree.lexbor cimport Node
from purify.pipelines.html.tree.memory cimport Span
from purify.pipelines.html.tree.tags cimport Kind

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
cdef bint is_hidden(Attributes* attributes) except -1
cdef bint can_be_opened(Node element) except -1
cdef int aside_of(Attributes* attributes) except -1
cdef bint may_be_formula(Attributes* attributes) except -1
cdef int position_by_class(Span classes) noexcept
cdef bint is_highlighter(Attributes* attributes) except -1
cdef bint is_listing(Node element, Kind kind, Attributes* attributes) except -1
cdef bint is_line_of_code(Node element) noexcept
cdef bint is_struck_by_class(Attributes* attributes) except -1
cdef bint may_be_formula_image(Node image) noexcept
cdef str label_of(Node element, Attributes* attributes)
cdef long number_in(Span value, long otherwise) noexcept
