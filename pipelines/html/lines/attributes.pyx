"""What an element's attributes say of how it is shown."""

from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memmove

from purify.pipelines.html.tree cimport lexbor, tags
from purify.pipelines.html.tree.memory cimport contains, decoded, equals

import re

cdef enum:
    LABEL_BYTES = 400
    # How far above its hidden text a spoiler is named.
    SPOILER_LEVELS = 3

_DECLARATION = re.compile(
    r"(?<![^;\s])(?:display|visibility|text-dec|list-st|user-sel|vertical-al|white-sp)[^;]*"
)
_STYLES = [
    (style, re.compile(rf"(?:^|[;\s])(?:{pattern})").search)
    for style, pattern in {
        UNDISPLAYED: r"display\s*:\s*none",
        DISPLAYED: r"display\s*+:\s*+(?!none)",
        INVISIBLE: r"visibility\s*:\s*hidden",
        AS_BLOCK: r"display\s*:\s*(?:block|flex|grid|flow-root|list-item|table)",
        PARTS_CHILDREN: r"display\s*:\s*(?:inline-)?(?:flex|grid)",
        LINE_THROUGH: r"text-decoration(?:-line)?\s*:[^;:]*line-through",
        NO_MARKER: r"list-style(?:-type)?\s*:\s*none",
        UNSELECTABLE: r"user-select\s*:\s*none",
        RAISED: r"vertical-align\s*:\s*super",
        LOWERED: r"vertical-align\s*:\s*sub",
        KEEPS_BREAKS: r"white-space(?:-collapse)?\s*:\s*(?:pre|break-spaces)",
        FOLDS_BREAKS: r"white-space(?:-collapse)?\s*:\s*(?:normal|nowrap|collapse|initial)",
    }.items()
]
_PANEL = re.compile(
    r"tab-?pane|accordion|collaps|toggle|spoil|answer|faq|read-?_?more|more-?_?(?:text|content)"
    r"|full-?_?text|(?:^|\s)more(?:\s|$)"
)
_ASIDES = [
    (aside, re.compile(pattern, re.I).search)
    for aside, pattern in {
        # A class such as `md:sr-only` or `sr-only-mobile` holds on some screens only.
        SPOKEN: r"^(?!.*not-sr-only)(?:.*\s)?(?:[\w-]*[-_])?(?:sr[-_]?only|visually[-_]?hidden"
        r"|hidden-?visually|screen[-_]?reader(?:[-_]?(?:text|only))?|off-?screen|assistive-text"
        r"|element-invisible|a11y-(?:hidden|only)|show-for-sr)(?:-focusable|__\S*)?(?:\s|$)",
        TOOLTIP: r"tooltip[-_]*(?:text|content|body|inner|box|popup)(?:\s|$)",
        ICON_NAME: r"(?:^|\s)(?:material-(?:icons|symbols)(?:-[a-z-]+)?|google-symbols)(?:\s|$)",
        EDIT_LINK: r"(?:^|\s)(?:mw-)?editsection(?:\s|$)",
    }.items()
]
_MATHS = re.compile(r"(?:^|\s)(?:mwe-|ztext-|arith)?(?:math|katex|mjx-|matex)", re.I)
_HIGHLIGHTER = re.compile(
    r"(?:^|\s)(?:js-file-line-container|syntaxhighlighter|dp-highlighter|crayon-syntax"
    r"|urvanov-syntax-highlighter-syntax|blockcode)(?:\s|$)"
)
_EDITOR = re.compile(r"(?:^|\s)(?:CodeMirror-code|ql-code-block-container)(?:\s|$)")
_STRUCK = re.compile(r"(?:^|\s)(?:(?:text-decoration-)?line-through|strike-?through)(?:\s|$)")
cdef Attributes _none
cdef dict _styles_met = {}, _asides_met = {}

# Four letters of each word, so that one pass over a value looks for them all.
_HINTS = {
    GUTTER: "line gutt numb",
    COPY: "copy clip butt",
    MATHS: "math atex mjx- equa rmul tex.",
    NOTE: "note fnan",
    DISPLAY: "disp hidd none thro vert whit",
    HIGHLIGHTER: "synt dp-h js-f kcod r-co ql-c",
    ASIDE: "sr-o sr_o sron isua reen ssis invi a11y r-sr ltip l-ic ymbo itse",
    SCREEN: "hidd hide none mobi desk isib",
}
cdef uint32_t[1024] _letters
cdef unsigned short[1024] _meanings


cdef inline uint32_t _four_at(const unsigned char* data) noexcept:
    cdef uint32_t four
    memcpy(&four, data, 4)
    return four | <uint32_t> 0x20202020


