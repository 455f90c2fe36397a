#include "base/amount.h"

#include "base/cpu.h"

#include <math.h>
#include <string.h>

void wide_add(uint64_t *sum, const uint64_t *term, int limbs) {
    Uint128 carry = 0;
    for (int i = 0; i < limbs; i++) {
        carry += (Uint128)sum[i] + term[i];
        sum[i] = (uint64_t)carry;
        carry >>= 64;
    }
}

void wide_subtract(uint64_t *sum, const uint64_t *term, int limbs) {
    uint64_t borrow = 0;
    for (int i = 0; i < limbs; i++) {
        Uint128 difference = (Uint128)sum[i] - term[i] - borrow;
        sum[i] = (uint64_t)difference;
        borrow = (uint64_t)(difference >> 127);
    }
}

void sum_negate(uint64_t *sum, int limbs) {
    Sum result = {{0}};
    wide_subtract(result.limb, sum, limbs);
    memcpy(sum, result.limb, limbs * sizeof *sum);
}

Sum sum_widen(const uint64_t *sum, int limbs) {
    Sum wide;
    memset(&wide, sum_is_negative(sum, limbs) ? 0xff : 0, sizeof wide);
    memcpy(wide.limb, sum, limbs * sizeof *sum);
    return wide;
}

Sum sum_of_amount(const Amount *amount) {
    Sum wide = {{0}};
    memcpy(wide.limb, amount->limb, sizeof *amount);
    return wide;
}

int sum_compare(const uint64_t *a, const uint64_t *b, int limbs) {
    bool a_negative = sum_is_negative(a, limbs), b_negative = sum_is_negative(b, limbs);
    if (a_negative != b_negative) return b_negative - a_negative;
    for (int i = limbs - 1; i >= 0; i--)
        if (a[i] != b[i]) return a[i] < b[i] ? -1 : 1;
    return 0;
}

int sum_magnitude(const uint64_t *sum, int limbs, Sum *magnitude) {
    *magnitude = (Sum){{0}};
    sum_copy(magnitude->limb, sum, limbs);
    if (sum_is_negative(sum, limbs)) sum_negate(magnitude->limb, limbs);
    int used = limbs;
    while (used > 1 && !magnitude->limb[used - 1]) used--;
    return used;
}

double wide_to_double(const uint64_t *sum, int limbs) {
    Sum magnitude;
    int low = MAX(sum_magnitude(sum, limbs, &magnitude) - 2, 0);
    Uint128 leading = narrow_load(magnitude.limb + low);
    for (int i = 0; i < low; i++) leading |= magnitude.limb[i] != 0; /* breaks a rounding tie */
    double value = ldexp((double)leading, 64 * low);
    return sum_is_negative(sum, limbs) ? -value : value;
}

uint64_t words_multiply_add(uint64_t *words, int count, uint64_t factor, uint64_t addend) {
    for (int i = 0; i < count; i++) {
        Uint128 product = (Uint128)words[i] * factor + addend;
        words[i] = (uint64_t)product;
        addend = (uint64_t)(product >> 64);
    }
    return addend;
}

uint64_t words_divide(uint64_t *words, int count, uint64_t divisor) {
    uint64_t remainder = 0;
    for (int i = count - 1; i >= 0; i--) {
        uint64_t quotient = remainder ? (uint64_t)(((Uint128)remainder << 64 | words[i]) / divisor)
                                      : words[i] / divisor;
        remainder = words[i] - quotient * divisor;
        words[i] = quotient;
    }
    return remainder;
}

double power_of_ten(int exponent) {
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    return exponent >= 0 && exponent < (int)COUNT_OF(exact) ? exact[exponent] : pow(10, exponent);
}

/* The sum as a double and what that rounded away. */
static inline double split_sum(const uint64_t *sum, int limbs, double *rest) {
    double value = sum_to_double(sum, limbs);
    *rest = 0;
    if (fabs(value) < 0x1p53 || fabs(value) >= 0x1p116) return value;
    /* The difference is below 2^63, so the low words alone give it. */
    int exponent;
    uint64_t mantissa = real_mantissa(value, &exponent), low = mantissa << exponent;
    *rest = (double)(int64_t)(sum[0] - (value < 0 ? -low : low));
    return value;
}

/* Dividing a rounded sum would round twice, and 0.3 tokens might not equal 0.3. */
ALWAYS_INLINE double divide_split(double value, double rest, int decimals) {
    double scale = power_of_ten(decimals), quotient = value / scale;
    return quotient + (fma(-quotient, scale, value) + rest) / scale;
}

WITH_FMA double sum_to_tokens(const uint64_t *sum, int limbs, int decimals) {
    enum { EXACT_SCALES = 22 };
    if (limbs == NARROW_LIMBS && !(sum[1] >> 42) && decimals <= EXACT_SCALES) {
        /* The usual case without a branch: two halves convert exactly. */
        double high = (double)(int64_t)(sum[1] << 11 | sum[0] >> 53) * 0x1p53;
        double low = (double)(int64_t)(sum[0] & ((1ULL << 53) - 1)), value = high + low;
        return divide_split(value, low - (value - high), decimals);
    }
    double rest, value = split_sum(sum, limbs, &rest);
    if (decimals <= EXACT_SCALES) return divide_split(value, rest, decimals);
    Sum magnitude;
    long double wide = 0;
    for (int i = sum_magnitude(sum, limbs, &magnitude) - 1; i >= 0; i--)
        wide = wide * 0x1p64L + magnitude.limb[i];
    return copysign((double)(wide / powl(10, decimals)), value);
}

/* Vector code has no conversion, but a number below 2^52 can be written into a mantissa. */
static inline double small_to_double(uint64_t number) {
    double biased;
    number |= 0x4330000000000000;
    memcpy(&biased, &number, sizeof biased);
    return biased - 0x1p52;
}

VECTORISED void sums_to_doubles(const uint64_t *sums, size_t count, int limbs, double *doubles) {
    uint64_t too_large = limbs != NARROW_LIMBS;
    for (size_t i = 0; limbs == NARROW_LIMBS && i < count; i++) {
        uint64_t low = sums[2 * i], high = sums[2 * i + 1];
        too_large |= high >> 40;
        doubles[i] = small_to_double(high << 12 | low >> 52) * 0x1p52 +
                     small_to_double(low & ((1ULL << 52) - 1));
    }
    for (size_t i = 0; too_large && i < count; i++)
        doubles[i] = sum_to_double(sums + i * limbs, limbs);
}
