from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

# The classes of characters. Those up to UNCASED make words, and those up to DIGIT tokens.
cpdef enum:
    LOWER, UPPER, UNCASED, SYLLABLE, DIGIT
    SPACE, STOP, COMMA, COLON, QUOTE, DASH, BAR, BRACKET, SYMBOL, OTHER

# The groups of topics, for which a line's phrases are counted apart.
cpdef enum:
    WEB, LEGAL, GROUPS

cdef struct Line:
    int64_t start  # The offset of its first character that is not a space.
    uint64_t exact  # A hash of its words, numbers and marks, in any order.
    uint64_t wording  # A hash of its words alone, in any case.
    uint64_t opening  # A hash of its first word.
    int64_t index  # Among all lines, from 0.
    uint32_t topics
    int32_t width  # A run of spaces counts as 1, a Chinese character as 2, a link's address as 0.
    int32_t letters, words, digits, stops, symbols, bars, links, indent
    int32_t linked  # How many of its letters are the text of Markdown links.
    int32_t gap  # Its longest run of spaces.
    int32_t covered[2]  # How many of its letters are in a group's phrases.
    int32_t phrases[2]
    uint8_t opener  # Its first character, if that is ASCII.
    uint8_t first, last  # Classes of characters.
    uint8_t exclaims  # Its last stop is no plain full stop.
    uint8_t after_blank, after_feed
    uint8_t prose  # It is mostly words, and long enough to be part of a sentence.

cdef struct Number:
    uint64_t family  # Equal for the lines that differ in this number alone. 0 if it stands alone.
    int64_t row
    int32_t value
    uint8_t roman, at_edge

cdef struct Entry:
    uint64_t key
    uint32_t topics
    bint continues


cdef uint8_t class_of(uint32_t code) noexcept nogil
cdef uint32_t fold(uint32_t code) noexcept nogil

cdef inline uint64_t mix(uint64_t value) noexcept nogil:
    value *= 0x9E3779B97F4A7C15ULL
    return (value ^ (value >> 29)) * 0x9E3779B97F4A7C15ULL | 1


cdef class Phrases:
    cdef Entry* table
    cdef uint8_t begun[65536]
    cdef uint32_t groups[2]
    cdef uint32_t copyright
    cdef int size
    cdef _add(self, str phrase, uint32_t topics)
    cdef inline Entry* _slot(self, uint64_t key) noexcept nogil


cdef class Scan:
    cdef Line* rows
    cdef Number* found
    cdef Py_ssize_t count, size
    cdef readonly str text
    cdef readonly Py_ssize_t line_count, number_count, feeds
    cdef readonly uint32_t topics
