# cython: boundscheck=False, wraparound=False, cdivision=True
"""The features of a run of lines that tell a page from a document."""

from libc.math cimport log1pf, sqrtf
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np

from purify.pipelines.judges.builtin.documents.scan cimport (
    COLON, COMMA, DIGIT, LEGAL, LOWER, QUOTE, STOP, SYLLABLE, UPPER, WEB, Line, Scan
)

cdef enum:
    TOPICS = 17  # Those of the web come first among a line's bits.
    LAWFUL_TOPICS = 1 << 4 | 1 << 9  # `policy` and `rights`, which any licence has.
    EDGE = 12  # So many lines at each end are counted apart.
    HASH = 35  # It opens a heading, which is no link whatever its words.
    LABEL_WIDTH = 40
    CLUTTER_WIDTH = 200

# Counts of lines, each of which becomes a share of all lines.
cdef enum:
    TINY, SHORT, MEDIUM, WRAPPED, LONG, HUGE, SPACED, FED, INDENTED, ALIGNED, PROSE
    ENDS_STOP, ENDS_PAUSE, OPENS_LOWER, OPENS_DIGIT, OPENS_QUOTE, OPENS_MARK, RUNS_ON
    SAME_OPENING, REPEATED, LABEL, HEADINGS, LAWFUL
    WEB_LABEL, WEB_PHRASE, WEB_MENU, WEB_REPEATS
    SHARES

# Counts that are given as logarithms, then shares of the text's width, then a flag for each topic.
cdef enum:
    LINES = SHARES
    WIDTH, LABEL_RUN, WEB_LABELS, WEB_PHRASES, WEB_MENUS, OPENING_LABELS, LABEL_TOPICS, PHRASE_TOPICS
    HEAD_LABELS, FOOT_LABELS, HEAD_WEB, FOOT_WEB, WEB_PAIRS, PAIR_TOPICS, WEB_ABOVE, WEB_BELOW
    LOGARITHMS

cdef enum:
    IN_PROSE = LOGARITHMS
    IN_PARAGRAPHS, IN_DIGITS, IN_SYMBOLS, IN_STOPS, IN_ENCLOSED
    TITLED
    FLAGS

cpdef enum:
    FEATURES = FLAGS + TOPICS


cdef inline int _bit_count(uint32_t bits) noexcept nogil:
    cdef int count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


cdef inline bint _seen(uint8_t* seen, uint64_t key) noexcept nogil:
    """Whether a line with this hash was noted before, rarely in error."""
    cdef size_t slot = key >> 52
    cdef uint8_t bit = 1 << ((key >> 49) & 7)
    cdef bint before = seen[slot] & bit
    seen[slot] |= bit
    return before


