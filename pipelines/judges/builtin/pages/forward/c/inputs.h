/* The start of the pass: from a row's words, features and ancestors to its first state. */
#include <math.h>

#include "kernels.h"

/* Compilers turn a memcpy of some hundred bytes into a slow instruction. */
INLINE int16_t *append(int16_t *to, const int16_t *from, int count) {
    int vectors = count / (2 * LANES), whole = vectors * 2 * LANES;
    _Pragma("GCC unroll 64") for (int n = 0; n < vectors; n++)
        memcpy(to + n * 2 * LANES, from + n * 2 * LANES, sizeof(Vector));
    memcpy(to + whole, from + whole, (count - whole) * sizeof *to);
    return to + count;
}

/* Looking all the rows up first lets the CPU wait for many of them at once. */
static uint16_t *rows_of(Scratch *scratch, const Network *network, const int64_t *grams,
                         int count) {
    uint16_t *rows = EMPTY(scratch, uint16_t, count);
    for (int n = 0; n < count; n++) {
        Buckets group = network->buckets[(uint64_t)grams[n] / 32];
        uint32_t bit = (uint64_t)grams[n] % 32, is_known = group.known >> bit & 1;
        rows[n] = (group.first_row + __builtin_popcount(group.known & ~(~0u << bit))) * is_known;
        __builtin_prefetch(network->embeddings + rows[n] * WORD, 0, 2);
    }
    return rows;
}

INLINE int16_t *embed(const Network *network, const uint16_t *rows, int count, float scale,
                      int16_t *out) {
    int32_t sums[WORD] = {0};
    for (int at = 0; at < count; at++)
        _Pragma("GCC unroll 1") for (int n = 0; n < WORD; n++)
            sums[n] += network->embeddings[rows[at] * WORD + n];
    float scaled[WORD];
    for (int n = 0; n < WORD; n++)
        scaled[n] = sums[n] * (scale * network->embedding_unit);
    return narrow(out, scaled, WORD);
}

static float *element_units(Scratch *scratch, const Network *network, const Structure *page) {
    const uint16_t *words = rows_of(scratch, network, page->grams, page->words);
    int16_t *labels = EMPTY(scratch, int16_t, page->distinct_labels * WORD);
    for (int n = 0; n < page->distinct_labels; n++) {
        int start = page->starts[n];
        int size = end_of_run(page->starts, n, page->distinct_labels, page->words) - start;
        embed(network, words + start, size, 1 / sqrtf(size), labels + n * WORD);
    }
    enum { WIDTH = WORD + ELEMENT_FLOATS };
    int16_t *inputs = EMPTY(scratch, int16_t, (size_t)page->elements * WIDTH);
    for (size_t n = 0; n < (size_t)page->elements; n++) {
        float wide[PANEL] = {0};
        int16_t numeric[PANEL];
        memcpy(wide, &page->numeric[n], sizeof(ElementFeatures));
        narrow(numeric, wide, PANEL);
        int16_t *in = append(inputs + n * WIDTH, labels + page->labels[n] * WORD, WORD);
        append(in, numeric, ELEMENT_FLOATS);
    }
    return apply(scratch, &network->element, inputs, page->elements, RELU);
}

/* For each row, log(1 + the sum of its ancestors' units). */
static float *inherited(Scratch *scratch, const Network *network, const Features *features) {
    const Structure *page = &features->structure;
    const float *units = element_units(scratch, network, page);
    float *sums = ZEROS(scratch, float, (features->rows + 1) * ELEMENT);
    for (int n = 0; n < page->elements; n++, units += PADDED(ELEMENT)) {
        int64_t low = page->bounds[n], high = page->bounds[page->elements + n];
        /* Half of an element's units reach all its lines in full. The rest fade with its size. */
        float scaled[ELEMENT], fading = 1 / sqrtf(high - low);
        for (int unit = 0; unit < ELEMENT; unit++)
            scaled[unit] = units[unit] * (unit < ELEMENT / 2 ? 1 : fading);
        for (int unit = 0; unit < ELEMENT; unit++)
            sums[low * ELEMENT + unit] += scaled[unit];
        for (int unit = 0; unit < ELEMENT; unit++)
            sums[high * ELEMENT + unit] -= scaled[unit];
    }
    size_t size = features->rows * ELEMENT;
    for (size_t n = ELEMENT; n < size; n++)
        sums[n] += sums[n - ELEMENT];
    for (size_t n = 0; n < size; n++)
        sums[n] = logarithm(1 + sums[n]);
    return sums;
}

/* Rows go through a layer so many at a time, so that their inputs stay in the nearest cache. */
enum { CHUNK = 4 * TILE_ROWS };

static float *first_states(Scratch *scratch, const Network *network, const Features *features) {
    int count = features->rows;
    const uint16_t *grams = rows_of(scratch, network, features->grams, 2 * features->tokens);
    const uint16_t *ends = rows_of(scratch, network, features->ends, count * ENDS);
    const Structure *page = features->structure.elements ? &features->structure : NULL;
    const Layer *layer = page ? &network->line_with_markup : &network->line;
    const float *ancestors = page ? inherited(scratch, network, features) : NULL;
    float *states = EMPTY(scratch, float, count * STATE), units[CHUNK * LINE];
    int16_t *inputs = ZEROS(scratch, int16_t, CHUNK * 2 * layer->pairs);
    int16_t narrow_units[CHUNK * LINE];
    for (int first = 0; first < count; first += CHUNK) {
        int rows = LEAST(CHUNK, count - first);
        for (int row = 0, n = first; row < rows; row++, n++) {
            int start = features->starts[n];
            int size = end_of_run(features->starts, n, count, features->tokens) - start;
            int16_t *in = inputs + row * 2 * layer->pairs;
            in = embed(network, grams + 2 * start, 2 * size, 1 / sqrtf(size), in);
            in = embed(network, ends + n * ENDS, ENDS, 1, in);
            in = narrow(in, (const float *)&features->numeric[n], LINE_FLOATS);
            if (page) {
                in = narrow(in, ancestors + n * ELEMENT, ELEMENT);
                narrow(in, (const float *)&page->lines[n], MARKUP_FLOATS);
            }
        }
        multiply_sparse(layer, inputs, rows, units, RELU);
        narrow(narrow_units, units, rows * LINE);
        multiply(&network->line_out, narrow_units, rows, states + first * STATE, LINEAR);
    }
    return states;
}
