/* xxHash, compiled in: short keys hash without a call, and nothing is needed at run time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifndef __clang_analyzer__ /* which would otherwise report on the library's own code */
#define XXH_INLINE_ALL
#endif
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

static inline uint64_t hash_bytes(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}

/* XXH3 of a long block, with the widest vectors that the processor has. */
uint64_t checksum(const void *bytes, size_t size, uint64_t seed);
uint64_t checksum_avx2(const void *bytes, size_t size, uint64_t seed);
