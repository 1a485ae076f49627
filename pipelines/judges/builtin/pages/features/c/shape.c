/* The features of a line's shape, and of its place in the window. */
#include "window.h"

enum { SHORT_LINE_WORDS = 3 };

static void add_own_shape(const Row *row, const Token *tokens, LineFeatures *line) {
    float count = row->end - row->start;
    for (int kind = 0; kind < KINDS; kind++)
        line->share_of[kind] = sqrtf(row->tally[kind] / count);
    line->starts_with[tokens[row->start].kind] = 1;
    line->ends_with[tokens[row->end - 1].kind] = 1;
    line->width = log_count(row->width) * 2 - 3;
    line->words = log_count(row->words) * 2 - 1.5f;
    line->linear_width = LEAST(row->width / 400.f, 2);
    line->token_width = LEAST(row->width / count, 20) / 6 - 1;
    line->sentences = log_count(row->tally[STOP] + row->tally[CRY]) * 2;
    line->commas = log_count(row->tally[COMMA]) * 2;
    line->indented = row->indent > 0;
    line->indent = log_count(row->indent);
    line->blank_above = row->blanks_above > 0;
    line->blanks_above = row->blanks_above > 1;
}

static void add_place(const Row *rows, int count, LineFeatures *numeric) {
    double width = 0, prose = 0, spaced = 0, indented = 0, short_lines = 0;
    for (int n = count - 1, next_long = count; n >= 0; n--) {
        width += rows[n].width;
        prose += rows[n].width * is_long(&rows[n]);
        spaced += rows[n].blanks_above > 0;
        indented += rows[n].indent > 0;
        short_lines += rows[n].words <= SHORT_LINE_WORDS;
        next_long = is_long(&rows[n]) ? n : next_long;
        numeric[n].lines_until_long = log_count(next_long - n);
    }
    float window_width = log_count(width) - 3.5f;
    double width_above = 0, prose_above = 0;
    for (int n = 0, last_long = -1; n < count; n++) {
        LineFeatures *line = &numeric[n];
        last_long = is_long(&rows[n]) ? n : last_long;
        line->position = (n + 0.5) / count * 2 - 1;
        line->lines_above = log_count(n) - 1.5f;
        line->lines_below = log_count(count - n - 1) - 1.5f;
        line->window_lines = log_count(count) - 2;
        line->window_width = window_width;
        line->text_above = width_above / width * 2 - 1;
        line->prose_above = prose_above / (prose + 1) * 2 - 1;
        line->window_prose = prose / width;
        line->share_of_window = sqrt(rows[n].width / width) * 3;
        line->window_spaced_lines = spaced / count;
        line->window_indented_lines = indented / count;
        line->window_short_lines = short_lines / count;
        line->lines_since_long = log_count(n - last_long);
        width_above += rows[n].width;
        prose_above += rows[n].width * is_long(&rows[n]);
    }
}

void add_shape(const Window *window, LineFeatures *numeric) {
    const Row *rows = window->rows;
    const Token *tokens = window->tokens;
    for (int n = 0; n < window->row_count; n++)
        add_own_shape(&rows[n], tokens, &numeric[n]);
    for (int n = 1; n < window->row_count; n++) {
        bool alike = tokens[rows[n].start].hash == tokens[rows[n - 1].start].hash;
        numeric[n].starts_like_previous = numeric[n - 1].starts_like_next = alike;
        numeric[n - 1].blank_below = numeric[n].blank_above;
    }
    add_place(rows, window->row_count, numeric);
}
