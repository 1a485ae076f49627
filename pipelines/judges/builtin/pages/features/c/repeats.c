/* The features of what recurs in a window: lines, their forms, pairs of tokens, and terms. */
#include "window.h"

enum {
    TERM_LETTERS = 5,
    NEARBY = 5, /* Rows. */
};

/* Things count as equal by the top half of their hashes, as they did when models were trained. */
static uint64_t key_of(uint64_t hash) { return hash >> 32; }

/* A mean that is pulled towards zero when there are few items. */
static double mean(double sum, int count) { return sum / (count + 0.5); }

typedef struct {
    int above, below;
} Likes;

/* For each row, how many others have its key. */
static Likes *count_likes(const Window *window, const uint64_t *keys) {
    Groups groups = group(window->scratch, keys, window->row_count);
    int *met = ZEROS(window->scratch, int, groups.count);
    Likes *likes = EMPTY(window->scratch, Likes, window->row_count);
    for (int n = 0; n < window->row_count; n++) {
        int above = met[groups.of[n]]++;
        likes[n] = (Likes){above, groups.sizes[groups.of[n]] - above - 1};
    }
    return likes;
}

static void add_like_lines(const Window *window, LineFeatures *numeric) {
    enum { WHOLE, MARKS, FIRST_TOKEN, FIRST_PAIR, LAST_PAIR, FORMS };
    int count = window->row_count;
    uint64_t *keys[FORMS];
    for (int form = 0; form < FORMS; form++)
        keys[form] = EMPTY(window->scratch, uint64_t, count);
    for (int n = 0; n < count; n++) {
        const Row *row = &window->rows[n];
        const Token *first = &window->tokens[row->start], *end = &window->tokens[row->end];
        uint64_t marks = 0;
        bool has_year = false;
        for (const Token *token = first; token < end; token++) {
            marks += token->hash * !(is_lettered(token->kind) | (token->kind == SHOUT));
            has_year |= (token->kind == DIGIT) & (token->size == YEAR_DIGITS);
        }
        numeric[n].has_year = has_year;
        keys[WHOLE][n] = key_of(row->hash);
        keys[MARKS][n] = key_of(mix(marks, 3));
        keys[FIRST_TOKEN][n] = key_of(mix(first->hash, 3));
        keys[FIRST_PAIR][n] = key_of(mix(first->pair, 3));
        keys[LAST_PAIR][n] = key_of(mix(row->last_pair, 3));
    }
    Likes *likes[FORMS];
    for (int form = 0; form < FORMS; form++)
        likes[form] = count_likes(window, keys[form]);
    for (int n = 0; n < count; n++) {
        LineFeatures *line = &numeric[n];
        line->copies = log_count(likes[WHOLE][n].above + likes[WHOLE][n].below) * 2;
        line->copy_above = likes[WHOLE][n].above > 0;
        line->copy_below = likes[WHOLE][n].below > 0;
        if (window->rows[n].tally[DIGIT] > 1) { /* As in a date or a time. */
            line->same_marks_above = log_count(likes[MARKS][n].above) * 2;
            line->same_marks_below = log_count(likes[MARKS][n].below) * 2;
        }
        line->same_first_token_above = log_count(likes[FIRST_TOKEN][n].above) * 2;
        line->same_first_token_below = log_count(likes[FIRST_TOKEN][n].below) * 2;
        line->same_first_pair_above = log_count(likes[FIRST_PAIR][n].above) * 2;
        line->same_first_pair_below = log_count(likes[FIRST_PAIR][n].below) * 2;
        line->same_last_pair_above = log_count(likes[LAST_PAIR][n].above) * 2;
        line->same_last_pair_below = log_count(likes[LAST_PAIR][n].below) * 2;
    }
}

static void add_like_pairs(const Window *window, LineFeatures *numeric) {
    const Row *rows = window->rows;
    uint64_t *keys = EMPTY(window->scratch, uint64_t, window->token_count);
    for (int token = 0; token < window->token_count; token++)
        keys[token] = key_of(window->tokens[token].pair);
    Groups pairs = group(window->scratch, keys, window->token_count);
    int *last_row = EMPTY(window->scratch, int, pairs.count);
    memset(last_row, -1, pairs.count * sizeof *last_row);
    /* Pairs are numbered as they first come, so those of earlier rows are below `known`. */
    for (int n = 0, known = 0; n < window->row_count; n++) {
        int above = 0, in_line = 0, known_above = known, count = rows[n].end - rows[n].start;
        for (int token = rows[n].start; token < rows[n].end; token++) {
            int pair = pairs.of[token];
            above += pair < known_above;
            in_line += last_row[pair] == n;
            last_row[pair] = n;
            known = MOST(known, pair + 1);
        }
        numeric[n].pairs_seen_above = mean(above, count);
        numeric[n].pairs_seen_in_line = mean(in_line, count);
    }
    for (int n = 0; n < window->row_count; n++) {
        int below = 0;
        for (int token = rows[n].start; token < rows[n].end; token++)
            below += last_row[pairs.of[token]] > n;
        numeric[n].pairs_seen_below = mean(below, rows[n].end - rows[n].start);
    }
}

