"""The Markdown of one line: emphasis, code, links and images, and all else escaped."""

cimport cython

from purify.pipelines.core.markdown.escapes cimport (
    escaped, escaped_address, escaped_words, fence_for
)

import re
import unicodedata

from purify.pipelines.core import structure as styles
from purify.pipelines.core.addresses import absolute

cdef int CODE = styles.CODE, FORMULA = styles.FORMULA
cdef int VERBATIM = styles.VERBATIM, ITEM_NUMBER = styles.ITEM_NUMBER
cdef object _ENDS_ADDRESS = re.compile(r"://[^<>]*>$")
cdef object _IN_FORMULA = re.compile(r"<(?=\S)|\](?=\()")

# A segment's style is the number of stars around it, or one of these.
cdef enum:
    AS_IT_IS = -1
    IN_BACKTICKS = -2


@cython.final
@cython.no_gc
cdef class Segment:
    """Neighbouring spans that are written alike."""

    cdef list texts
    cdef int style
    cdef str link


@cython.final
cdef class Inline:
    def __init__(self, texts, structure):
        self.texts, self.lines, self.base = texts, structure.lines, structure.base
        self.addresses = {}
        # One long address could else be repeated on each of a million short lines.
        self.address_room = (1 << 20) + 20 * sum(map(len, texts))

    cdef list cells(self, Py_ssize_t index, spans, bint in_row, int stars):
        """The line's columns. `stars` has the kinds of emphasis that are wanted."""
        cdef list cells = [[]]
        cdef Py_ssize_t column, dollars = 0
        cdef str text
        if not spans:
            text = self.texts[index]
            may_pair = "$" in text and self._may_pair(index, text.count("$"))
            return [escaped_words(text, False, may_pair).strip()]
        for span in spans:
            column = span.column
            while len(cells) <= column:
                cells.append([])
            self._add(cells[column], span, in_row, stars)
            dollars += (<str?> span.text).count("$")
        may_pair = self._may_pair(index, dollars)
        return [_linked(cell, may_pair).strip() for cell in cells]

    cdef int _add(self, list cell, span, bint in_row, int stars) except -1:
        cdef str text = span.text
        cdef int style = span.style
        if image := span.image:
            written = self._image(image)
            if written and image[2]:
                _extend(cell, " ", 0, "")
            _extend(cell, written, AS_IT_IS, self._address(span.link))
        elif style & VERBATIM:
            _extend(cell, text, AS_IT_IS, "")
        elif style & FORMULA:
            # TeX ignores these spaces, and without them it could hold tags and links.
            _extend(cell, _IN_FORMULA.sub(r"\g<0> ", text), AS_IT_IS, self._address(span.link))
        elif in_row or not style & ITEM_NUMBER:
            style = IN_BACKTICKS if style & CODE else style & stars
            _extend(cell, text, style, self._address(span.link))
        return 0

    cdef bint _may_pair(self, Py_ssize_t index, Py_ssize_t dollars) except -1:
        """Whether the line's dollar signs could make a formula, perhaps across a line break."""
        if dollars != 1:
            return dollars > 1
        beside = range(index, min(index + 2, len(self.lines)))
        return any([self.lines[n].follows_break for n in beside])

    cdef str _image(self, image):
        source = self._address(image[0])
        return source and f"![{escaped(' '.join(image[1].split()), True, False)}]({source})"

    cdef str _address(self, str href):
        if not href or self.address_room < 0:
            return ""
        address = self.addresses.get(href)
        if address is None:
            address = self.addresses[href] = escaped_address(absolute(href, self.base))
        self.address_room -= len(address)
        return address


cdef int _extend(list cell, str text, int style, str link) except -1:
    if text and text[-1] == "\t":
        text = text.rstrip("\t")
    if not text:
        return 0
    cdef Segment last = cell[-1] if cell else None
    if last is None or last.style != style or last.link != link:
        last = Segment.__new__(Segment)
        last.texts, last.style, last.link = [], style, link
        cell.append(last)
    last.texts.append(text)
    return 0


cdef str _linked(list cell, bint dollars):
    """The segments that have one address become one link."""
    cdef Py_ssize_t first = 0, end
    cdef list parts = []
    cdef str text, link, words
    while first < len(cell):
        link, end = (<Segment> cell[first]).link, first + 1
        while end < len(cell) and (<Segment> cell[end]).link == link:
            end += 1
        text, first = _styled(cell[first:end], len(link) > 0, dollars), end
        if link and (words := text.strip()):
            before, after = " " if text[0] == " " else "", " " if text[-1] == " " else ""
            if not before and _last_of(parts) == "!":
                parts[-1] = parts[-1][:-1] + "\\!"
            text = f"{before}[{words}]({link}){after}"
        parts.append(text)
    return "".join(parts)


cdef str _styled(list segments, bint in_link, bint dollars):
    """Emphasis is never nested, and is left out where a parser would not see it."""
    cdef list parts = []
    cdef bint after_stars = False
    cdef Py_ssize_t n, start, end
    cdef Py_UCS4 following
    cdef Segment segment
    cdef str text, written
    for n, segment in enumerate(segments):
        text = "".join(segment.texts)
        start, end = _without_spaces(text)
        if segment.style > 0:
            following = (<Segment> segments[n + 1]).texts[0][0] if n + 1 < len(segments) else " "
            start, end = _flanked(text, start, end, _last_of(parts), following)
        if segment.style == AS_IT_IS:
            written = text
        elif not segment.style or start >= end or (segment.style > 0 and after_stars and not start):
            written, end = escaped_words(text, in_link, dollars), -1
        elif segment.style == IN_BACKTICKS:
            written = f"{text[:start]}{_in_backticks(text[start:end])}{text[end:]}"
        else:
            written = (
                escaped_words(text[:start], in_link, dollars)
                + _in_stars(escaped_words(text[start:end], in_link, dollars), segment.style)
                + escaped_words(text[end:], in_link, dollars)
            )
        after_stars = segment.style > 0 and end == len(text)
        if written[0] in "(:" and _last_of(parts) == "]":
            written = f"\\{written}"
        parts.append(written)
    return "".join(parts)


cdef str _in_backticks(str code):
    ticks, space = fence_for(code, 1), " " if code[0] == "`" or code[-1] == "`" else ""
    return f"{ticks}{space}{code}{space}{ticks}"


cdef str _in_stars(str words, int count):
    """Stars beside the angle brackets of a bare address would mark nothing."""
    if words[0] == "<" or (">" in words and _ENDS_ADDRESS.search(words)):
        return words
    stars = "*" * count
    return f"{stars}{words}{stars}"


cdef Py_UCS4 _last_of(list parts) except? 0:
    """The character that was written last. A line starts as if after a space."""
    if parts:
        return (<str> parts[-1])[-1]
    return " "


cdef (Py_ssize_t, Py_ssize_t) _without_spaces(str text):
    cdef Py_ssize_t start = 0, end = len(text)
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end


cdef (Py_ssize_t, Py_ssize_t) _flanked(
    str text, Py_ssize_t start, Py_ssize_t end, Py_UCS4 before, Py_UCS4 after
):
    """Stars between a letter and punctuation mark nothing, so such punctuation stays outside."""
    if not start and not _is_apart(before):
        while start < end and _is_apart(text[start]):
            start += 1
    if end == len(text) and not _is_apart(after):
        while start < end and _is_apart(text[end - 1]):
            end -= 1
    return start, end


cdef bint _is_apart(Py_UCS4 character) except -1:
    return character == " " or unicodedata.category(character)[0] in "PSZ"
