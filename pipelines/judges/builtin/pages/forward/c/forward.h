/* A network, as the compiled pass reads it. network.py explains the design. */
#ifndef PURIFY_FORWARD_H
#define PURIFY_FORWARD_H

#include "../../features/c/reading.h"

enum { WORD = 16, ELEMENT = 24, LINE = 64, STATE = 48, POOL = 10, UNITS = 48 };
enum { MEMORY = 32, ROUNDS = 4 };

/* A layer's outputs are padded with zeros to a multiple of this. */
enum { PANEL = 16 };
#define PADDED(outputs) (((outputs) + PANEL - 1) / PANEL * PANEL)

typedef struct {
    int inputs, outputs;
    const float *weights; /* [outputs / PANEL][inputs][PANEL] */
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

typedef struct {
    const uint16_t *row_of; /* Each bucket's row of the embeddings. */
    const float *embeddings;
    Layer element, line, line_with_markup, line_out;
    Round rounds[ROUNDS];
    Exit early_exit, verdict;
} Network;

/* Writes each row's log odds of being junk. pass.h is compiled once for each of these. */
typedef void Pass(Scratch *scratch, const Network *network, const Features *features, float *odds);
Pass portable_pass;
/* NULL if this CPU cannot run it. */
Pass *avx2_pass(void);
Pass *avx512_pass(void);

/* Whether every index in `features` is within what it indexes. The rest of the code trusts them. */
bool is_consistent(const Features *features);

/* Writes each row's chance of being junk. False if memory ran out. */
bool ask_network(Scratch *scratch, Pass *pass, const Network *network, const Features *features,
                 float *chances);

static inline int64_t end_of_run(const int64_t *starts, int run, int runs, int total) {
    return run + 1 < runs ? starts[run + 1] : total;
}

#endif
