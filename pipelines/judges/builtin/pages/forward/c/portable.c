/* The pass for any CPU. Its vectors are SSE2's on x86, and NEON's on Arm. */
#define LANES 4
#define TILE_ROWS 3

#ifdef __aarch64__
#include <arm_neon.h>
typedef int32x4x2_t Sums;
#define ADD_PRODUCTS(sums, a, b) \
    (Sums){{vmlal_s16((sums).val[0], vget_low_s16((int16x8_t)(a)), vget_low_s16((int16x8_t)(b))), \
            vmlal_high_s16((sums).val[1], (int16x8_t)(a), (int16x8_t)(b))}}
#define TOTALS(sums) vpaddq_s32((sums).val[0], (sums).val[1])
#define NARROW(low, high) vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(low)), vcvtnq_s32_f32(high))

#elif defined(__SSE2__)
#include <emmintrin.h>
typedef int Sums __attribute__((vector_size(16)));
#define ADD_PRODUCTS(sums, a, b) (sums) + (Sums)_mm_madd_epi16((__m128i)(a), (__m128i)(b))
#define TOTALS(sums) sums
#define NARROW(low, high) _mm_packs_epi32(_mm_cvtps_epi32(low), _mm_cvtps_epi32(high))

#else
#include <math.h>
typedef int Sums __attribute__((vector_size(16)));
typedef short Halves __attribute__((vector_size(16)));

static inline Sums products(Halves a, Halves b) {
    Sums sums;
    for (int n = 0; n < 4; n++)
        sums[n] = a[2 * n] * b[2 * n] + a[2 * n + 1] * b[2 * n + 1];
    return sums;
}

#define ADD_PRODUCTS(sums, a, b) (sums) + products((Halves)(a), (Halves)(b))
#define TOTALS(sums) sums
#define HALF(x) lrintf(fminf(fmaxf(x, -32768), 32767))
#define HALVES(it) HALF((it)[0]), HALF((it)[1]), HALF((it)[2]), HALF((it)[3])
#define NARROW(low, high) (Halves){HALVES(low), HALVES(high)}
#endif

#include "pass.h"

void portable_pass(Scratch *scratch, const Network *network, const Features *features,
                   float *odds) {
    run_pass(scratch, network, features, odds);
}
