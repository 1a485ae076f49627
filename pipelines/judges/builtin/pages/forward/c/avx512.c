/* The pass for x86 CPUs with AVX-512. */
#include <math.h>

#include "x86.h"

#ifdef __x86_64__

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx512f,fma")
#endif

#define LANES 16
#define TILE_ROWS 6
#define TILE_PANELS 4
#include "pass.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

Pass *avx512_pass(void) { return cpu_has(bit_AVX512F, ZMM_REGISTERS) ? run_pass : NULL; }

#else

Pass *avx512_pass(void) { return NULL; }

#endif
