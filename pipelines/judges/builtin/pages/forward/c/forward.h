/* A network, as the compiled pass reads it. network.py explains the design. */
#ifndef PURIFY_FORWARD_H
#define PURIFY_FORWARD_H

#include "../../features/c/reading.h"

enum { WORD = 16, ELEMENT = 24, LINE = 64, STATE = 48, POOL = 10, UNITS = 48 };
enum { MEMORY = 32, ROUNDS = 4 };

/* A layer's outputs are padded with zeros to a multiple of this. */
enum { PANEL = 16 };
#define PADDED(outputs) (((outputs) + PANEL - 1) / PANEL * PANEL)

/* A layer multiplies 16-bit whole numbers, of which a CPU takes twice as many at once as floats.
 * An input of 1 becomes ONE, so inputs are cut off at MOST_INPUT.
 * On real pages they stay under 12. */
enum { ONE = 2048, MOST_INPUT = 16 };

/* Two of them, side by side. An odd number of inputs is padded with a zero. */
typedef int32_t Pair __attribute__((may_alias));

typedef struct {
    int pairs, outputs;
    const Pair *weights; /* [outputs / PANEL][pairs][PANEL], so small that no sum overflows. */
    float unit;          /* What a sum of 1 stands for. */
    const float *bias;
} Layer;

typedef struct {
    int reach;
    Layer gate, note, pool, hidden, out;
} Round;

/* Weights on the state after a round, as weights on the state before it and on its units. */
typedef struct {
    const float *of_state, *of_units;
} Exit;

/* 32 buckets. Those that have an embedding have the rows from `first_row` on, in their order.
 * This is an eighth of a table of every bucket's row, so it stays in the CPU's cache. */
typedef struct {
    uint32_t known, first_row;
} Buckets;

typedef struct {
    const Buckets *buckets;
    const int8_t *embeddings; /* The first is that of every other bucket. */
    float embedding_unit;
    Layer element, line, line_with_markup, line_out;
    Round rounds[ROUNDS];
    Exit early_exit, verdict;
} Network;

/* Writes each row's log odds of being junk. pass.h is compiled once for each of these. */
typedef void Pass(Scratch *scratch, const Network *network, const Features *features, float *odds);
Pass portable_pass;
/* NULL if this CPU cannot run it. */
Pass *avx2_pass(void);

/* Whether every index in `features` is within what it indexes. The rest of the code trusts them. */
bool is_consistent(const Features *features);

/* Writes each row's chance of being junk. False if memory ran out. */
bool ask_network(Scratch *scratch, Pass *pass, const Network *network, const Features *features,
                 float *chances);

static inline int64_t end_of_run(const int64_t *starts, int run, int runs, int total) {
    return run + 1 < runs ? starts[run + 1] : total;
}

#endif
