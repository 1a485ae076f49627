/* The pass for any CPU. Its vectors are SSE2's on x86, and NEON's on Arm. */
#define LANES 4
#define TILE_PANELS 1
#ifdef __aarch64__
#define TILE_ROWS 4
#else
#define TILE_ROWS 3
#endif

#include "pass.h"

void portable_pass(Scratch *scratch, const Network *network, const Features *features,
                   float *odds) {
    run_pass(scratch, network, features, odds);
}
