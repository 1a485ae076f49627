/* Pairs of tokens that show in any language, and tell an editor's text from a reader's. */
#include <stddef.h>

#include "window.h"

#define FEATURE(name) (offsetof(LineFeatures, name) / sizeof(float))
#define A(kind) (1 << kind)
#define WORD (A(LOWER) | A(UPPER) | A(SHOUT) | A(HAN))

enum { SPACED = 1, GLUED = 2 };

static const struct {
    int feature, first, between, second;
} PATTERNS[] = {
    {FEATURE(lower_after_stop), A(STOP) | A(CRY), SPACED, A(LOWER)}, /* yes. but */
    {FEATURE(no_space_after_mark), A(STOP) | A(CRY) | A(COMMA), GLUED, A(LOWER) | A(UPPER)},
    {FEATURE(space_before_mark), A(LOWER) | A(UPPER), SPACED, A(COMMA) | A(STOP) | A(CRY)},
    {FEATURE(doubled_cry), A(CRY), GLUED, A(CRY) | A(STOP)},                     /* yes!! */
    {FEATURE(doubled_stop), A(STOP), GLUED, A(STOP) | A(CRY)},                   /* yes.. */
    {FEATURE(clock_time), A(COLON), GLUED, A(DIGIT)},                            /* 10:30 */
    {FEATURE(numeric_date), A(STOP) | A(BAR) | A(DASH), GLUED, A(DIGIT)},        /* 1/2/2020 */
    {FEATURE(mark_inside_quote), A(STOP) | A(COMMA), GLUED, A(QUOTE)},           /* yes," she */
    {FEATURE(mark_outside_quote), A(QUOTE), SPACED | GLUED, A(COMMA) | A(DASH)}, /* yes", she */
    {FEATURE(two_capitalised), A(UPPER), SPACED, A(UPPER)},                      /* Ann Lee */
    {FEATURE(camel_case), A(LOWER), GLUED, A(UPPER) | A(SHOUT)},                 /* homeAbout */
    {FEATURE(word_and_colon), WORD, GLUED, A(COLON)},                            /* Photo: */
    {FEATURE(smiley), A(COLON) | A(DASH) | A(BRACKET), GLUED, A(BRACKET)},       /* :) */
    {FEATURE(number_and_word), A(DIGIT), SPACED | GLUED, WORD},                  /* 3 hours */
    {FEATURE(two_plain_words), A(LOWER), SPACED, A(LOWER)},
};
enum { NO_PATTERN = sizeof PATTERNS / sizeof *PATTERNS };

/* By the first token's kind, the second's, and whether they are glued. */
static uint8_t pattern_of[KINDS][KINDS][2];

void prepare_patterns(void) {
    memset(pattern_of, NO_PATTERN, sizeof pattern_of);
    for (int n = 0; n < NO_PATTERN; n++)
        for (int first = 0; first < KINDS; first++)
            for (int second = 0; second < KINDS; second++)
                for (int glued = 0; glued < 2; glued++)
                    if (PATTERNS[n].first & A(first) && PATTERNS[n].second & A(second) &&
                        PATTERNS[n].between & (glued ? GLUED : SPACED))
                        pattern_of[first][second][glued] = n;
}

void add_patterns(const Window *window, LineFeatures *numeric) {
    const Token *tokens = window->tokens;
    for (int n = 0; n < window->row_count; n++) {
        const Row *row = &window->rows[n];
        int counts[NO_PATTERN + 1] = {0};
        for (int at = row->start; at + 1 < row->end; at++)
            counts[pattern_of[tokens[at].kind][tokens[at + 1].kind][tokens[at].glued]]++;
        /* From 0 to 2. A longer line needs more of a pattern to show as much. */
        float *line = (float *)&numeric[n], damping = 1 + (row->end - row->start) / 30.f;
        for (int pattern = 0; pattern < NO_PATTERN; pattern++)
            line[PATTERNS[pattern].feature] = 2 * counts[pattern] / (counts[pattern] + damping);
    }
}
