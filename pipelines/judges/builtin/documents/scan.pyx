# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""One pass over a text's characters, which measures each line that is not blank."""

from cpython.buffer cimport PyBuffer_FillInfo
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memchr, memset

from unicodedata import normalize

import numpy as np

from purify.pipelines.core.lookalikes import LATIN

cdef extern from "Python.h":
    bint Py_UNICODE_ISSPACE(uint32_t)
    bint Py_UNICODE_ISALPHA(uint32_t)
    bint Py_UNICODE_ISUPPER(uint32_t)
    bint Py_UNICODE_ISLOWER(uint32_t)
    int Py_UNICODE_TODECIMAL(uint32_t)
    uint32_t Py_UNICODE_TOLOWER(uint32_t)

ctypedef fused Char:
    uint8_t
    uint16_t
    uint32_t

cdef enum:
    SLOTS = 1 << 15
    OPEN_PHRASES = 4
    NUMBERS_A_LINE = 8
    NUMBERED_WIDTH = 150  # A wider line holds no page number.
    LONGEST_LINE = 1 << 24  # The rest of a longer one is not measured, so no count overflows.
    STYLED = 0x1D400  # Bold, script and other alphabets, in which sites disguise their addresses.
    STYLED_END = STYLED + 13 * 52

cdef uint64_t AFTER_DOT = 0x51ED270B7A3C9D15

cdef uint8_t CLASSES[65536]
cdef uint16_t FOLDED[65536]

LINE = np.dtype(
    [("start", "i8"), ("exact", "u8"), ("wording", "u8"), ("opening", "u8"), ("index", "i8")]
    + [("topics", "u4")]
    + [(name, "i4") for name in ("width", "letters", "words", "digits", "stops", "symbols")]
    + [(name, "i4") for name in ("bars", "links", "indent", "linked", "gap")]
    + [("covered", "i4", GROUPS), ("phrases", "i4", GROUPS)]
    + [(name, "u1") for name in ("opener", "first", "last")]
    + [(name, "?") for name in ("exclaims", "after_blank", "after_feed", "prose")],
    align=True,
)
NUMBER = np.dtype(
    [("family", "u8"), ("row", "i8"), ("value", "i4"), ("roman", "?"), ("at_edge", "?")], align=True
)
assert LINE.itemsize == sizeof(Line) and NUMBER.itemsize == sizeof(Number)


cdef void _classify():
    cdef uint32_t code, plain
    for code in range(65536):
        plain = code
        if 0xFF01 <= code <= 0xFF5E or 0x24B6 <= code <= 0x24E9:  # Full-width, or in a circle.
            plain = ord(normalize("NFKC", chr(code)))
        plain = Py_UNICODE_TOLOWER(plain) & 0xFFFF
        FOLDED[code] = ord(LATIN.get(chr(plain), chr(plain))) if 0xFF < plain < 0x1E00 else plain
        if Py_UNICODE_ISSPACE(code) or code == 0xFEFF or code == 0x200B:
            CLASSES[code] = SPACE
        elif Py_UNICODE_TODECIMAL(code) >= 0:
            CLASSES[code], FOLDED[code] = DIGIT, 48 + Py_UNICODE_TODECIMAL(code)
        elif _is_syllable(code):
            CLASSES[code] = SYLLABLE
        elif Py_UNICODE_ISUPPER(code):
            CLASSES[code] = UPPER
        elif Py_UNICODE_ISLOWER(code):
            CLASSES[code] = LOWER
        elif Py_UNICODE_ISALPHA(code) or 0x300 <= code < 0x370 or 0x900 <= code < 0xE00:
            CLASSES[code] = UNCASED  # With the vowel signs of Indic scripts.
        else:
            CLASSES[code] = OTHER
    for kind, marks in (
        (STOP, ".!?。！？．…।؟۔։።"),
        (COMMA, ",;，、；،؛"),
        (COLON, ":："),
        (QUOTE, "\"'“”‘’„「」『』"),
        (DASH, "-‐‑–—－―\xad"),
        (BAR, "|｜·•»«›‹>→←丨"),
        (BRACKET, "()[]（）【】《》〈〉"),
        (SYMBOL, "_=\\/{}<$%@&^~`+"),
    ):
        for mark in marks:
            CLASSES[ord(mark)] = kind


