from libc.stdint cimport uint64_t

from purify.pipelines.html.tree.memory cimport Span, lower

# What an element does to the text. From BLOCK on, it starts and ends a line.
cdef enum Kind:
    UNSEEN, BREAK, INLINE, LINK, BUTTON, SUPERSCRIPT, SUBSCRIPT, RUBY, READING
    BLOCK, NOSCRIPT, PRE, LIST, ITEM, TABLE, ROW_GROUP, ROW, CELL

cdef enum Trait:
    FORMATTING = 1 << 0  # The parser opens it again until it is closed.
    SWALLOWS = 1 << 1
    STRUCK = 1 << 2
    LITERAL = 1 << 3
    NAVIGATION = 1 << 4
    FORMULA = 1 << 5
    SURE_BLOCK = 1 << 6  # A block wherever it stands, unlike a `form` inside another.
    SILENT = 1 << 7  # Its tags put nothing into a line.
    KEEPS_SPACES = 1 << 8
    INERT = 1 << 9  # The style sheets in it are not the page's.
    CODE = 1 << 10  # A script or a style sheet.
    ROOT = 1 << 11  # The parser adds the attributes of each further such tag to the first.
    # The commonest tags, by all that the parser does for them.
    ORDINARY = 1 << 12
    CLOSES_P = 1 << 13
    CLOSES_ITEM = 1 << 14
    VOID = 1 << 15

cdef struct Tag:
    uint64_t key
    Kind kind
    unsigned short traits, flag

cdef uint64_t key_of(Span name) noexcept
cdef Tag tag_of(Span name) noexcept
cdef int kinds_that_read(uint64_t attribute, bint rich) noexcept


cdef inline uint64_t empty_key() noexcept:
    return 14695981039346656037ULL


cdef inline uint64_t longer_key(uint64_t key, unsigned char byte) noexcept:
    """A name's key is its FNV-1a hash in lower case."""
    return (key ^ lower(byte)) * 1099511628211ULL
