/* Cuts lines into hashed tokens.
 *
 * A token is a word (capitals, then small letters), a run of digits, or any other one character.
 */
#include "window.h"

enum {
    STEM = 6,           /* Letters of a word that count, so that most inflections share a token. */
    PADDING = STEM + 1, /* Spaces after a text, so that no read need check for its end. */
    LINK_END = 0xE000,  /* Stands for the `](address)` of a Markdown link. */
    ADDRESS_LIMIT = 1000,
    BRACKETED_LIMIT = 200,
};

static const Alphabet *alphabet;

void set_alphabet(const Alphabet *given) { alphabet = given; }

/* Characters beyond the basic plane all become its last one, a symbol. */
static void copy_points(Text text, uint16_t *restrict points) {
    const uint8_t *narrow = text.data;
    const uint32_t *wide = text.data;
    if (text.character_size == 1)
        for (int n = 0; n < text.length; n++)
            points[n] = narrow[n];
    else if (text.character_size == 2)
        memcpy(points, text.data, text.length * sizeof *points);
    else
        for (int n = 0; n < text.length; n++)
            points[n] = LEAST(wide[n], PLANE - 1u);
}

static bool is_plain(uint16_t point) { return point != '(' && point != ')' && point != '\n'; }

/* The place after the `)` that ends an address, or 0. An address may hold pairs of brackets. */
static int end_of_address(const uint16_t *points, int at, int length) {
    for (int parts = 0; parts < ADDRESS_LIMIT && at < length; parts++, at++) {
        if (points[at] == '(') {
            int limit = LEAST(length, at + 1 + BRACKETED_LIMIT);
            for (at++; at < limit && is_plain(points[at]);)
                at++;
            if (at == length || points[at] != ')')
                return 0;
        } else if (!is_plain(points[at])) {
            break;
        }
    }
    return at < length && points[at] == ')' ? at + 1 : 0;
}

/* In place. Gives the new length. */
static int drop_addresses(uint16_t *points, int length) {
    uint16_t has_bracket = 0;
    for (int at = 0; at < length; at++)
        has_bracket |= points[at] == ']';
    if (!has_bracket)
        return length;
    int kept = 0;
    for (int at = 0; at < length;) {
        bool opens = points[at] == ']' && at + 1 < length && points[at + 1] == '(';
        int end = opens ? end_of_address(points, at + 2, length) : 0;
        points[kept++] = end ? LINK_END : points[at];
        at = end ? end : at + 1;
    }
    return kept;
}

static uint64_t hash_of(const uint16_t *points, int size, int kind) {
    /* Numbers are all one token, but for those that could be years. */
    int stem = kind == DIGIT && size != YEAR_DIGITS ? 1 : LEAST(size, STEM);
    uint64_t letters = 0;
    for (int n = 0; n < STEM; n++)
        letters |= (uint64_t)alphabet->byte[points[n]] << 8 * n;
    letters &= (UINT64_C(1) << 8 * stem) - 1;
    return mix(letters | (uint64_t)alphabet->lower[points[0]] << 8 * STEM, 0);
}

/* Appends to `tokens` from `row->end` on, and sets the row's end, indent and characters. */
static void tokenise(uint16_t *points, int length, Token *restrict tokens, Row *row) {
    const uint8_t *kind_of = alphabet->kind;
    for (int n = 0; n < PADDING; n++)
        points[length + n] = ' ';
    int at = 0, count = row->end;
    while (at < length && kind_of[points[at]] == SPACE)
        at++;
    int first = at, last = at;
    while (at < length) {
        int start = at, kind = kind_of[points[at++]];
        if (kind == SPACE)
            continue;
        if (kind == UPPER && kind_of[points[at]] == UPPER)
            for (kind = SHOUT; kind_of[points[at]] == UPPER;)
                at++;
        if (kind < HAN || kind == SHOUT)
            for (int rest = kind == DIGIT ? DIGIT : LOWER; kind_of[points[at]] == rest;)
                at++;
        bool glued = kind_of[points[at]] != SPACE;
        uint64_t hash = hash_of(points + start, at - start, kind);
        tokens[count++] = (Token){hash, 0, at - start, kind, glued};
        last = at;
        at += !glued;
    }
    row->end = count;
    row->indent = first;
    row->characters = last - first;
}

static void sum_up(Row *row, Token *tokens) {
    uint64_t hash = 0;
    for (int n = row->start; n < row->end; n++) {
        uint64_t next = n + 1 < row->end ? tokens[n + 1].hash : 0;
        tokens[n].pair = mix(tokens[n].hash * 31 + next, 1);
        hash += tokens[n].pair;
        row->tally[tokens[n].kind]++;
    }
    const int *tally = row->tally;
    row->hash = hash;
    row->last_pair = tokens[MOST(row->end - 2, row->start)].pair;
    row->words = tally[LOWER] + tally[UPPER] + tally[SHOUT] + tally[DIGIT] + tally[HAN];
    row->width = row->characters + 2 * tally[HAN];
}

Window tokenise_window(Scratch *scratch, const Text *lines, int count) {
    int longest = 0, characters = 0;
    for (int place = 0; place < count; place++) {
        longest = MOST(longest, lines[place].length);
        characters += lines[place].length;
    }
    uint16_t *points = EMPTY(scratch, uint16_t, longest + PADDING);
    Window window = {scratch, ZEROS(scratch, Row, count), EMPTY(scratch, Token, characters), 0, 0};
    for (int place = 0; place < count; place++) {
        Row *row = &window.rows[window.row_count];
        row->place = place;
        row->start = row->end = window.token_count;
        copy_points(lines[place], points);
        tokenise(points, drop_addresses(points, lines[place].length), window.tokens, row);
        if (row->end > row->start)
            sum_up(row, window.tokens);
        if (row->end - row->start == row->tally[TAB]) {
            row->tally[TAB] = 0; /* Tabs alone leave a line blank, and the next gets its row. */
            continue;
        }
        row->blanks_above = window.row_count ? place - row[-1].place - 1 : 0;
        window.token_count = row->end;
        window.row_count++;
    }
    return window;
}

int tokenise_text(Scratch *scratch, const char *prefix, Text text, Token **tokens) {
    int offset = strlen(prefix), length = offset + text.length;
    uint16_t *points = EMPTY(scratch, uint16_t, length + PADDING);
    copy_points((Text){prefix, offset, 1}, points);
    copy_points(text, points + offset);
    Row row;
    row.end = 0;
    *tokens = EMPTY(scratch, Token, length);
    tokenise(points, length, *tokens, &row);
    return row.end;
}
