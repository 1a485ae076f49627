/* The pass for x86 CPUs with AVX2 and FMA. */
#include <math.h>

#include "x86.h"

#ifdef __x86_64__

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif

#define LANES 8
#define TILE_ROWS 6
#define TILE_PANELS 1
#include "pass.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

Pass *avx2_pass(void) { return cpu_has(bit_AVX2, YMM_REGISTERS) ? run_pass : NULL; }

#else

Pass *avx2_pass(void) { return NULL; }

#endif
