from libc.stdint cimport uint64_t

from purify.pipelines.html.tree.memory cimport Span, lower

# What an element does to the text. From BLOCK on, it starts and ends a line.
cdef enum Kind:
    UNSEEN, BREAK, INLINE, LINK, BUTTON, SUPERSCRIPT, SUBSCRIPT, RUBY, READING
    BLOCK, NOSCRIPT, PRE, LIST, ITEM, TABLE, ROW_GROUP, ROW, CELL

cdef enum Trait:
    # How the parser treats it.
    VOID = 1 << 0
    RAW = 1 << 1
    FORMATTING = 1 << 2
    SPECIAL = 1 << 3
    SCOPE = 1 << 4
    SIBLING = 1 << 5
    FOREIGN = 1 << 6
    INTEGRATION = 1 << 7
    BREAKOUT = 1 << 8
    # What it means to a reader.
    SWALLOWS = 1 << 9
    STRUCK = 1 << 10
    LITERAL = 1 << 11
    NAVIGATION = 1 << 12
    FORMULA = 1 << 13
    SURE_BLOCK = 1 << 14  # A block wherever it stands, unlike a `form` inside another.
    SILENT = 1 << 15  # Its tags put nothing into a line.

cdef struct Tag:
    uint64_t key
    Kind kind
    int traits
    int flag

cdef uint64_t key_of(Span name) noexcept
cdef Tag tag_of(Span name) noexcept
cdef Tag tag_by(uint64_t key) noexcept
cdef bint is_read(uint64_t attribute, Kind kind, bint rich) noexcept


cdef inline uint64_t empty_key() noexcept:
    return 14695981039346656037ULL


cdef inline uint64_t longer_key(uint64_t key, unsigned char byte) noexcept:
    """A name's key is its FNV-1a hash in lower case."""
    return (key ^ lower(byte)) * 1099511628211ULL
