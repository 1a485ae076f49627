/* Features come back from Python as arrays, which anything may have changed. */
#include "forward.h"

static bool all_below(const int64_t *values, int64_t count, int64_t limit) {
    uint64_t signs = 0;
    for (int64_t n = 0; n < count; n++)
        signs |= values[n] | ((uint64_t)limit - 1 - values[n]);
    return !(signs >> 63);
}

/* Whether `starts` cuts `total` things into runs, of which none is empty. */
static bool are_runs(const int64_t *starts, int count, int total) {
    for (int n = 0; n < count; n++)
        if (starts[n] < 0 || starts[n] >= end_of_run(starts, n, count, total))
            return false;
    return true;
}

bool is_consistent(const Features *features) {
    const Structure *page = &features->structure;
    int64_t rows = features->rows, buckets = 1 << BUCKET_BITS;
    return are_runs(features->starts, rows, features->tokens) &&
           all_below(features->grams, 2 * (int64_t)features->tokens, buckets) &&
           all_below(features->ends, rows * ENDS, buckets) &&
           all_below(features->spans, 2 * rows * SPANS, rows + 1) &&
           are_runs(page->starts, page->distinct_labels, page->words) &&
           all_below(page->grams, page->words, buckets) &&
           all_below(page->labels, page->elements, page->distinct_labels) &&
           all_below(page->bounds, 2 * (int64_t)page->elements, rows + 1);
}
