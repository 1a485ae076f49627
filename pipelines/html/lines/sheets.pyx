"""What the page's own style sheets hide for good, such as a watermark among its paragraphs.

Other sheets and scripts, which are not read, may show an element again. So only the plainest rules
count, and only for a passage of text: a box of many blocks is a menu or a tab, made to be opened.
"""

cimport cython

from purify.pipelines.html.tree cimport lexbor, tags
from purify.pipelines.html.tree.memory cimport Span

import re

cdef enum:
    # A larger sheet is a framework's, whose rules are for widgets.
    SHEET_BYTES = 20_000
    # Each name that is looked up takes a search of the page.
    MOST_NAMES = 40
    PASSAGE_NODES = 30

_UNDISPLAYED = re.compile(rb"display\s*:\s*none")
_COMMENT = re.compile(rb"/\*.*?(?:\*/|\Z)", re.S)
_SELECTOR = re.compile(rb"\s*([a-z]*)([.#][\w-]+)\s*")
_RULE_THAT_DISPLAYS = re.compile(rb"(?![\w-])[^{}]{0,500}+\{[^{}]{0,1000}?display\s*+:\s*+(?!none)")
_END_OF_ARGUMENT = re.compile(rb"\s?[),]")
# As in `md:block` and `d-lg-inline`.
_SHOWN_IF_WIDE = re.compile(rb":|block|inline|flex|grid|table|show|visible")


cdef inline size_t _slot(Span name) noexcept:
    return (name.size * 131 + name.data[0] * 31 + name.data[name.size - 1]) % 1024


@cython.final
cdef class Sheets:
    def __init__(self, list sheets, bytes page):
        self.sheets, self.page, self.hiding, self.shown = sheets, page, {}, {}
        for sheet in sheets:
            if len(sheet) <= SHEET_BYTES and _UNDISPLAYED.search(sheet):
                self._read(_COMMENT.sub(b"", sheet).replace(b"<!--", b"").replace(b"-->", b""))

    def _read(self, bytes sheet):
        cdef Py_ssize_t depth = 0, last = 0, opening
        cdef bytes name
        for found in _UNDISPLAYED.finditer(sheet):
            opening = sheet.rfind(b"{", last, found.start())
            if opening < 0:
                continue
            depth += sheet.count(b"{", last, opening) - sheet.count(b"}", last, opening)
            selectors = sheet[max(last, sheet.rfind(b"}", last, opening) + 1) : opening]
            if not depth:  # Inside `@media`, a rule is for some screens only.
                for selector in selectors.rpartition(b";")[2].split(b","):
                    if simple := _SELECTOR.fullmatch(selector):
                        name = simple[2]
                        self.hiding[name] = simple[1]
                        self.may_hide[_slot(Span(<unsigned char*> name + 1, len(name) - 1))] = True
            depth, last = depth + 1, opening + 1

    cdef bint hides(self, Node element, Attributes* found) except -1:
        if not (self.hiding and self._has_rule(element, found) and _is_passage(element)):
            return False
        classes = found.classes.data[:found.classes.size] if found.classes.size else b""
        names = [b"." + name for name in classes.split()]
        if found.id.size:
            names.append(b"#" + found.id.data[:found.id.size])
        return not (_SHOWN_IF_WIDE.search(classes) or any(map(self._may_show, names)))

    cdef bint _has_rule(self, Node element, Attributes* found) except -1:
        cdef Span classes = found.classes, word
        cdef Py_ssize_t at, start = 0
        if found.id.size and self.may_hide[_slot(found.id)]:
            if _is_for(self.hiding.get(b"#" + found.id.data[:found.id.size]), element):
                return True
        for at in range(classes.size + 1):
            if at == classes.size or classes.data[at] <= 32:
                word, start = Span(classes.data + start, at - start), at + 1
                if word.size and self.may_hide[_slot(word)]:
                    if _is_for(self.hiding.get(b"." + word.data[:word.size]), element):
                        return True
        return False

    def _may_show(self, bytes name):
        """Whether another rule gives it a `display`, or a script looks for it."""
        if name not in self.shown:
            if len(self.shown) >= MOST_NAMES:
                return True
            self.shown[name] = _is_displayed(name, self.sheets) or _is_scripted(name, self.page)
        return self.shown[name]


cdef bint _is_for(bytes tag, Node element) noexcept:
    cdef Span name = lexbor.name_of(element)
    return tag is not None and (not tag or tag == name.data[:name.size])


cdef bint _is_displayed(bytes name, list sheets) except -1:
    return any([_is_followed(bytes(sheet), name, _RULE_THAT_DISPLAYS) for sheet in sheets])


cdef bint _is_followed(bytes text, bytes name, pattern) except -1:
    """A pattern for each name would take longer to compile than the page takes to read."""
    cdef Py_ssize_t at = text.find(name)
    while at >= 0 and not pattern.match(text, at + len(name)):
        at = text.find(name, at + len(name))
    return at >= 0


cdef bint _is_scripted(bytes name, bytes page) except -1:
    """As in `$(".name")` and `getElementById("name")`."""
    if _is_followed(page, name[1:] + b'"', _END_OF_ARGUMENT):
        return True
    return _is_followed(page, name[1:] + b"'", _END_OF_ARGUMENT)


cdef bint _is_passage(Node root) noexcept:
    cdef Node node = root
    for _ in range(PASSAGE_NODES):
        node = lexbor.following(node, root, True)
        if node == NULL:
            return True
        if lexbor.type_of(node) == lexbor.ELEMENT_NODE:
            if lexbor.tag_of(node).kind >= tags.BLOCK:
                return False
    return False
