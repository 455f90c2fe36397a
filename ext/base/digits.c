/* Numbers to text, for amount.h and decimal.h. */
#include "base/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Eight digits at once, by halving each part three times. */
static inline char *write_eight(uint64_t number, char *end) {
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007fULL;
    uint64_t twos = high | (fours - 100 * high) << 16;
    high = (twos * 103 >> 10) & 0x000f000f000f000fULL;
    uint64_t chars = (high | (twos - 10 * high) << 8) + 0x3030303030303030ULL;
    return memcpy(end - sizeof chars, &chars, sizeof chars);
}

static inline char *write_sixteen(uint64_t number, char *end) {
    return write_eight(number / 100000000, write_eight(number % 100000000, end));
}

/* Writes the digits backwards from `end`, and returns where they start. Zero has none. */
static char *write_digits(Sum *magnitude, int used, char *end) {
    const uint64_t group = 10000000000000000ULL;
    char *start = end;
    for (; used > 1 || magnitude->limb[0] >= group; used -= used > 1 && !magnitude->limb[used - 1])
        start = write_sixteen(words_divide(magnitude->limb, used, group), start);
    start = write_sixteen(magnitude->limb[0], start);
    uint64_t first, second;
    memcpy(&first, start, sizeof first);
    memcpy(&second, start + sizeof first, sizeof second);
    first ^= 0x3030303030303030ULL;
    second ^= 0x3030303030303030ULL;
    return start + (first    ? __builtin_ctzll(first) / 8
                    : second ? 8 + __builtin_ctzll(second) / 8
                             : 16);
}

size_t sum_format(const uint64_t *sum, int limbs, int decimals, char text[SUM_TEXT_SIZE]) {
    Sum magnitude;
    int used = sum_magnitude(sum, limbs, &magnitude);
    char digits[7 * 16], *end = digits + sizeof digits;
    char *start = write_digits(&magnitude, used, end);
    while (end - start <= decimals) *--start = '0';
    for (; decimals > 0 && end[-1] == '0'; decimals--) end--;

    char *out = text;
    if (sum_is_negative(sum, limbs)) *out++ = '-';
    out = mempcpy(out, start, end - start - decimals);
    if (decimals) {
        *out++ = '.';
        out = mempcpy(out, end - decimals, decimals);
    }
    *out = '\0';
    return out - text;
}

static size_t format_scaled(int64_t digits, int places, char text[REAL_TEXT_SIZE]) {
    uint64_t words[NARROW_LIMBS];
    narrow_store(words, (Uint128)(Int128)digits);
    char wide[SUM_TEXT_SIZE];
    size_t size = sum_format(words, NARROW_LIMBS, places, wide);
    memcpy(text, wide, size + 1);
    return size;
}

size_t integer_format(int64_t value, char text[REAL_TEXT_SIZE]) {
    return format_scaled(value, 0, text);
}

/* The whole number nearest to |value| * 10^places, or 0 if it would not read back as the value.
 * Exact in 128 bits, for values from 1e-7 to 1e38 and up to 17 digits. */
static uint64_t digits_that_read_back(double value, int places) {
    int twos;
    uint64_t mantissa = real_mantissa(value, &twos), fives = 1;
    for (uint64_t base = 5, left = abs(places); left; base *= base, left /= 2)
        fives *= left & 1 ? base : 1;
    twos += places;
    Uint128 step = (Uint128)(places > 0 ? fives : 1) << MAX(twos, 0); /* to the next double */
    Uint128 unit = (Uint128)(places > 0 ? 1 : fives) << MAX(-twos, 0), scaled = mantissa * step;
    uint64_t digits = (uint64_t)(places > 0 ? scaled >> MAX(-twos, 0) : scaled / unit);
    Uint128 below = scaled - digits * unit;
    bool up = 2 * below + (digits & 1) > unit;
    Uint128 error = up ? unit - below : below;
    if (!up && mantissa == 1ULL << 52) error *= 2; /* the double before is nearer */
    return 2 * error + (mantissa & 1) <= step ? digits + up : 0;
}

size_t real_format(double value, char text[REAL_TEXT_SIZE]) {
    enum { SURE_DIGITS = 15, MOST_DIGITS = 17 };
    double magnitude = fabs(value);
    if (value == 0) return integer_format(0, text);
    size_t size = 0;
    if (!(magnitude >= 1e-7 && magnitude < 1e38)) {
        for (int digits = SURE_DIGITS; digits <= MOST_DIGITS; digits++) {
            size = (size_t)snprintf(text, REAL_TEXT_SIZE, "%.*g", digits, value);
            if (strtod(text, NULL) == value) break;
        }
        char *comma = strchr(text, ','); /* the host's locale may have put one for the point */
        if (comma) *comma = '.';
        return size;
    }
    int twos;
    real_mantissa(value, &twos);
    int tens = (twos + 52) * 1233 >> 12; /* log10, or one less */
    tens +=
        tens < -1 ? magnitude * power_of_ten(-tens - 1) >= 1 : magnitude >= power_of_ten(tens + 1);
    int places = SURE_DIGITS - 1 - tens;
    int64_t digits;
    while (!(digits = (int64_t)digits_that_read_back(value, places))) places++;
    if (value < 0) digits = -digits;
    if (tens < SURE_DIGITS) return format_scaled(digits, places, text);
    size = format_scaled(digits, places + tens, text);
    const char exponent[] = {'e', '+', (char)('0' + tens / 10), (char)('0' + tens % 10), '\0'};
    memcpy(text + size, exponent, sizeof exponent);
    return size + sizeof exponent - 1;
}
