/* Exact amounts: unsigned 256-bit values, and signed sums of them. */
#pragma once

#include "base/context.h"

#include <string.h>

__extension__ typedef unsigned __int128 Uint128;
__extension__ typedef __int128 Int128;

/* Limbs run from least to most significant. */
enum { AMOUNT_LIMBS = 4 };
typedef struct {
    uint64_t limb[AMOUNT_LIMBS];
} Amount;

/* A sum is `limbs` words in two's complement, and an array of sums is laid out flat: sum i starts
 * at word i * limbs. Sources whose whole volume fits use NARROW_LIMBS, the others WIDE_LIMBS. */
enum { NARROW_LIMBS = 2, WIDE_LIMBS = 5 };
typedef struct {
    uint64_t limb[WIDE_LIMBS];
} Sum;

/* Calls an inline function whose last argument is the width, once for each width. */
#define WITH_LIMBS(limbs, function, ...)                                                           \
    ((limbs) == NARROW_LIMBS ? function(__VA_ARGS__, NARROW_LIMBS)                                 \
                             : function(__VA_ARGS__, WIDE_LIMBS))

static inline Uint128 narrow_load(const uint64_t *sum) {
    return (Uint128)sum[1] << 64 | sum[0];
}

static inline void narrow_store(uint64_t *sum, Uint128 value) {
    sum[0] = (uint64_t)value;
    sum[1] = (uint64_t)(value >> 64);
}

void wide_add(uint64_t *sum, const uint64_t *term, int limbs);
void wide_subtract(uint64_t *sum, const uint64_t *term, int limbs);
double wide_to_double(const uint64_t *sum, int limbs);

static inline void sum_add(uint64_t *sum, const uint64_t *term, int limbs) {
    if (limbs == NARROW_LIMBS)
        narrow_store(sum, narrow_load(sum) + narrow_load(term));
    else
        wide_add(sum, term, limbs);
}

static inline void sum_subtract(uint64_t *sum, const uint64_t *term, int limbs) {
    if (limbs == NARROW_LIMBS)
        narrow_store(sum, narrow_load(sum) - narrow_load(term));
    else
        wide_subtract(sum, term, limbs);
}

static inline void sum_copy(uint64_t *sum, const uint64_t *from, int limbs) {
    sum[0] = from[0];
    sum[1] = from[1];
    for (int i = NARROW_LIMBS; i < limbs; i++) sum[i] = from[i];
}

static inline void sum_clear(uint64_t *sum, int limbs) {
    sum[0] = sum[1] = 0;
    for (int i = NARROW_LIMBS; i < limbs; i++) sum[i] = 0;
}

static inline bool sum_is_zero(const uint64_t *sum, int limbs) {
    uint64_t bits = sum[0] | sum[1];
    for (int i = NARROW_LIMBS; i < limbs; i++) bits |= sum[i];
    return bits == 0;
}

static inline bool sum_is_negative(const uint64_t *sum, int limbs) {
    return sum[limbs - 1] >> 63;
}

static inline bool sum_is_positive(const uint64_t *sum, int limbs) {
    return !sum_is_negative(sum, limbs) && !sum_is_zero(sum, limbs);
}

/* The nearest double, whatever the width, so it never reverses the order of two sums. */
static inline double sum_to_double(const uint64_t *sum, int limbs) {
    if (limbs != NARROW_LIMBS || sum[1] >> 42) return wide_to_double(sum, limbs);
    /* Two halves of 53 bits convert exactly, and their sum rounds once. */
    int64_t high = (int64_t)(sum[1] << 11 | sum[0] >> 53);
    return (double)high * 0x1p53 + (double)(int64_t)(sum[0] & ((1ULL << 53) - 1));
}

/* The same for many at once. */
void sums_to_doubles(const uint64_t *sums, size_t count, int limbs, double *doubles);

/* The magnitude of a normal double is this 53-bit number times 2^exponent. */
static inline uint64_t real_mantissa(double value, int *exponent) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    *exponent = (int)(bits >> 52 & 0x7ff) - 1075;
    return (bits & ((1ULL << 52) - 1)) | 1ULL << 52;
}

int sum_compare(const uint64_t *a, const uint64_t *b, int limbs);
void sum_negate(uint64_t *sum, int limbs);
/* Sets the magnitude and returns how many of its words are in use, at least 1. */
int sum_magnitude(const uint64_t *sum, int limbs, Sum *magnitude);
Sum sum_widen(const uint64_t *sum, int limbs);
Sum sum_of_amount(const Amount *amount);
/* Unsigned: words = words * factor + addend. Returns what overflowed. */
uint64_t words_multiply_add(uint64_t *words, int count, uint64_t factor, uint64_t addend);
/* Unsigned: words /= divisor. Returns the remainder. */
uint64_t words_divide(uint64_t *words, int count, uint64_t divisor);

/* Writes sum / 10^decimals exactly, without trailing zeros, and returns its length. */
enum { MAX_DECIMALS = 77, SUM_TEXT_SIZE = 104 };
size_t sum_format(const uint64_t *sum, int limbs, int decimals, char text[SUM_TEXT_SIZE]);
/* sum / 10^decimals, within one unit in the last place; whole tokens come out whole. */
double sum_to_tokens(const uint64_t *sum, int limbs, int decimals);
double power_of_ten(int exponent);
