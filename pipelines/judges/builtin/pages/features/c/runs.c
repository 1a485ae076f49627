/* The features of the window's densest run of paragraphs, which is most often its article. */
#include "window.h"

/* What a line costs a run, in characters. The strict run stops at the bylines of comments. */
enum { LOOSE_COST = 20, STRICT_COST = 90 };

/* The share of a row's tokens that stand in Markdown links. */
static float link_share(const Row *row, const Token *tokens) {
    int linked = 0;
    for (int at = row->start, opened = at; at < row->end && row->tally[LINK]; at++) {
        if (tokens[at].kind == LINK) {
            linked += at + 1 - opened;
            opened = at + 1;
        } else if (tokens[at].kind == SQUARE)
            opened = at;
    }
    return (float)linked / (row->end - row->start);
}

/* Kadane's algorithm, over what each row says less its cost. */
static Run best_run(const Window *window, const LineFeatures *numeric, int cost) {
    Run best = {0}, run = {0};
    double most = 0, sum = 0;
    for (int n = 0; n < window->row_count; n++) {
        const Row *row = &window->rows[n];
        double said = LEAST(row->width, 600) * (1 - numeric[n].markdown_links);
        bool has_sentence = row->tally[STOP] + row->tally[CRY] + row->tally[COMMA];
        if (sum <= 0)
            run.start = n, sum = 0;
        sum += said * (is_long(row) ? 1 : 0.3) * (has_sentence ? 1 : 0.5) *
                   (numeric[n].copy_above ? 0.2 : 1) - cost;
        run.end = n + 1;
        if (sum > most)
            best = run, most = sum;
    }
    return best;
}

Run add_runs(const Window *window, LineFeatures *numeric) {
    for (int n = 0; n < window->row_count; n++)
        numeric[n].markdown_links = link_share(&window->rows[n], window->tokens);
    Run loose = best_run(window, numeric, LOOSE_COST);
    Run strict = best_run(window, numeric, STRICT_COST);
    for (int n = 0; n < window->row_count; n++) {
        numeric[n].in_loose_run = n >= loose.start && n < loose.end;
        numeric[n].lines_until_loose_run = log_count(MOST(loose.start - n, 0));
        numeric[n].lines_since_loose_run = log_count(MOST(n + 1 - loose.end, 0));
        numeric[n].in_strict_run = n >= strict.start && n < strict.end;
        numeric[n].lines_until_strict_run = log_count(MOST(strict.start - n, 0));
        numeric[n].lines_since_strict_run = log_count(MOST(n + 1 - strict.end, 0));
    }
    return strict;
}