cdef bint _is_syllable(uint32_t code):
    """Of the scripts that put no space between words, or that glue endings on as Korean does."""
    return (
        0xE00 <= code < 0xF00 or 0x1000 <= code < 0x10A0 or 0x1780 <= code < 0x1800
        or 0x3041 <= code < 0x3100 or 0x3400 <= code < 0xA000 or 0xAC00 <= code < 0xD7A4
        or 0xF900 <= code < 0xFB00
    )


_classify()


cdef uint8_t class_of(uint32_t code) noexcept nogil:
    if code < 65536:
        return CLASSES[code]
    if STYLED <= code < STYLED_END:
        return UPPER if (code - STYLED) % 52 < 26 else LOWER
    return SYLLABLE if 0x20000 <= code < 0x40000 else OTHER


cdef uint32_t fold(uint32_t code) noexcept nogil:
    if code < 65536:
        return FOLDED[code]
    return 97 + (code - STYLED) % 26 if STYLED <= code < STYLED_END else code


cdef inline Py_ssize_t _read_word(
    const Char* text, Py_ssize_t at, Py_ssize_t end, uint8_t kind, uint64_t* word
) noexcept nogil:
    """Hashes the word, the number or the syllable at `at`, and gives its end."""
    cdef uint64_t value = fold(text[at])
    at += 1
    if kind == DIGIT:
        while at < end and class_of(text[at]) == DIGIT:
            value = value * 131 + fold(text[at])
            at += 1
    elif kind != SYLLABLE:
        while at < end and class_of(text[at]) <= UNCASED:
            value = value * 131 + fold(text[at])
            at += 1
    word[0] = mix(value)
    return at


cdef class Phrases:
    """A trie of phrases, a word a step, kept as a hash table of their beginnings."""

    def __cinit__(self, entries, groups, uint32_t copyright):
        self.table = <Entry*>calloc(SLOTS, sizeof(Entry))
        if not self.table:
            raise MemoryError
        self.copyright = copyright
        for group in range(GROUPS):
            self.groups[group] = groups[group]
        for phrase, topics in entries:
            self._add(phrase, topics)

    def __dealloc__(self):
        free(self.table)

    cdef _add(self, str phrase, uint32_t topics):
        cdef bytes wide = phrase.encode("utf-32")[4:]
        cdef const uint32_t* text = <const uint32_t*><const char*>wide
        cdef Py_ssize_t at = 0, end = len(phrase)
        cdef uint64_t word, key = AFTER_DOT if phrase.startswith(".") else 0
        cdef Entry* entry = NULL
        while at < end:
            if class_of(text[at]) > DIGIT:
                at += 1
                continue
            at = _read_word(text, at, end, class_of(text[at]), &word)
            key = mix(key) + word if key else word
            if entry:
                entry.continues = True
            entry = self._slot(key)
            self.size += entry.key == 0
            if self.size > SLOTS * 3 // 4:
                raise ValueError("too many phrases")
            entry.key = key
            self.begun[key >> 48] = True
        if entry:
            entry.topics |= topics

    cdef inline Entry* _slot(self, uint64_t key) noexcept nogil:
        cdef size_t slot = (key >> 32) & (SLOTS - 1)
        while self.table[slot].key and self.table[slot].key != key:
            slot = (slot + 1) & (SLOTS - 1)
        return self.table + slot


cdef struct Matching:
    # The phrases that have begun, and how wide the line's letters were where each began.
    int count
    uint64_t keys[OPEN_PHRASES + 2]
    int32_t starts[OPEN_PHRASES + 2]
    int32_t covered_to[GROUPS]


cdef inline void _match(
    Phrases phrases, Matching* state, Line* line, uint64_t word, int32_t start, bint after_dot
) noexcept nogil:
    cdef int tried = state.count, index, group
    cdef Entry* entry
    for index in range(tried):
        state.keys[index] = mix(state.keys[index]) + word
    state.keys[tried], state.starts[tried] = word, start
    state.keys[tried + 1], state.starts[tried + 1] = mix(AFTER_DOT) + word, start
    state.count = 0
    for index in range(tried + 1 + after_dot):
        if not phrases.begun[state.keys[index] >> 48]:
            continue
        entry, start = phrases._slot(state.keys[index]), state.starts[index]
        if entry.topics:
            line.topics |= entry.topics
            for group in range(GROUPS):
                if entry.topics & phrases.groups[group]:
                    line.phrases[group] += start >= state.covered_to[group]
                    line.covered[group] += line.letters - max(start, state.covered_to[group])
                    state.covered_to[group] = line.letters
        if entry.continues and state.count < OPEN_PHRASES:
            state.keys[state.count], state.starts[state.count] = entry.key, start
            state.count += 1


