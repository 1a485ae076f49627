"""Keeps text that looks like markup from being read as markup."""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ

import re

cdef object _BARE_ADDRESS = re.compile(
    r"((?<![A-Za-z0-9])(?:(?:https?|ftp)://|www\.)[!#-;=?-\[\]-_a-~]*[#-&(-+\-/-9=@-Z_a-z~])"
)
cdef object _HARMLESS = re.compile(r"[\w./?=&%#:+~-]*")
cdef object _NOTE_MARK = re.compile(r"\[[^\W_]+\]")
cdef object _BLOCK_START = re.compile(
    r"\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+=|:](?:[-=|: ]|$)|\[[ xX]\])"
)
cdef object _ENTITY = re.compile(r"&(?=#?\w+;)")
cdef object _MAY_BE_ENTITY = re.compile(r"&#?\w*(?:;|$)")
cdef bint[128] _MAY_BE_MARKUP = [chr(code) in "\\`*~_<&[]$" for code in range(128)]


cdef str escaped(str text, bint in_link, bint dollars):
    """With a backslash before each character that is markup. Two `dollars` could make a formula."""
    cdef Py_ssize_t at, done = 0
    cdef unsigned int code, kind = PyUnicode_KIND(text)
    cdef void* data = PyUnicode_DATA(text)
    cdef list parts = None
    for at in range(len(text)):
        code = PyUnicode_READ(kind, data, at)
        if code < 128 and _MAY_BE_MARKUP[code] and _is_markup(text, at, in_link, dollars):
            parts = parts or []
            parts.append(text[done:at])
            done = at
    return text if parts is None else "\\".join([*parts, text[done:]])


cdef bint _is_markup(str text, Py_ssize_t at, bint in_link, bint dollars) except -1:
    cdef Py_UCS4 character = text[at], before = 0, after = 0
    if at > 0:
        before = text[at - 1]
    if at + 1 < len(text):
        after = text[at + 1]
    if character == "_":
        return not (before.isalnum() and after.isalnum())
    if character == "<":
        return not after.isspace()
    if character == "&":
        return _MAY_BE_ENTITY.match(text, at) is not None
    if character == "[":
        return in_link or after == "^"
    if character == "]":
        return in_link or after in "(:"
    return character != "$" or dollars


cdef str escaped_words(str text, bint in_link, bint dollars):
    """Like `escaped`, but a note's mark stays as it is, and a bare address still works."""
    written = escaped(text, in_link, dollars)
    if written is text:
        return text
    if in_link:
        return text if _NOTE_MARK.fullmatch(text.strip()) else written
    if "://" not in text and "www." not in text:
        return written
    return "".join([
        _bare_address(part, dollars) if n % 2 else escaped(part, False, dollars)
        for n, part in enumerate(_BARE_ADDRESS.split(text))
    ])


cdef str _bare_address(str address, bint dollars):
    """A backslash would break it. Between angle brackets, nothing is markup."""
    written = escaped(address, False, dollars)
    if written is address:
        return address
    if "://" in address:
        return f"<{address}>"
    return address if _HARMLESS.fullmatch(address) else written


cdef str escaped_address(str address):
    """As it can stand between a link's parentheses."""
    cdef Py_ssize_t at, done = 0
    cdef Py_UCS4 character
    parts = []
    for at, character in enumerate(address):
        if character <= " " or character in '\x7f()<>\\|`"':
            parts += address[done:at], f"%{<int> character:02X}"
            done = at + 1
    address = "".join(parts) + address[done:]
    return _ENTITY.sub(r"\\&", address) if ";" in address else address


cdef str as_paragraph(str line):
    """Escape the start of a line that would else be a heading, an item, a rule or the like."""
    if not line or line[0].isalpha() or not (found := _BLOCK_START.match(line)):
        return line
    return f"{found[0]}\\{line[found.end() :]}"


cdef str fence_for(str code, Py_ssize_t least):
    """More backticks than the code has in a row."""
    cdef Py_ssize_t run = 0
    cdef Py_UCS4 character
    for character in code:
        run = run + 1 if character == "`" else 0
        least = max(least, run + 1)
    return "`" * least
