#include "base/hash.h"

#include "base/cpu.h"

uint64_t checksum(const void *bytes, size_t size, uint64_t seed) {
#if HAVE_AVX2
    if (cpu_has_avx2()) return checksum_avx2(bytes, size, seed);
#endif
    return XXH3_64bits_withSeed(bytes, size, seed);
}
