/* Cuts lines into hashed tokens.
 *
 * A token is a word (capitals, then small letters), a run of digits, or any other one character.
 */
#include "window.h"

enum {
    STEM = 6,           /* Letters of a word that count, so that most inflections share a token. */
    PADDING = 8,        /* Room after a text, so that no read need check for its end. */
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

/* A text, and what is found of each of its characters. */
typedef struct {
    uint16_t *points;
    uint8_t *kinds, *bytes;
    int *starts, *ends; /* Of each token. */
} Characters;

static Characters room_for(Scratch *scratch, int length) {
    length += PADDING;
    return (Characters){
        EMPTY(scratch, uint16_t, length), EMPTY(scratch, uint8_t, length),
        EMPTY(scratch, uint8_t, length), EMPTY(scratch, int, length), EMPTY(scratch, int, length),
    };
}

/* Gives the number of tokens. Where a word ends cannot be predicted, so no branch asks. */
static int find_tokens(Characters text, int length) {
    /* The kinds that go on with a token after each. */
    static const uint32_t JOINS[KINDS] = {
        [LOWER] = 1 << LOWER, [UPPER] = 1 << UPPER | 1 << LOWER, [DIGIT] = 1 << DIGIT,
    };
    const uint8_t *kind_of = alphabet->kind, *byte_of = alphabet->byte;
    int count = 0;
    text.points[length] = ' ';
    /* Each character moves the end of its token, and a space that of none. */
    for (int at = 0, joins = 0; at <= length; at++) {
        int point = text.points[at], kind = kind_of[point], is_space = kind == SPACE;
        text.kinds[at] = kind;
        text.bytes[at] = byte_of[point];
        text.starts[count] = at;
        count += ((joins >> kind & 1) | is_space) ^ 1;
        text.ends[count - 1 + is_space] = at + 1;
        joins = JOINS[kind];
    }
    return count;
}

static uint64_t hash_of(Characters text, int start, int size, int kind) {
    /* Numbers are all one token, but for those that could be years. */
    int stem = (kind == DIGIT) & (size != YEAR_DIGITS) ? 1 : LEAST(size, STEM);
    uint64_t letters;
    memcpy(&letters, text.bytes + start, PADDING); /* The CPU is little-endian. */
    letters &= (UINT64_C(1) << 8 * stem) - 1;
    return mix(letters | (uint64_t)alphabet->lower[text.points[start]] << 8 * STEM, 0);
}

/* Appends to `tokens` from `row->end` on, and sets the row's end, indent and characters. */
static void tokenise(Characters text, int length, Token *restrict tokens, Row *row) {
    int count = find_tokens(text, length);
    memset(text.bytes + length, 0, PADDING);
    for (int n = 0; n < count; n++) {
        int start = text.starts[n], end = text.ends[n], kind = text.kinds[start];
        kind += ((kind == UPPER) & (text.kinds[start + 1] == UPPER)) * (SHOUT - UPPER);
        uint64_t hash = hash_of(text, start, end - start, kind);
        tokens[row->end + n] = (Token){hash, 0, end - start, kind, text.kinds[end] != SPACE};
    }
    row->end += count;
    row->indent = count ? text.starts[0] : length;
    row->characters = count ? text.ends[count - 1] - text.starts[0] : 0;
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
    Characters text = room_for(scratch, longest);
    Window window = {scratch, ZEROS(scratch, Row, count), EMPTY(scratch, Token, characters), 0, 0};
    for (int place = 0; place < count; place++) {
        Row *row = &window.rows[window.row_count];
        row->place = place;
        row->start = row->end = window.token_count;
        copy_points(lines[place], text.points);
        tokenise(text, drop_addresses(text.points, lines[place].length), window.tokens, row);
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
    *tokens = EMPTY(scratch, Token, length);
    size_t used = scratch->used;
    Characters whole = room_for(scratch, length);
    for (int n = 0; n < offset; n++)
        whole.points[n] = prefix[n];
    copy_points(text, whole.points + offset);
    Row row;
    row.end = 0;
    tokenise(whole, length, *tokens, &row);
    scratch->used = used;
    return row.end;
}
