/* Reads a window: the buckets of its words and its spans here, the rest in the other files. */
#include "window.h"

float log_counts[TABLED_COUNTS];

void prepare_features(const Alphabet *alphabet) {
    set_alphabet(alphabet);
    prepare_patterns();
    for (int count = 0; count < TABLED_COUNTS; count++)
        log_counts[count] = log1pf(count) * 0.4f;
}

static void read_tokens(const Window *window, Features *found) {
    int64_t *grams = found->grams = EMPTY(window->scratch, int64_t, 2 * window->token_count);
    for (int n = 0; n < window->token_count; n++) {
        const Token *token = &window->tokens[n];
        grams[2 * n] = bucket(token->hash, 0);
        grams[2 * n + 1] = bucket(token->pair, 0);
    }
}

static void read_rows(const Window *window, Features *found) {
    int count = window->row_count;
    found->places = EMPTY(window->scratch, int64_t, count);
    found->words = EMPTY(window->scratch, int64_t, count);
    found->starts = EMPTY(window->scratch, int64_t, count);
    found->ends = EMPTY(window->scratch, int64_t, count * ENDS);
    found->line_weights = EMPTY(window->scratch, float, count);
    for (int n = 0; n < count; n++) {
        const Row *row = &window->rows[n];
        const Token *first = &window->tokens[row->start];
        const uint64_t ends[ENDS] = {first->hash, first->pair, row->last_pair, row->hash};
        for (int end = 0; end < ENDS; end++)
            found->ends[n * ENDS + end] = bucket(ends[end], end + 1);
        found->places[n] = row->place;
        found->words[n] = row->words;
        found->starts[n] = row->start;
        found->line_weights[n] = sqrt(row->width) * sqrt(sqrt(row->width));
    }
}

/* A block is a run of rows with one indent and no blank line. */
static int end_of_block(const Row *rows, int start, int count) {
    int end = start + 1;
    while (end < count && !rows[end].blanks_above && rows[end].indent == rows[start].indent)
        end++;
    return end;
}

static void read_spans(const Window *window, Features *found) {
    int count = window->row_count, block = 0, block_end = 0;
    found->spans = EMPTY(window->scratch, int64_t, 2 * count * SPANS);
    for (int n = 0; n < count; n++) {
        if (n == block_end) {
            block = n;
            block_end = end_of_block(window->rows, n, count);
        }
        const int spans[SPANS][2] = {{block, block_end}, {n - 4, n + 5}, {n - 24, n + 25}};
        for (int span = 0; span < SPANS; span++) {
            found->spans[n * SPANS + span] = MOST(spans[span][0], 0);
            found->spans[(count + n) * SPANS + span] = LEAST(spans[span][1], count);
        }
    }
}

bool read_features(
    Scratch *scratch, const Text *lines, int count, const Markup *markup, Features *found) {
    if (setjmp(scratch->out_of_memory))
        return false;
    Window window = tokenise_window(scratch, lines, count);
    *found = (Features){.rows = window.row_count, .tokens = window.token_count};
    if (!window.row_count)
        return true;
    read_tokens(&window, found);
    read_rows(&window, found);
    read_spans(&window, found);
    found->numeric = ZEROS(scratch, LineFeatures, window.row_count);
    add_shape(&window, found->numeric);
    add_repeats(&window, found->numeric);
    add_patterns(&window, found->numeric);
    if (markup)
        read_structure(&window, markup, found);
    return true;
}