/* A term is a longer word, or two Han characters. Row `n` has those from `starts[n]` on. */
static Groups find_terms(const Window *window, int *starts) {
    uint64_t *keys = EMPTY(window->scratch, uint64_t, window->token_count);
    int count = 0;
    for (int n = 0; n < window->row_count; n++) {
        starts[n] = count;
        for (int at = window->rows[n].start; at < window->rows[n].end; at++) {
            const Token *token = &window->tokens[at];
            keys[count] = key_of(token->kind == HAN ? token->pair : token->hash);
            count += (token->kind == HAN) | (token->size >= TERM_LETTERS);
        }
    }
    starts[window->row_count] = count;
    return group(window->scratch, keys, count);
}

static bool is_nearby(int distance) { return (distance > 0) & (distance <= NEARBY); }

/* A run's "own" terms are those of which it has most uses, so that common words do not count. */
static void add_topic(const Window *window, Run run, Groups terms, const int *starts,
                      LineFeatures *numeric) {
    int *in_run = ZEROS(window->scratch, int, terms.count);
    for (int at = starts[run.start]; at < starts[run.end]; at++)
        in_run[terms.of[at]]++;
    for (int n = 0; n < window->row_count; n++) {
        int itself = n >= run.start && n < run.end, shared = 0, own = 0;
        for (int at = starts[n]; at < starts[n + 1]; at++) {
            int uses = in_run[terms.of[at]] - itself;
            shared += uses > 0;
            own += (uses > 1) & (2 * uses >= terms.sizes[terms.of[at]] - 1);
        }
        numeric[n].terms_in_run = mean(shared, starts[n + 1] - starts[n]) * 2;
        numeric[n].own_terms_in_run = mean(own, starts[n + 1] - starts[n]) * 2;
    }
}

static void add_cohesion(const Window *window, LineFeatures *numeric) {
    const Row *rows = window->rows;
    int count = window->row_count, *starts = EMPTY(window->scratch, int, count + 1);
    Groups terms = find_terms(window, starts);
    add_topic(window, add_runs(window, numeric), terms, starts, numeric);
    int *in_prose = ZEROS(window->scratch, int, terms.count);
    int *row_met = EMPTY(window->scratch, int, terms.count);

    memset(row_met, -1, terms.count * sizeof *row_met);
    for (int n = count - 1; n >= 0; n--) {
        int below = 0;
        for (int at = starts[n + 1] - 1; at >= starts[n]; at--) {
            int term = terms.of[at];
            below += is_nearby(row_met[term] - n);
            row_met[term] = n;
            in_prose[term] += is_long(&rows[n]);
        }
        numeric[n].terms_just_below = mean(below, starts[n + 1] - starts[n]);
    }

    /* Each term's row is now its first, so its first use is at a distance of zero. */
    int *cohesion = EMPTY(window->scratch, int, count); /* In 256ths. */
    double level = 0, width = 0;
    for (int n = 0; n < count; n++) {
        int repeated = 0, above = 0, used_in_prose = 0, own = starts[n + 1] - starts[n];
        double uses = 0;
        for (int at = starts[n]; at < starts[n + 1]; at++) {
            int term = terms.of[at], other_uses = in_prose[term] - is_long(&rows[n]);
            repeated += terms.sizes[term] > 1;
            above += is_nearby(n - row_met[term]);
            row_met[term] = n;
            used_in_prose += other_uses > 0;
            uses += log_count(other_uses) * 2;
        }
        numeric[n].terms_repeated = mean(repeated, own);
        numeric[n].terms_just_above = mean(above, own);
        numeric[n].terms_in_prose = mean(used_in_prose, own);
        numeric[n].term_uses_in_prose = mean(uses, own);
        cohesion[n] = mean(uses, own) * 256;
        level += (double)cohesion[n] * rows[n].width;
        width += rows[n].width;
    }

    /* The same against the window's own level, which differs by language and length. */
    level /= width;
    for (int n = 0; n < count; n++) {
        numeric[n].window_cohesion = level / 256;
        numeric[n].relative_cohesion = LEAST(cohesion[n] / (level + 16), 3) - 1;
    }
}

void add_repeats(const Window *window, LineFeatures *numeric) {
    /* Each gets the memory of the one before, which is still in the cache. */
    size_t used = window->scratch->used;
    add_like_lines(window, numeric);
    window->scratch->used = used;
    add_like_pairs(window, numeric);
    window->scratch->used = used;
    add_cohesion(window, numeric);
    window->scratch->used = used;
}