cdef int _roman(const Char* text, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
    """The value of a Roman numeral of i, v, x and l in one case, or 0."""
    cdef int total = 0, value, last = 100
    cdef uint32_t code
    cdef uint8_t case = class_of(text[at])
    while at < end:
        code = fold(text[at])
        value = (code == 105) + 5 * (code == 118) + 10 * (code == 120) + 50 * (code == 108)
        if not value or class_of(text[at]) != case or value > 10 * last:
            return 0
        total += value - 2 * last if value > last else value
        last = value
        at += 1
    return max(total, 0)


cdef int _arabic(
    const Char* text, Py_ssize_t at, Py_ssize_t stop, Py_ssize_t start, Py_ssize_t end
) noexcept nogil:
    """The value of a whole number, or 0 for a part of a decimal, a time or a section's number."""
    cdef int value = 0
    if stop - at > 5:
        return 0
    if at - 2 >= start and _joins(text[at - 1]) and class_of(text[at - 2]) == DIGIT:
        return 0
    if stop + 1 < end and _joins(text[stop]) and class_of(text[stop + 1]) == DIGIT:
        return 0
    while at < stop:
        value = 10 * value + fold(text[at]) - 48
        at += 1
    return value


cdef inline bint _joins(uint32_t code) noexcept nogil:
    return code == 46 or code == 44 or code == 58


cdef Py_ssize_t _skip_address(const Char* text, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
    """Past the closing bracket of a Markdown link's address, which opens before `at`."""
    cdef int depth = 1
    while at < end and depth:
        depth += (text[at] == 40) - (text[at] == 41)
        at += 1
    return at


cdef int _measure(
    const Char* text, Py_ssize_t start, Py_ssize_t end, Phrases phrases, Line* line, Number* numbers
) noexcept nogil:
    """Fills in `line`, whose first character is at `start`. Gives how many numbers it holds."""
    cdef Py_ssize_t at = start, stop, dotted = -1
    cdef Matching state
    cdef uint64_t word, marks = 0
    cdef uint32_t code
    cdef uint8_t kind
    cdef int count = 0, value, index, tokens = 0, size, bracket = 0
    cdef int places[NUMBERS_A_LINE]
    memset(&state, 0, sizeof(Matching))
    line.first, line.opener = class_of(text[start]), min(text[start], 127)
    while at < end:
        code = text[at]
        kind, stop = class_of(code), at + 1
        if kind <= DIGIT:
            stop = _read_word(text, at, end, kind, &word)
            size = <int>(stop - at) * (2 if kind == SYLLABLE and code >= 0x3000 else 1)
            line.width += size
            line.exact += word * (2 * kind + 1)
            value = 0
            if kind == DIGIT:
                line.digits += size
                value = _arabic(text, at, stop, start, end)
                size = 0
            else:
                line.wording += word
                line.letters += size
                line.words += 1
                if (tokens == 0 or end - stop < 4) and stop - at < 8 and kind <= UPPER:
                    value = _roman(text, at, stop)
            if value:
                if count < NUMBERS_A_LINE:
                    numbers[count].family = word * (2 * kind + 1)
                    numbers[count].value, numbers[count].roman = value, kind != DIGIT
                    places[count] = tokens
                count += 1
            if not tokens:
                line.opening = word if kind != DIGIT else 1
            tokens += 1
            if state.count or at == dotted or phrases.begun[word >> 48]:
                _match(phrases, &state, line, word, line.letters - size, at == dotted)
            line.last = kind
            if stop + 1 < end and text[stop] == 32 and text[stop + 1] > 32 and text[stop + 1] < 128:
                line.width += 1  # The usual lone space, which saves a turn of the loop.
                stop += 1
        elif kind == SPACE:
            while stop < end and class_of(text[stop]) == SPACE:
                stop += 1
            line.width += 1
            line.gap = max(line.gap, <int32_t>(stop - at) + 3 * (code == 9))
        else:
            line.width += 1
            marks += code
            line.stops += kind == STOP or kind == COMMA
            line.symbols += kind == SYMBOL
            if kind == STOP:
                line.exclaims = (code != 46 and code != 0x3002) or line.last == STOP
            line.bars += kind == BAR
            if fold(code) == 46 and at > start and class_of(text[at - 1]) <= DIGIT:
                dotted = stop
            elif code == 0x3002 and at > start and class_of(text[at - 1]) <= UPPER:
                dotted = stop  # An address in disguise, with a Chinese full stop.
            elif code == 46 and stop < end and class_of(text[stop]) == BRACKET:
                dotted = stop + 1  # As in "example[.]com".
            elif code == 91:
                bracket = line.letters
            elif code == 0xA9:
                line.topics |= phrases.copyright
            elif code == 93 and stop < end and text[stop] == 40:
                line.links += 1
                line.linked, bracket = line.linked + line.letters - bracket, line.letters
                stop = _skip_address(text, stop + 1, end)
            # A sentence may end inside quotation marks, brackets or emphasis.
            if line.last != STOP or not (kind == QUOTE or kind == BRACKET or kind == OTHER):
                line.last = kind
        at = stop
    line.prose = (
        line.letters >= 24 and line.words >= 5 and 100 * line.letters >= 66 * line.width
        and 20 * line.symbols <= line.width and 8 * line.digits <= line.width
    )
    if count > NUMBERS_A_LINE or line.width > NUMBERED_WIDTH:
        count = 0
    for index in range(count):
        numbers[index].family = line.exact - numbers[index].family
        numbers[index].at_edge = places[index] == 0 or places[index] == tokens - 1
    line.exact += marks * 0x9E3779B97F4A7C15ULL
    return count


cdef class Scan:
    def __cinit__(self, str text not None, str line_end not None, Phrases phrases not None):
        cdef void* data = PyUnicode_DATA(text)
        cdef int kind = PyUnicode_KIND(text)
        cdef uint32_t end = ord(line_end)
        cdef bint done
        self.text, self.size = text, len(text)
        if kind == 1:
            done = _scan(self, <const uint8_t*>data, end, phrases)
        elif kind == 2:
            done = _scan(self, <const uint16_t*>data, end, phrases)
        else:
            done = _scan(self, <const uint32_t*>data, end, phrases)
        if not done:
            raise MemoryError

    def __dealloc__(self):
        free(self.rows)
        free(self.found)

    def __len__(self):
        return self.count

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.rows, self.count * sizeof(Line), True, flags)

    def lines(self):
        return np.frombuffer(self, LINE) if self.count else np.empty(0, LINE)

    def numbers(self):
        data = PyBytes_FromStringAndSize(<char*>self.found, self.number_count * sizeof(Number))
        return np.frombuffer(data, NUMBER)


cdef bint _grow(void** items, Py_ssize_t* room, Py_ssize_t needed, size_t size) noexcept nogil:
    cdef void* larger
    if needed > room[0]:
        larger = realloc(items[0], 2 * needed * size)
        if not larger:
            return False
        items[0], room[0] = larger, 2 * needed
    return True


cdef bint _scan(Scan scan, const Char* text, uint32_t line_end, Phrases phrases) noexcept nogil:
    cdef Py_ssize_t start = 0, end, first, last, room = 0, number_room = 0
    cdef bint after_blank = False, after_feed = False
    cdef int count, index
    cdef Line* line
    cdef const Char* found
    while start < scan.size:
        first = start
        while first < scan.size and text[first] != line_end and class_of(text[first]) == SPACE:
            after_feed |= text[first] == 12
            first += 1
        end = first
        if Char is uint8_t:
            found = <const Char*>memchr(text + end, line_end, scan.size - end)
            end = found - text if found else scan.size
        else:
            while end < scan.size and text[end] != line_end:
                end += 1
        if end > first:
            if not (
                _grow(<void**>&scan.rows, &room, scan.count + 1, sizeof(Line))
                and _grow(
                    <void**>&scan.found, &number_room, scan.number_count + NUMBERS_A_LINE,
                    sizeof(Number),
                )
            ):
                return False
            line = scan.rows + scan.count
            memset(line, 0, sizeof(Line))
            line.start, line.index = first, scan.line_count
            line.indent = <int32_t>min(first - start, 1000)
            line.after_blank, line.after_feed = after_blank, after_feed
            scan.feeds += after_feed
            last, after_feed = end, False
            while class_of(text[last - 1]) == SPACE:
                last -= 1
                after_feed |= text[last] == 12
            last = min(last, first + LONGEST_LINE)
            count = _measure(text, first, last, phrases, line, scan.found + scan.number_count)
            for index in range(count):
                scan.found[scan.number_count + index].row = scan.count
            scan.number_count += count
            scan.topics |= line.topics
            scan.count += 1
        after_blank = end == first
        scan.line_count += 1
        start = end + 1
    return True
