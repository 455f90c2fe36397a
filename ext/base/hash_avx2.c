/* xxHash picks its vector width when it is compiled, so the AVX2 form needs a file of its own.
 * Only GCC can switch a whole file; other compilers give the same sums a little more slowly. */
#include "base/cpu.h"

#if HAVE_AVX2 && !defined(__clang__)
#pragma GCC target("avx2")
#endif

#include "base/hash.h"

uint64_t checksum_avx2(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}
