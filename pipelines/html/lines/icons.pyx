"""Text for what a page says with a small picture."""

from purify.pipelines.html.tree cimport lexbor
from purify.pipelines.html.tree.memory cimport Span, contains, decoded, equals

import re

cdef enum:
    LABEL_BYTES = 60
    EMOJI_BYTES = 28

_SET = r"(?:^|\s)(?:fa|bi|glyphicon|icon|mdi|octicon|lucide|feather|dashicons)-"
_SIGNS = {
    "✓": re.compile(rf"{_SET}(?:circle-)?(?:check(?:mark)?|tick|ok|yes)\b"),
    "✗": re.compile(rf"{_SET}(?:circle-)?(?:x(?:mark)?|times|cross|close|remove|no)\b"),
}
_ANSWER = re.compile(
    r"(?:green |red )?(?:yes|no|true|false|check(?: ?mark|ed)?|tick|cross|ja|nein|oui|non|是|否|[✓✔✗✘]"
    r"|(?:not |un)?(?:included|supported|available)|不?支持)(?: icon)?",
    re.I,
)
_EMOJI = re.compile("[\u2190-\u2bff\U0001f000-\U0001faff\ufe0f\u200d]+")


cdef str meaning_of(Node icon):
    """The text for an icon that fills a table's cell, or "" for a picture that is only layout."""
    if equals(lexbor.name_of(icon), "img"):
        alt = decoded(lexbor.attribute_of(icon, "alt")).strip()
        return alt if _ANSWER.fullmatch(alt) else ""
    cdef Span label = lexbor.attribute_of(icon, "aria-label")
    cdef Node child = lexbor.first_child(icon)
    if not label.size:
        label = lexbor.attribute_of(icon, "title")
    while child and lexbor.type_of(child) != lexbor.ELEMENT_NODE:
        child = lexbor.next_sibling(child)
    if not label.size and child and equals(lexbor.name_of(child), "title"):
        label = lexbor.text_of(child)
    if 0 < label.size <= LABEL_BYTES:
        return decoded(label)
    classes = decoded(lexbor.attribute_of(icon, "class"))
    for sign, named in _SIGNS.items():
        if named.search(classes):
            return sign
    return ""


cdef str emoji_of(Node image):
    cdef Span alt = lexbor.attribute_of(image, "alt")
    if not (0 < alt.size <= EMOJI_BYTES and alt.data[0] in (0xE2, 0xF0)):
        return ""
    text = decoded(alt)
    return text if _EMOJI.fullmatch(text) else ""


cdef str tick_of(Node control):
    """The text for a task list's checkbox. One that belongs to a form or a label is no text."""
    if not equals(lexbor.attribute_of(control, "type"), "checkbox"):
        return None
    if not (
        lexbor.attribute_of(control, "disabled").data
        or contains(lexbor.attribute_of(control, "class"), "task")
        or not (lexbor.attribute_of(control, "name").data or lexbor.attribute_of(control, "id").data)
    ):
        return None
    return "[x]" if lexbor.attribute_of(control, "checked").data else "[ ]"
