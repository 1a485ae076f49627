/* The start of the pass: from a row's words, features and ancestors to its first state. */
#include <math.h>

#include "kernels.h"

/* Looking all the rows up first lets the CPU wait for many of them at once. */
static uint16_t *rows_of(Scratch *scratch, const Network *network, const int64_t *grams,
                         int count) {
    uint16_t *rows = EMPTY(scratch, uint16_t, count);
    for (int n = 0; n < count; n++)
        rows[n] = network->row_of[grams[n]];
    for (int n = 0; n < count; n++)
        __builtin_prefetch(network->embeddings + rows[n] * WORD, 0, 2);
    return rows;
}

INLINE void embed(const Network *network, const uint16_t *rows, int count, float scale,
                  float *out) {
    Vector sums[WORD / LANES] = {0};
    for (int at = 0; at < count; at++)
        for (int n = 0; n < WORD / LANES; n++)
            sums[n] += ((const Vector *)(network->embeddings + rows[at] * WORD))[n];
    for (int n = 0; n < WORD / LANES; n++)
        ((Vector *)out)[n] = sums[n] * scale;
}

static float *element_units(Scratch *scratch, const Network *network, const Structure *page) {
    const uint16_t *words = rows_of(scratch, network, page->grams, page->words);
    float *labels = EMPTY(scratch, float, page->distinct_labels * WORD);
    for (int n = 0; n < page->distinct_labels; n++) {
        int start = page->starts[n];
        int size = end_of_run(page->starts, n, page->distinct_labels, page->words) - start;
        embed(network, words + start, size, 1 / sqrtf(size), labels + n * WORD);
    }
    int width = network->element.inputs;
    float *inputs = EMPTY(scratch, float, (size_t)page->elements * width);
    for (size_t n = 0; n < (size_t)page->elements; n++) {
        memcpy(inputs + n * width, labels + page->labels[n] * WORD, WORD * sizeof(float));
        memcpy(inputs + n * width + WORD, &page->numeric[n], sizeof(ElementFeatures));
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

/* Compilers turn a memcpy of some hundred bytes into a slow instruction. */
INLINE float *append(float *to, const void *from, int floats) {
    int vectors = floats / LANES, whole = vectors * LANES;
    _Pragma("GCC unroll 64") for (int n = 0; n < vectors; n++)
        ((Vector *)to)[n] = ((const Vector *)from)[n];
    memcpy(to + whole, (const float *)from + whole, (floats - whole) * sizeof(float));
    return to + floats;
}

static float *first_states(Scratch *scratch, const Network *network, const Features *features) {
    int count = features->rows;
    const uint16_t *grams = rows_of(scratch, network, features->grams, 2 * features->tokens);
    const uint16_t *ends = rows_of(scratch, network, features->ends, count * ENDS);
    const float *ancestors = NULL;
    Layer layer = features->structure.elements ? network->line_with_markup : network->line;
    if (features->structure.elements)
        ancestors = inherited(scratch, network, features);
    float *states = EMPTY(scratch, float, count * STATE), units[CHUNK * LINE];
    float *inputs = EMPTY(scratch, float, CHUNK * layer.inputs);
    for (int first = 0; first < count; first += CHUNK) {
        int rows = LEAST(CHUNK, count - first);
        float *in = inputs;
        for (int n = first; n < first + rows; n++) {
            int start = features->starts[n];
            int size = end_of_run(features->starts, n, count, features->tokens) - start;
            embed(network, grams + 2 * start, 2 * size, 1 / sqrtf(size), in);
            embed(network, ends + n * ENDS, ENDS, 1, in + WORD);
            in = append(in + 2 * WORD, &features->numeric[n], LINE_FLOATS);
            if (ancestors) {
                in = append(in, ancestors + n * ELEMENT, ELEMENT);
                in = append(in, &features->structure.lines[n], MARKUP_FLOATS);
            }
        }
        multiply_sparse(&layer, inputs, rows, units, RELU);
        multiply(&network->line_out, units, rows, states + first * STATE, LINEAR);
    }
    return states;
}
