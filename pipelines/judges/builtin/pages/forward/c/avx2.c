/* The pass for x86 CPUs with AVX2 and FMA. Only it is compiled for more than any can run. */
#include <math.h>

#include "forward.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,popcnt"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,popcnt")
#endif

#define LANES 8
#define TILE_ROWS 5
typedef int Sums __attribute__((vector_size(32)));
#define ADD_PRODUCTS(sums, a, b) (sums) + (Sums)_mm256_madd_epi16((__m256i)(a), (__m256i)(b))
#define TOTALS(sums) sums
#define NARROW(low, high) \
    _mm256_permute4x64_epi64( \
        _mm256_packs_epi32(_mm256_cvtps_epi32(low), _mm256_cvtps_epi32(high)), 0xD8)
#include "pass.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

/* __builtin_cpu_supports would need a run-time library that not every compiler links. */
Pass *avx2_pass(void) {
    const unsigned BASICS = bit_AVX | bit_FMA | bit_OSXSAVE, YMM_REGISTERS = 0x06;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & BASICS) != BASICS)
        return NULL;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & YMM_REGISTERS) != YMM_REGISTERS) /* The operating system does not save them. */
        return NULL;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_AVX2 ? run_pass : NULL;
}

#else

Pass *avx2_pass(void) { return NULL; }

#endif
