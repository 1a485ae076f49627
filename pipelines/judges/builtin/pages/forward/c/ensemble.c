/* Asks a model's first network about a window, and the others for as long as there is doubt. */
#include <math.h>

#include "forward.h"

enum {
    USUAL_ROWS = 400, /* A longer window costs more to ask about again, so it needs more doubt. */
    PARAGRAPH_WORDS = 12,
    CONTEXT = 2,
};
/* With fewer mistakes expected than this, against its content, a window is settled. */
static const double SETTLED = 0.2;
/* Keep at least this share of a page. With less, its comments would pass for an article. */
static const double LEAST_SHARE = 0.4;

bool in_question(float odds, int64_t words) { return odds < 1.5f + 0.7f * logf(1.f + words); }

static float to_chance(float odds) { return 1 / (1 + expf(-odds)); }

static bool is_settled(const Features *features, const float *chances) {
    double mistakes = 0, content = 0;
    for (int n = 0; n < features->rows; n++) {
        mistakes += features->line_weights[n] * LEAST(chances[n], 1 - chances[n]);
        content += features->line_weights[n] * (1 - chances[n]);
    }
    return mistakes <= SETTLED * MOST(1, (double)features->rows / USUAL_ROWS) * (content + 1);
}

/* The rows in question and those around their paragraphs, or else all. Gives their number. */
static int worth_another_look(Scratch *scratch, const Features *features, const float *odds,
                              int *rows) {
    int total = features->rows, count = 0;
    bool *wanted = ZEROS(scratch, bool, total);
    for (int n = 0; n < total; n++)
        if (in_question(odds[n], features->words[n])) {
            int reach = features->words[n] >= PARAGRAPH_WORDS ? CONTEXT : 0;
            for (int near = MOST(n - reach, 0); near <= LEAST(n + reach, total - 1); near++)
                wanted[near] = true;
        }
    for (int n = 0; n < total; n++)
        if (wanted[n])
            rows[count++] = n;
    if (count < LEAST_SHARE * total)
        for (count = 0; count < total; count++)
            rows[count] = count;
    return count;
}

/* The next pass gets the same memory, which is still in the cache. */
static void run(Scratch *scratch, Pass *pass, const Network *network, const Features *features,
                float *odds) {
    size_t used = scratch->used;
    pass(scratch, network, features, odds);
    scratch->used = used;
}

/* A row's chance comes from the mean of its log odds by the networks that were asked. */
static void ask(Scratch *scratch, Pass *pass, const Network *networks, int network_count,
                const Features *features, float *chances) {
    float *odds = EMPTY(scratch, float, features->rows);
    run(scratch, pass, &networks[0], features, odds);
    for (int n = 0; n < features->rows; n++)
        chances[n] = to_chance(odds[n]);
    if (network_count == 1 || is_settled(features, chances))
        return;

    int *rows = EMPTY(scratch, int, features->rows);
    int count = worth_another_look(scratch, features, odds, rows);
    Features rest = narrowed(scratch, features, rows, count);
    float *opinion = EMPTY(scratch, float, count);
    for (int asked = 2; asked <= network_count; asked++) {
        run(scratch, pass, &networks[asked - 1], &rest, opinion);
        for (int n = 0; n < count; n++) {
            odds[rows[n]] += opinion[n];
            chances[rows[n]] = to_chance(odds[rows[n]] / asked);
        }
        if (is_settled(features, chances))
            break;
    }
}

bool ask_networks(Scratch *scratch, Pass *pass, const Network *networks, int count,
                  const Features *features, float *chances) {
    if (setjmp(scratch->out_of_memory))
        return false;
    ask(scratch, pass, networks, count, features, chances);
    return true;
}
