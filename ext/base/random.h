/* Counter-based random numbers (SplitMix64). Give each task its own stream, and the draws do not
 * depend on the threads. */
#pragma once

#include "base/amount.h"

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t mix_bits(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return bits ^ bits >> 31;
}

static inline Random random_stream(uint64_t seed, uint64_t stream) {
    return (Random){mix_bits(mix_bits(seed + 1) ^ stream)};
}

static inline uint64_t random_bits(Random *random) {
    return mix_bits(random->state += 0x9e3779b97f4a7c15ULL);
}

static inline uint64_t random_below(Random *random, uint64_t bound) {
    return (uint64_t)((Uint128)random_bits(random) * bound >> 64);
}

/* In [0, 1). */
static inline double random_real(Random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}