cdef inline uint32_t _slot(uint32_t four) noexcept:
    return (four * <uint32_t> 2654435761U) >> 22


cdef int _add_hint(bytes word, int hint) except -1:
    cdef uint32_t four = _four_at(word)
    if _letters[_slot(four)] not in (0, four):
        raise ImportError(f"{word} shares its slot: choose four other letters")
    _letters[_slot(four)] = four
    _meanings[_slot(four)] |= hint
    return 0


for hint, words in _HINTS.items():
    for word in words.encode().split():
        _add_hint(word, hint)


cdef int _hints_in(Span value) noexcept:
    cdef Py_ssize_t at
    cdef int hints = 0
    for at in range(value.size - 3):
        four = _four_at(value.data + at)
        if _letters[_slot(four)] == four:
            hints |= _meanings[_slot(four)]
    return hints


cdef int read_attributes(Node element, Attributes* found) except -1:
    find_attributes(element, found)
    found.style = _read_style(found.css)
    found.hints = _hints_in(found.classes) | _hints_in(found.role)
    return 0


cdef void find_attributes(Node element, Attributes* found) noexcept:
    """All but `style` and `hints`, which say what they mean."""
    found[0] = _none  # A memset of this size becomes one slow instruction.
    cdef lexbor.Attribute attribute = lexbor.first_attribute(element)
    cdef Span name
    cdef Span* field
    while attribute:
        name, field = lexbor.attribute_name(attribute), NULL
        if equals(name, "class"):
            field = &found.classes
        elif equals(name, "href"):
            field = &found.href
        elif equals(name, "id"):
            field = &found.id
        elif equals(name, "role") or (equals(name, "epub:type") and not found.role.data):
            field = &found.role
        elif equals(name, "itemprop"):
            field = &found.itemprop
        elif equals(name, "hidden"):
            field = &found.hidden
        elif equals(name, "aria-hidden"):
            field = &found.aria_hidden
        elif equals(name, "aria-modal"):
            field = &found.aria_modal
        elif equals(name, "colspan"):
            field = &found.colspan
        elif equals(name, "rowspan"):
            field = &found.rowspan
        elif equals(name, "style"):
            field = &found.css
        if field:
            field[0] = lexbor.attribute_value(attribute)
        attribute = lexbor.next_attribute(attribute)


cdef int _read_style(Span style) except -1:
    if not _hints_in(style) & DISPLAY:
        return 0
    text = decoded(style)
    found = _styles_met.get(text)
    if found is None:
        declarations = ";".join(_DECLARATION.findall(text.lower()))
        found = sum([flag for flag, search in _STYLES if search(declarations)])
        # Pages repeat a few styles many times.
        if len(_styles_met) > 2000:
            _styles_met.clear()
        if len(text) < 500:
            _styles_met[text] = found
    return found


cdef bint _stays_hidden(Attributes* attributes) except -1:
    """React streams content in hidden boxes named S:n, and shows them as they arrive."""
    is_streamed = decoded(attributes.id).startswith("S:")
    return not (is_streamed or decoded(attributes.hidden) == "until-found")


cdef bint can_be_opened(Node element) except -1:
    """A closed tab, accordion or spoiler is there to be read, like a closed `details`."""
    names = f"{decoded(lexbor.attribute_of(element, 'role'))} {_names_of(element)}"
    if _PANEL.search(names.lower()):
        return True
    for _ in range(SPOILER_LEVELS):
        element = lexbor.parent_of(element)
        if element == NULL or lexbor.type_of(element) != lexbor.ELEMENT_NODE:
            return False
        if contains(lexbor.attribute_of(element, "class"), "spoil"):
            return True
    return False


cdef str _names_of(Node element):
    classes, name = lexbor.attribute_of(element, "class"), lexbor.attribute_of(element, "id")
    return f"{decoded(classes)} {decoded(name)}"


cdef int _named_aside(Attributes* attributes) except -1:
    if attributes.classes.size > LABEL_BYTES:
        return NO_ASIDE
    if equals(attributes.role, "tooltip"):
        return TOOLTIP
    classes = decoded(attributes.classes)
    found = _asides_met.get(classes)
    if found is None:
        if len(_asides_met) > 2000:
            _asides_met.clear()
        found = [aside for aside, search in _ASIDES if search(classes)]
        found = _asides_met[classes] = found[0] if found else NO_ASIDE
    return found


cdef bint _is_named_formula(Attributes* attributes) except -1:
    return _MATHS.search(decoded(attributes.classes)) is not None


