/* Non-negative reals with a double's precision and no limit to their range. In a long chain with a
 * drift, the odds of one end against the other pass 10^308 within a thousand steps. */
#pragma once

#include <math.h>
#include <stdint.h>

/* digits * 2^(256 * scale), with digits either 0 or within 2^-256 and 2^256. */
typedef struct {
    double digits;
    int64_t scale;
} Scaled;

#define SCALED_ZERO ((Scaled){0, INT64_MIN / 4})
#define SCALED_ONE ((Scaled){1, 0})

static inline Scaled scaled_make(double digits, int64_t scale) {
    if (digits >= 0x1p-256 && digits <= 0x1p256) return (Scaled){digits, scale};
    if (digits == 0) return SCALED_ZERO;
    for (; digits < 0x1p-256; scale--) digits *= 0x1p256;
    for (; digits > 0x1p256; scale++) digits *= 0x1p-256;
    return (Scaled){digits, scale};
}

/* `value` must be finite and not negative. */
static inline Scaled scaled(double value) {
    return scaled_make(value, 0);
}

/* Zero or infinite when out of range. */
static inline double scaled_to_double(Scaled x) {
    if (x.scale == 0) return x.digits;
    return ldexp(x.digits, 256 * (int)(x.scale < -8 ? -8 : x.scale > 8 ? 8 : x.scale));
}

static inline Scaled scaled_times(Scaled a, Scaled b) {
    return scaled_make(a.digits * b.digits, a.scale + b.scale);
}

/* `b` must not be zero. */
static inline Scaled scaled_over(Scaled a, Scaled b) {
    return scaled_make(a.digits / b.digits, a.scale - b.scale);
}

static inline Scaled scaled_plus(Scaled a, Scaled b) {
    if (a.scale == b.scale) return scaled_make(a.digits + b.digits, a.scale);
    Scaled high = a.scale > b.scale ? a : b, low = a.scale > b.scale ? b : a;
    int64_t gap = high.scale - low.scale;
    if (gap > 2) return high;
    return scaled_make(high.digits + low.digits * (gap == 1 ? 0x1p-256 : 0x1p-512), high.scale);
}