cdef bint _describe(const Line* lines, Py_ssize_t count, float* found) noexcept nogil:
    """Whether anything in these lines may be a frame. Legal words alone are none."""
    cdef uint8_t seen[4096]
    cdef uint32_t label_topics = 0, phrase_topics = 0, pair_topics = 0, above = 0, telling = 0, web
    cdef Py_ssize_t row
    cdef int run = 0, index
    cdef bint label, known, phrase, menu, link, repeated, row_of_table, is_path
    cdef const Line* line
    memset(seen, 0, sizeof(seen))
    memset(found, 0, FEATURES * sizeof(float))
    for row in range(count):
        line = lines + row
        found[
            TINY + (line.width > 12) + (line.width > 30) + (line.width > 55) + (line.width > 110)
            + (line.width > 300)
        ] += 1
        repeated = _seen(seen, line.exact)
        label = line.width <= LABEL_WIDTH and line.last != STOP and line.last != COMMA
        label = label and 2 * line.letters >= line.width - 6 and line.letters > 0
        run = run + 1 if label else 0
        found[SPACED] += line.after_blank
        found[FED] += line.after_feed
        found[INDENTED] += line.indent > 0
        found[ALIGNED] += line.gap > 2
        found[PROSE] += line.prose
        found[ENDS_STOP] += line.last == STOP
        found[ENDS_PAUSE] += line.last == COMMA or line.last == COLON
        found[OPENS_LOWER] += line.first == LOWER
        found[OPENS_DIGIT] += line.first == DIGIT
        found[OPENS_QUOTE] += line.first == QUOTE
        found[OPENS_MARK] += line.first > QUOTE
        found[REPEATED] += repeated
        found[LABEL] += label
        found[HEADINGS] += line.opener == HASH
        found[LAWFUL] += line.phrases[LEGAL] > 0 and line.prose != 0
        found[OPENING_LABELS] += label and found[IN_PARAGRAPHS] == 0
        if row:
            found[SAME_OPENING] += line.opening == lines[row - 1].opening
            found[RUNS_ON] += (
                line.first <= SYLLABLE and line.first != UPPER and not line.after_blank
                and lines[row - 1].prose != 0 and lines[row - 1].stops > 0
                and lines[row - 1].last != STOP
            )
        found[LABEL_RUN] = max(found[LABEL_RUN], run)
        found[WIDTH] += line.width
        found[IN_PROSE] += line.width * line.prose
        found[IN_PARAGRAPHS] += line.width * (line.width > 140)
        found[IN_DIGITS] += line.digits
        found[IN_SYMBOLS] += line.symbols
        found[IN_STOPS] += line.stops

        web = line.topics & ((1 << TOPICS) - 1)
        known = phrase = menu = False
        # Words with figures in the next cell are a table's row.
        row_of_table = line.last == DIGIT and line.words < 4 and (line.stops > 0 or line.gap > 2)
        found[WEB_REPEATS] += repeated and label and 3 * line.covered[WEB] >= line.letters
        is_path = line.first == LOWER and line.symbols > 0
        web = 0 if repeated or row_of_table or is_path or line.opener == HASH else web
        if web and line.width <= CLUTTER_WIDTH:
            known = label and line.first != LOWER and 10 * line.covered[WEB] >= 6 * line.letters
            menu = line.phrases[WEB] > 1 and line.bars + line.links > 1
            menu = menu or (line.phrases[WEB] > 2 and 2 * line.covered[WEB] >= line.letters)
            phrase = 3 * line.covered[WEB] >= line.letters or not line.phrases[WEB]
            phrase = phrase or (line.covered[WEB] >= 12 and 6 * line.covered[WEB] >= line.letters)
            label_topics |= web if known or menu else 0
            phrase_topics |= web if known or menu or phrase else 0
            telling |= web if known or menu or (phrase and not line.phrases[LEGAL]) else 0
        found[WEB_LABEL] += known
        found[WEB_PHRASE] += phrase and not known
        found[WEB_MENU] += menu
        # A site's links stand together, while a document's headings have text between them.
        link = known or menu or (phrase and line.last != STOP)
        if menu or (above and link):
            found[WEB_PAIRS] += 1
            pair_topics |= above | web
        above = web if link else 0
        # A page's prose stands between its menus.
        if link:
            found[WEB_BELOW if found[IN_PROSE] else WEB_ABOVE] += 1
            found[IN_ENCLOSED] = found[IN_PROSE] * (found[WEB_ABOVE] > 0)
        elif line.prose:
            found[WEB_BELOW] = 0
        if row < EDGE:
            found[HEAD_LABELS] += label
            found[HEAD_WEB] += known or menu or phrase
        if row >= count - EDGE:
            found[FOOT_LABELS] += label
            found[FOOT_WEB] += known or menu or phrase

    found[LINES] = count
    found[WEB_LABELS], found[WEB_PHRASES] = found[WEB_LABEL], found[WEB_PHRASE]
    found[WEB_MENUS], found[PAIR_TOPICS] = found[WEB_MENU], _bit_count(pair_topics)
    found[LABEL_TOPICS], found[PHRASE_TOPICS] = _bit_count(label_topics), _bit_count(phrase_topics)
    found[TITLED] = count > 0 and lines[0].opener == HASH and lines[0].links == 0
    for index in range(LOGARITHMS, TITLED):
        found[index] = sqrtf(found[index] / max(found[WIDTH], 1))
    for index in range(SHARES):
        found[index] = sqrtf(found[index] / max(count, 1))
    for index in range(SHARES, LOGARITHMS):
        found[index] = log1pf(found[index]) / (8 if index == WIDTH else 3)
    for index in range(TOPICS):
        found[FLAGS + index] = 0.5 * ((label_topics >> index & 1) + (phrase_topics >> index & 1))
    return telling & ~LAWFUL_TOPICS != 0 or found[LABEL_RUN] > 0.7


def describe(Scan scan not None, Py_ssize_t start, Py_ssize_t end):
    cdef float[::1] found
    cdef float own[FEATURES]
    if not 0 <= start <= end <= scan.count:
        raise ValueError("no such lines")
    if not (scan.topics or end - start > 7) or not _describe(scan.rows + start, end - start, own):
        return None
    found = features = np.empty(FEATURES, np.float32)
    memcpy(&found[0], own, sizeof(own))
    return features
