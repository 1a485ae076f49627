/* One network's forward pass. A test holds it close to training/network/forward.py. */
#include "inputs.h"

/* The rows that go on past the early exit. The others add nothing, but count in a span's size. */
typedef struct {
    int *lows, *highs;   /* [rows][spans], among these rows. */
    float *scales;       /* What turns a sum over a span into a mean. */
    float *line_weights;
} Pools;

static Pools pools_of(Scratch *scratch, const Features *features, const int *rows, int count) {
    int total = features->rows, *before = EMPTY(scratch, int, total + 1);
    for (int n = 0, met = 0; n <= total; n++) {
        before[n] = met; /* How many of `rows` come before row `n`. */
        met += met < count && rows[met] == n;
    }
    double *sums = EMPTY(scratch, double, total + 1);
    sums[0] = 0;
    for (int n = 0; n < total; n++)
        sums[n + 1] = sums[n] + features->line_weights[n];
    Pools pools = {
        EMPTY(scratch, int, count * SPANS), EMPTY(scratch, int, count * SPANS),
        EMPTY(scratch, float, count * SPANS), EMPTY(scratch, float, count),
    };
    for (int n = 0, at = 0; n < count; n++) {
        pools.line_weights[n] = features->line_weights[rows[n]];
        for (int span = 0; span < SPANS; span++, at++) {
            int low = features->spans[rows[n] * SPANS + span];
            int high = features->spans[(total + rows[n]) * SPANS + span];
            pools.lows[at] = before[low];
            pools.highs[at] = before[high];
            pools.scales[at] = 1 / (sums[high] - sums[low] + 2);
        }
    }
    return pools;
}

/* Row `n` is the weighted sum of the pooled units of the first `n` rows. */
static float *running_sums(Scratch *scratch, const Round *round, const int16_t *states, int count,
                           const Pools *pools) {
    float *sums = EMPTY(scratch, float, (count + 1) * PADDED(POOL));
    memset(sums, 0, PADDED(POOL) * sizeof(float));
    multiply(&round->pool, states, count, sums + PADDED(POOL), LINEAR);
    for (int n = 0; n < count; n++) {
        float *above = sums + n * PADDED(POOL), weight = pools->line_weights[n];
        for (int unit = 0; unit < PADDED(POOL); unit++)
            above[PADDED(POOL) + unit] = above[unit] + above[PADDED(POOL) + unit] * weight;
    }
    return sums;
}

/* Each row leaves a note, and a gate says how much of the notes before it to keep. The first half
 * of the units reads down the window and the second up. Gives what each row is left by others. */
static float *recur(Scratch *scratch, const Round *round, const int16_t *states, int count) {
    enum { HALF = MEMORY / 2 };
    float *kept = apply(scratch, &round->gate, states, count, LINEAR);
    float *notes = apply(scratch, &round->note, states, count, LINEAR);
    for (int n = 0; n < count * MEMORY; n++)
        kept[n] = sigmoid(kept[n]);
    Vector memory[2][HALF / LANES] = {0};
    for (int step = 0; step < count; step++)
        UNROLLED for (int up = 0; up < 2; up++) {
            int at = (up ? count - 1 - step : step) * MEMORY + up * HALF;
            Vector *own = (Vector *)(notes + at), *keep = (Vector *)(kept + at);
            UNROLLED for (int n = 0; n < HALF / LANES; n++) {
                Vector note = own[n];
                own[n] = memory[up][n];
                memory[up][n] = note * (1 - keep[n]) + memory[up][n] * keep[n];
            }
        }
    return notes;
}

/* Gives the rows' units, which `round->out` then adds to their states. The first has no `pools`. */
static float *run_round(Scratch *scratch, const Round *round, const float *wide_states, int count,
                        const Pools *pools) {
    static const int16_t BEYOND[STATE];
    int spans = pools ? SPANS : 0, reach = round->reach;
    const int16_t *states = narrowed(scratch, wide_states, count * STATE);
    const float *memory = recur(scratch, round, states, count);
    const float *sums = pools ? running_sums(scratch, round, states, count, pools) : NULL;
    float *units = EMPTY(scratch, float, count * UNITS);
    int16_t *inputs = EMPTY(scratch, int16_t, CHUNK * 2 * round->hidden.pairs + PANEL);
    for (int first = 0; first < count; first += CHUNK) {
        int rows = LEAST(CHUNK, count - first);
        int16_t *in = inputs;
        for (int n = first; n < first + rows; n++) {
            const int16_t *above = n >= reach ? states + (n - reach) * STATE : BEYOND;
            const int16_t *below = n + reach < count ? states + (n + reach) * STATE : BEYOND;
            in = append(in, states + n * STATE, STATE);
            in = append(in, above, STATE);
            in = append(in, below, STATE);
            in = narrow(in, memory + n * MEMORY, MEMORY);
            for (int at = n * spans; at < (n + 1) * spans; at++) {
                const float *low = sums + pools->lows[at] * PADDED(POOL);
                const float *high = sums + pools->highs[at] * PADDED(POOL);
                float mean[PADDED(POOL)];
                for (int unit = 0; unit < PADDED(POOL); unit++)
                    mean[unit] = (high[unit] - low[unit]) * pools->scales[at];
                narrow(in, mean, PADDED(POOL)); /* The padding is written over next. */
                in += POOL;
            }
        }
        multiply(&round->hidden, inputs, rows, units + first * UNITS, RELU);
    }
    return units;
}

/* A row's log odds after a round, without the cost of its next state. */
INLINE float odds_of(const Exit *way_out, const float *states, const float *units, int row) {
    return dot(way_out->of_state, states + row * STATE, STATE) +
           dot(way_out->of_units, units + row * UNITS, UNITS);
}

/* Whether a row is not plain junk. The more words it has, the plainer it must be. */
static bool in_question(float odds, int64_t words) {
    return odds < 1.5f + 0.7f * logarithm(1.f + words);
}

static void run_pass(Scratch *scratch, const Network *network, const Features *features,
                     float *odds) {
    float *states = first_states(scratch, network, features);
    float *units = run_round(scratch, &network->rounds[0], states, features->rows, NULL);

    int count = 0, *passed = EMPTY(scratch, int, features->rows);
    for (int n = 0; n < features->rows; n++) {
        odds[n] = odds_of(&network->early_exit, states, units, n);
        if (!in_question(odds[n], features->words[n]))
            continue;
        memmove(states + count * STATE, states + n * STATE, STATE * sizeof(float));
        memmove(units + count * UNITS, units + n * UNITS, UNITS * sizeof(float));
        passed[count++] = n;
    }
    if (!count)
        return;

    Pools pools = pools_of(scratch, features, passed, count);
    for (int round = 1; round < ROUNDS; round++) {
        const int16_t *narrow_units = narrowed(scratch, units, count * UNITS);
        multiply(&network->rounds[round - 1].out, narrow_units, count, states, ADDED);
        units = run_round(scratch, &network->rounds[round], states, count, &pools);
    }
    for (int n = 0; n < count; n++)
        odds[passed[n]] = odds_of(&network->verdict, states, units, n);
}
