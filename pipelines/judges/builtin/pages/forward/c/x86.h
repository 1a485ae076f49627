/* Asks an x86 CPU what it can run. Only the passes are compiled for more than any can. */
#include "forward.h"

#ifdef __x86_64__

#include <cpuid.h>

enum { YMM_REGISTERS = 0x06, ZMM_REGISTERS = 0xE6 };

/* Whether it has FMA and `extension`, and the operating system saves `registers`.
 * __builtin_cpu_supports would need a run-time library that not every compiler links. */
static bool cpu_has(unsigned extension, unsigned registers) {
    const unsigned BASICS = bit_AVX | bit_FMA | bit_OSXSAVE;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & BASICS) != BASICS)
        return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & registers) != registers)
        return false;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & extension;
}

#endif