cdef int position_by_class(Span classes) noexcept:
    """RAISED or LOWERED, if one of the classes is named for that."""
    cdef Py_ssize_t at, start = 0
    cdef Span word
    for at in range(classes.size + 1):
        if at == classes.size or classes.data[at] <= 32:
            word, start = Span(classes.data + start, at - start), at + 1
            if equals(word, "sup") or equals(word, "superscript"):
                return RAISED
            if equals(word, "sub") or equals(word, "subscript"):
                return LOWERED
    return 0


cdef bint _is_named_highlighter(Attributes* attributes) except -1:
    return _HIGHLIGHTER.search(decoded(attributes.classes)) is not None


cdef bint _holds_lines(Node element, Kind kind, Attributes* attributes) except -1:
    if kind == tags.LIST:
        return _first_class_is(_first_element(element), "de1")
    if kind != tags.BLOCK:
        return False
    if equals(attributes.classes, "fragment"):
        return _first_class_is(element, "line")
    return attributes.hints & HIGHLIGHTER and _EDITOR.search(decoded(attributes.classes)) is not None


cdef bint is_line_of_code(Node element) noexcept:
    """Whether it is a `code` that ends a line, though no line break follows it.

    WeChat has one for each line, and Node.js's manual one for each version of an example.
    """
    if not equals(lexbor.name_of(element), "code"):
        return False
    if contains(lexbor.attribute_of(lexbor.parent_of(element), "class"), "code-snippet__"):
        return True
    return _names_language(element) and _names_language(lexbor.next_sibling(element))


cdef bint _names_language(Node node) noexcept:
    if node == NULL or lexbor.type_of(node) != lexbor.ELEMENT_NODE:
        return False
    return contains(lexbor.attribute_of(node, "class"), "language-")


cdef bint _is_named_struck(Attributes* attributes) except -1:
    if not contains(attributes.classes, "through"):
        return False
    return _STRUCK.search(decoded(attributes.classes)) is not None


cdef Node _first_element(Node parent) noexcept:
    cdef Node node = lexbor.first_child(parent) if parent else NULL
    while node and lexbor.type_of(node) != lexbor.ELEMENT_NODE:
        node = lexbor.next_sibling(node)
    return node


cdef bint _first_class_is(Node parent, const char* name) noexcept:
    cdef Node first = _first_element(parent)
    return first != NULL and equals(lexbor.attribute_of(first, "class"), name)


cdef bint may_be_formula_image(Node image) noexcept:
    cdef Span alt = lexbor.attribute_of(image, "alt")
    cdef Py_ssize_t at
    for at in range(alt.size):
        if alt.data[at] in b"$\\^{":
            return True
    cdef Span classes = lexbor.attribute_of(image, "class")
    cdef Span source = lexbor.attribute_of(image, "src")
    source.size = min(source.size, 80)
    return (_hints_in(classes) | _hints_in(source)) & MATHS or equals(classes, "tex")


cdef str label_of(Node element, Attributes* attributes):
    """The tag, then the words of its class, role and id."""
    cdef Span name = lexbor.name_of(element), classes = attributes.classes
    cdef unsigned char[LABEL_BYTES] joined
    if classes.data and name.size < LABEL_BYTES:
        memmove(joined, name.data, name.size)
        joined[name.size] = c" "
        classes.size = min(classes.size, LABEL_BYTES - name.size - 1)
        memmove(joined + name.size + 1, classes.data, classes.size)
        name = Span(&joined[0], name.size + 1 + classes.size)
    label = decoded(name)
    if not has_names(attributes):
        return label
    role = decoded(attributes.role if attributes.role.size else attributes.itemprop)
    if equals(attributes.aria_modal, "true") and "dialog" not in role:
        role = "dialog"
    if not (role or attributes.id.data or attributes.aria_hidden.data):
        return label
    unspoken = " ariahidden" if equals(attributes.aria_hidden, "true") else ""
    return f"{label[:50]} {role}{unspoken} {decoded(attributes.id)}"


cdef long number_in(Span value, long otherwise) noexcept:
    """The whole number that the value starts with, of nine digits at most."""
    cdef Py_ssize_t at = 0, first
    cdef long number = 0
    while at < value.size and value.data[at] in b" \t\n+":
        at += 1
    cdef bint is_negative = at < value.size and value.data[at] == c"-"
    first = at = at + is_negative
    while at < min(value.size, first + 9) and c"0" <= value.data[at] <= c"9":
        number, at = number * 10 + value.data[at] - c"0", at + 1
    if at == first:
        return otherwise
    return -number if is_negative else number
