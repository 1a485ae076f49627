/* Spares a second opinion the plain junk of a page. */
#include "forward.h"

int *renumbering(Scratch *scratch, const int *rows, int count, int total) {
    int *before = EMPTY(scratch, int, total + 1);
    for (int n = 0, met = 0; n <= total; n++) {
        before[n] = met;
        met += met < count && rows[met] == n;
    }
    return before;
}

static void *chosen(Scratch *scratch, const void *array, size_t size, const int *rows, int count) {
    char *copy = take_bytes(scratch, size * count);
    for (int n = 0; n < count; n++)
        memcpy(copy + size * n, (const char *)array + size * rows[n], size);
    return copy;
}

/* Only the elements that still hold a row. */
static Structure narrowed_page(Scratch *scratch, Structure page, const int *before) {
    const int64_t *lows = page.bounds, *highs = page.bounds + page.elements;
    int count = 0, *filled = EMPTY(scratch, int, page.elements);
    for (int n = 0; n < page.elements; n++)
        if (before[highs[n]] > before[lows[n]])
            filled[count++] = n;
    page.elements = count;
    page.numeric = chosen(scratch, page.numeric, sizeof *page.numeric, filled, count);
    page.labels = chosen(scratch, page.labels, sizeof *page.labels, filled, count);
    page.bounds = EMPTY(scratch, int64_t, 2 * count);
    for (int n = 0; n < count; n++) {
        page.bounds[n] = before[lows[filled[n]]];
        page.bounds[count + n] = before[highs[filled[n]]];
    }
    return page;
}

Features narrowed(Scratch *scratch, const Features *all, const int *rows, int count) {
    if (count == all->rows)
        return *all;
    const int *before = renumbering(scratch, rows, count, all->rows);
    Features rest = {
        .rows = count,
        .words = chosen(scratch, all->words, sizeof *all->words, rows, count),
        .numeric = chosen(scratch, all->numeric, sizeof *all->numeric, rows, count),
        .ends = chosen(scratch, all->ends, ENDS * sizeof *all->ends, rows, count),
        .line_weights = chosen(scratch, all->line_weights, sizeof(float), rows, count),
        .starts = EMPTY(scratch, int64_t, count),
        .grams = EMPTY(scratch, int64_t, 2 * all->tokens),
        .spans = EMPTY(scratch, int64_t, 2 * count * SPANS),
    };
    for (int n = 0; n < count; n++) {
        int start = all->starts[rows[n]];
        int size = end_of_run(all->starts, rows[n], all->rows, all->tokens) - start;
        memcpy(rest.grams + 2 * rest.tokens, all->grams + 2 * start, 2 * sizeof(int64_t) * size);
        rest.starts[n] = rest.tokens;
        rest.tokens += size;
        for (int side = 0; side < 2; side++)
            for (int span = 0; span < SPANS; span++)
                rest.spans[(side * count + n) * SPANS + span] =
                    before[all->spans[(side * all->rows + rows[n]) * SPANS + span]];
    }
    if (all->structure.elements) {
        rest.structure = narrowed_page(scratch, all->structure, before);
        rest.structure.lines =
            chosen(scratch, all->structure.lines, sizeof(MarkupFeatures), rows, count);
    }
    return rest;
}
