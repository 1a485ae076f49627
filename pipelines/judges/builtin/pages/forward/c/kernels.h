/* The arithmetic of the pass, on vectors of LANES floats or pairs. The including file defines
 * LANES, the TILE_ROWS of a product that fit the CPU's registers at once, how `Sums` of products of
 * pairs are kept, and how two vectors of floats NARROW to 16 bits, rounded and cut off. */
#include "forward.h"

typedef float Vector __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));
typedef int32_t Bits __attribute__((vector_size(sizeof(Vector)), aligned(2), may_alias));
enum { VECTORS = PANEL / LANES };
enum { MOST_PAIRS = (2 * WORD + LINE_FLOATS + ELEMENT + MARKUP_FLOATS + 1) / 2 };

typedef enum { LINEAR, RELU, ADDED } Output;

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

/* Some of a layer's pairs of inputs. Leaving out those that are zero changes no sum. */
typedef struct {
    int count, pairs[MOST_PAIRS];
} Live;

INLINE Vector relu(Vector x) { return (Vector)((Bits)x & (x > 0)); }

/* Appends floats, at least a PANEL of them, to a layer's inputs. */
INLINE int16_t *narrow(int16_t *to, const float *from, int count) {
    for (int n = 0; n < count; n += 2 * LANES) {
        int at = LEAST(n, count - 2 * LANES); /* The last step goes over some again. */
        const Vector *wide = (const Vector *)(from + at);
        *(Bits *)(to + at) = (Bits)NARROW(wide[0] * (float)ONE, wide[1] * (float)ONE);
    }
    return to + count;
}

static int16_t *narrowed(Scratch *scratch, const float *values, int count) {
    return narrow(EMPTY(scratch, int16_t, count), values, count) - count;
}

/* `rows` is a constant wherever this is inlined, so the sums stay in registers. */
INLINE void multiply_tile(const Layer *layer, const Pair *in, const Live *live, int rows,
                          size_t column, float *out, Output output) {
    size_t pairs = layer->pairs, outputs = layer->outputs;
    size_t steps = live ? live->count : layer->pairs;
    const Bits *weights = (const Bits *)(layer->weights + column * pairs);
    Sums sums[TILE_ROWS][VECTORS] = {0};
    _Pragma("GCC unroll 2") for (size_t step = 0; step < steps; step++) {
        size_t pair = live ? (size_t)live->pairs[step] : step;
        UNROLLED for (int row = 0; row < rows; row++) {
            Bits input = in[row * pairs + pair] + (Bits){0};
            UNROLLED for (int n = 0; n < VECTORS; n++)
                sums[row][n] = ADD_PRODUCTS(sums[row][n], input, weights[pair * VECTORS + n]);
        }
    }
    UNROLLED for (int row = 0; row < rows; row++) {
        const float *start = output == ADDED ? out + row * outputs : layer->bias;
        UNROLLED for (int n = 0; n < VECTORS; n++) {
            Vector sum = __builtin_convertvector((Bits)TOTALS(sums[row][n]), Vector) * layer->unit +
                         ((const Vector *)(start + column))[n];
            ((Vector *)(out + row * outputs + column))[n] = output == RELU ? relu(sum) : sum;
        }
    }
}

INLINE void multiply_rows(const Layer *layer, const int16_t *in, const Live *live, int rows,
                          float *out, Output output) {
    for (int column = 0; column < layer->outputs; column += PANEL)
        multiply_tile(layer, (const Pair *)in, live, rows, column, out, output);
}

/* `out` becomes `in` times the weights, plus the bias or, if ADDED, plus what it held. */
static void multiply(const Layer *layer, const int16_t *in, int rows, float *out, Output output) {
    for (int done; rows; rows -= done, in += done * 2 * layer->pairs, out += done * layer->outputs)
        if (rows >= TILE_ROWS)
            multiply_rows(layer, in, NULL, done = TILE_ROWS, out, output);
        else if (rows >= 2)
            multiply_rows(layer, in, NULL, done = 2, out, output);
        else
            multiply_rows(layer, in, NULL, done = 1, out, output);
}

/* The same, where most inputs are zero in all the rows of a tile, as a line's features are. */
static void multiply_sparse(const Layer *layer, const int16_t *in, int rows, float *out,
                            Output output) {
    int pairs = layer->pairs;
    for (; rows >= TILE_ROWS; rows -= TILE_ROWS) {
        int used[MOST_PAIRS];
        for (int n = 0; n < pairs; n++) {
            used[n] = 0;
            UNROLLED for (int row = 0; row < TILE_ROWS; row++)
                used[n] |= ((const Pair *)in)[row * pairs + n];
        }
        Live live;
        int count = 0;
        for (int n = 0; n < pairs; count += used[n++] != 0)
            live.pairs[count] = n;
        live.count = count;
        multiply_rows(layer, in, &live, TILE_ROWS, out, output);
        in += TILE_ROWS * 2 * pairs, out += TILE_ROWS * layer->outputs;
    }
    multiply(layer, in, rows, out, output);
}

static float *apply(Scratch *scratch, const Layer *layer, const int16_t *in, int rows,
                    Output output) {
    float *out = EMPTY(scratch, float, (size_t)rows * layer->outputs);
    multiply(layer, in, rows, out, output);
    return out;
}

INLINE float dot(const float *weights, const float *values, int count) {
    Vector sums = {0};
    for (int n = 0; n < count / LANES; n++)
        sums += ((const Vector *)weights)[n] * ((const Vector *)values)[n];
    float sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

/* The C library's exp and log cannot be vectorised. These can, and are good to about 1e-7. */

typedef union {
    float value;
    uint32_t bits;
} Float;

enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127 };
static const float LN_2 = 0.69314718f;

INLINE float sigmoid(float x) {
    /* exp(-x) is 2^whole exp(rest). Adding 1.5 * 2^23 leaves `whole` in a float's last bits. */
    const float ROUNDER = 12582912;
    float power = MOST(LEAST(-x, 30), -30);
    Float whole = {power * (1 / LN_2) + ROUNDER};
    float r = power - (whole.value - ROUNDER) * LN_2;
    float high = 1 / 6.f + r * (1 / 24.f + r * (1 / 120.f + r * (1 / 720.f)));
    Float scale = {.bits = (whole.bits + EXPONENT_BIAS) << MANTISSA_BITS};
    return 1 / (1 + scale.value * (1 + r * (1 + r * (0.5f + r * high))));
}

/* For x > 0. */
INLINE float logarithm(float x) {
    /* x is 2^whole rest, with rest within a factor of sqrt 2 of 1, where the series is short. */
    const Float ROOT_HALF = {0.70710678f};
    Float rest = {x};
    int32_t whole = (int32_t)(rest.bits - ROOT_HALF.bits) >> MANTISSA_BITS;
    rest.bits -= (uint32_t)whole << MANTISSA_BITS;
    float s = (rest.value - 1) / (rest.value + 1), q = s * s;
    return whole * LN_2 + 2 * s * (1 + q * (1 / 3.f + q * (1 / 5.f + q * (1 / 7.f))));
}
