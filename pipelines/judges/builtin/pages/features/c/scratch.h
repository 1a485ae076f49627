/* Memory for one call, which is all freed at its end. */
#ifndef PURIFY_SCRATCH_H
#define PURIFY_SCRATCH_H

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The sanitizers' build sets this to 0, so that they see the ends of every array. */
#ifndef SCRATCH_BLOCK
#define SCRATCH_BLOCK (4 << 20)
#endif
#define CACHE_LINE 64

typedef struct {
    /* Arrays are cut from one block. Many separate ones would be paged in afresh on each call. */
    char *block;
    size_t used;
    /* Those that did not fit, each behind a pointer to the one before. */
    void **spilled;
    /* Set by the function that Python calls, so that no other need check for failure. */
    jmp_buf out_of_memory;
} Scratch;

static inline void open_scratch(Scratch *scratch) {
    scratch->block = SCRATCH_BLOCK > 0 ? malloc(SCRATCH_BLOCK) : NULL;
    scratch->used = -(uintptr_t)scratch->block % CACHE_LINE;
    scratch->spilled = NULL;
}

static inline void close_scratch(Scratch *scratch) {
    while (scratch->spilled) {
        void **last = scratch->spilled;
        scratch->spilled = *last;
        free(last);
    }
    free(scratch->block);
}

static inline void *take_bytes(Scratch *scratch, size_t size) {
    if (scratch->block && scratch->used + size <= SCRATCH_BLOCK) {
        void *taken = scratch->block + scratch->used;
        scratch->used += size + -size % CACHE_LINE;
        return taken;
    }
    void *spilled;
    if (posix_memalign(&spilled, CACHE_LINE, CACHE_LINE + size))
        longjmp(scratch->out_of_memory, 1);
    *(void **)spilled = scratch->spilled;
    scratch->spilled = spilled;
    return (char *)spilled + CACHE_LINE;
}

static inline void *take_zeroed(Scratch *scratch, size_t size) {
    return memset(take_bytes(scratch, size), 0, size);
}

#define EMPTY(scratch, type, count) ((type *)take_bytes(scratch, sizeof(type) * (size_t)(count)))
#define ZEROS(scratch, type, count) ((type *)take_zeroed(scratch, sizeof(type) * (size_t)(count)))
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define MOST(a, b) ((a) > (b) ? (a) : (b))

#endif
