/* A window as tokens, and what the files that compute its features share. */
#ifndef PURIFY_WINDOW_H
#define PURIFY_WINDOW_H

#include <math.h>

#include "reading.h"

enum {
    LONG_LINE = 80, /* The width from which a line may be a paragraph. */
    YEAR_DIGITS = 4,
    TABLED_COUNTS = 4096,
};

typedef struct {
    uint64_t hash;
    uint64_t pair; /* The hash of this token and the line's next. */
    int size;
    uint8_t kind;
    bool glued; /* Whether the next token follows with no space between. */
} Token;

/* A line that is not blank. */
typedef struct {
    int place;      /* Its index in the window. */
    int start, end; /* Its tokens. */
    int indent, blanks_above, words;
    int characters; /* From its first token to its last. */
    int width;      /* The same, but a Han character says about as much as three letters. */
    int tally[KINDS];
    uint64_t hash, last_pair;
} Row;

typedef struct {
    Scratch *scratch;
    Row *rows;
    Token *tokens;
    int row_count, token_count;
} Window;

/* Some rows in a row. */
typedef struct {
    int start, end;
} Run;

/* tokens.c */
void set_alphabet(const Alphabet *alphabet);
Window tokenise_window(Scratch *scratch, const Text *lines, int count);
/* Gives the number of tokens of `prefix` and `text` together, and points `tokens` at them. */
int tokenise_text(Scratch *scratch, const char *prefix, Text text, Token **tokens);

/* Each of these sets its own fields of each row's features, which start at zero. */
void add_shape(const Window *window, LineFeatures *numeric);
void add_repeats(const Window *window, LineFeatures *numeric);
void add_patterns(const Window *window, LineFeatures *numeric);
void prepare_patterns(void);
/* Needs each row's `copy_above`. Gives the strict run. */
Run add_runs(const Window *window, LineFeatures *numeric);

/* Also makes a row's last spans its containers. */
void read_structure(const Window *window, const Markup *markup, Features *found);

static const uint64_t MIXER = 0x9E3779B97F4A7C15u;

static inline uint64_t mix(uint64_t key, uint64_t salt) {
    uint64_t mixed = (key + salt) * MIXER;
    return mixed ^ (mixed >> 29);
}

static inline int64_t bucket(uint64_t hash, uint64_t salt) {
    return ((hash + salt) * MIXER) >> (64 - BUCKET_BITS);
}

static inline bool is_lettered(int kind) { return kind == LOWER || kind == UPPER || kind == HAN; }

static inline bool is_long(const Row *row) { return row->width >= LONG_LINE; }

extern float log_counts[TABLED_COUNTS];

/* 0.4 log(1 + count). */
static inline float log_count(int64_t count) {
    return count < TABLED_COUNTS ? log_counts[count] : log1pf(count) * 0.4f;
}

/* Numbers `keys` in the order in which each first comes, the same number for equal keys. */
typedef struct {
    int *of;
    int *sizes;
    int count;
} Groups;

Groups group(Scratch *scratch, const uint64_t *keys, int count);

#endif
