"""What is known of each tag by its name."""

from purify.pipelines.html.tree.memory cimport span_of

from purify.pipelines.core import markup

_KINDS = {
    UNSEEN: "script style template head title svg img image picture input select textarea iframe"
    " object embed video audio canvas datalist noframes noembed annotation annotation-xml rp",
    BREAK: "br hr",
    NOSCRIPT: "noscript",
    LINK: "a",
    BUTTON: "button",
    BLOCK: "address article aside blockquote body caption center dd details dialog div dl dt fieldset"
    " figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend main marquee nav p search"
    " section summary",
    PRE: "pre xmp listing plaintext",
    CELL: "td th",
    ROW: "tr",
    TABLE: "table",
    SUPERSCRIPT: "sup",
    SUBSCRIPT: "sub",
    RUBY: "ruby",
    READING: "rt",
    LIST: "ol ul menu dir",
    ITEM: "li",
    ROW_GROUP: "thead tbody tfoot",
}
_TRAITS = {
    FORMATTING: "a b big code em font i nobr s small strike strong tt u",
    ORDINARY: "abbr br cite img label span sub sup time",
    CLOSES_P: "article aside blockquote div dl figure footer header li main nav ol p section ul",
    CLOSES_ITEM: "li",
    VOID: "br img",
    SURE_BLOCK: "article aside blockquote dd div dl dt figure footer h1 h2 h3 h4 h5 h6 header li main"
    " nav ol p section table td th tr ul",
    SILENT: "body head html link meta script style tbody tfoot thead title",
    SWALLOWS: "audio button canvas datalist del iframe noembed noframes noscript object picture pre s"
    " script select strike style sub sup template textarea title video xmp",
    # Ruby text, a headline and a formula are read whole, and a template may be parsed in many ways.
    KEEPS_SPACES: "h1 listing math pre rt svg template",
    INERT: "noscript template",
    CODE: "script style",
    ROOT: "body html",
    STRUCK: "del s strike",
    LITERAL: "code kbd listing plaintext pre samp tt xmp",
    NAVIGATION: "nav",
    FORMULA: "d-math m:math math math-renderer mathjax mjx-container mml:math",
}
_FLAGS = {
    markup.IMAGE: "img picture canvas",
    markup.ICON: "svg",
    markup.CONTROL: "input select textarea",
    markup.FRAME: "iframe object embed video audio",
    markup.RULE: "hr",
    markup.BREAK: "br",
    markup.SCRIPT: "script",
}
# The attributes that a page's text depends on, by the kinds of element on which they do. Only these
# are in a lean tree.
_READ = {
    range(CELL + 1): "aria-hidden aria-modal class epub:type hidden id itemprop role slot style"
    " alttext data-c data-expr data-formula data-latex data-math data-mml-node data-tex display"
    " encoding",
    (UNSEEN,): "alt aria-label checked disabled name shadowroot shadowrootmode src title type",
    (INLINE,): "aria-label close content linethickness name open title",
    (LINK,): "href",
    (LIST,): "reversed start type",
    (ITEM,): "data-list value",
    (CELL,): "colspan rowspan",
}
# Those that Markdown and metadata read as well.
_READ_IF_RICH = {
    range(CELL + 1): "content data-lang data-language datetime lang rel xml:lang",
    (UNSEEN,): "data-actualsrc data-lazy-src data-original data-src data-srcset srcset width",
    (INLINE,): "href http-equiv property pubdate",
}

cdef enum:
    _SLOTS = 1024
cdef Tag[_SLOTS] _table
cdef uint64_t[_SLOTS] _attributes
cdef int[_SLOTS][2] _kinds_read  # A bit for each kind, for text alone and for a rich reading.


cdef uint64_t key_of(Span name) noexcept:
    cdef uint64_t key = empty_key()
    cdef Py_ssize_t at
    for at in range(name.size):
        key = longer_key(key, name.data[at])
    return key


cdef inline Tag* _slot(uint64_t key) noexcept:
    cdef size_t at = key % _SLOTS
    while _table[at].key and _table[at].key != key:
        at = (at + 1) % _SLOTS
    return &_table[at]


cdef Tag tag_of(Span name) noexcept:
    cdef uint64_t key = key_of(name)
    cdef Tag* known = _slot(key)
    return known[0] if known.key else Tag(key, INLINE, 0, 0)


cdef inline size_t _attribute_slot(uint64_t key) noexcept:
    cdef size_t at = key % _SLOTS
    while _attributes[at] and _attributes[at] != key:
        at = (at + 1) % _SLOTS
    return at


cdef int kinds_that_read(uint64_t attribute, bint rich) noexcept:
    """A bit for each kind."""
    return _kinds_read[_attribute_slot(attribute)][rich]


cdef Tag* _entry(bytes name) noexcept:
    cdef Tag tag = tag_of(span_of(name))
    _slot(tag.key)[0] = tag
    return _slot(tag.key)


def _pairs(table):
    return [(value, name) for value, names in table.items() for name in names.encode().split()]


for value, name in _pairs(_KINDS):
    _entry(name).kind = value
for value, name in _pairs(_TRAITS):
    _entry(name).traits |= value
for value, name in _pairs(_FLAGS):
    _entry(name).flag = value
for rich, table in (False, _READ), (True, _READ), (True, _READ_IF_RICH):
    for kinds, name in _pairs(table):
        key = key_of(span_of(name))
        _attributes[_attribute_slot(key)] = key
        _kinds_read[_attribute_slot(key)][<int> rich] |= sum([1 << kind for kind in kinds])
