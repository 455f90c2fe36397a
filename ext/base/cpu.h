/* Vector code is chosen at run time. Building with -DCHAINCONC_PORTABLE leaves it out. */
#pragma once

#include <stdbool.h>

#if defined(__x86_64__) && !defined(CHAINCONC_PORTABLE)
#define HAVE_AVX2 1
/* Marks a function that may be called only when cpu_has_avx2(). */
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,fma,popcnt,pclmul")))
#ifdef __clang__ /* whose version 14 hides a cloned function from callers in other files */
#define VECTORISED
#define WITH_FMA
#else
/* Compiles plain C twice and lets the loader choose. */
#define VECTORISED __attribute__((target_clones("avx2", "default")))
/* Likewise for a function that calls fma(), which is otherwise a slow call. */
#define WITH_FMA __attribute__((target_clones("fma", "default")))
#endif

static inline bool cpu_has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("fma") && __builtin_cpu_supports("pclmul");
}
#else
#define HAVE_AVX2 0
#define VECTORISED
#define WITH_FMA
#endif

/* How many rows ahead a loop of random accesses asks for its memory. */
enum { PREFETCH_ROWS = 48 };

#define ALWAYS_INLINE static inline __attribute__((always_inline))
