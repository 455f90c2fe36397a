#include "base/decimal.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP_DIGITS = 19, LARGEST_EXPONENT = 1000000 };

static const uint64_t POWERS_OF_TEN[GROUP_DIGITS + 1] = {1ULL,
                                                         10ULL,
                                                         100ULL,
                                                         1000ULL,
                                                         10000ULL,
                                                         100000ULL,
                                                         1000000ULL,
                                                         10000000ULL,
                                                         100000000ULL,
                                                         1000000000ULL,
                                                         10000000000ULL,
                                                         100000000000ULL,
                                                         1000000000000ULL,
                                                         10000000000000ULL,
                                                         100000000000000ULL,
                                                         1000000000000000ULL,
                                                         10000000000000000ULL,
                                                         100000000000000000ULL,
                                                         1000000000000000000ULL,
                                                         10000000000000000000ULL};

static uint64_t load_eight(const char *text) {
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    return bytes;
}

static const char *skip_digits(const char *at, const char *end) {
    for (; end - at >= 8; at += 8) {
        uint64_t offsets = load_eight(at) ^ 0x3030303030303030ULL;
        uint64_t others = (offsets | (offsets + 0x7676767676767676ULL)) & 0x8080808080808080ULL;
        if (others) return at + __builtin_ctzll(others) / 8;
    }
    while (at < end && char_is_digit(*at)) at++;
    return at;
}

/* At most GROUP_DIGITS digits, eight at a time. */
static uint64_t read_group(const char *digits, size_t count) {
    uint64_t value = 0;
    for (; count >= 8; count -= 8, digits += 8) {
        uint64_t part = (load_eight(digits) & 0x0f0f0f0f0f0f0f0fULL) * 2561 >> 8;
        part = (part & 0x00ff00ff00ff00ffULL) * 6553601 >> 16;
        value = value * 100000000 + ((part & 0x0000ffff0000ffffULL) * 42949672960001ULL >> 32);
    }
    while (count--) value = value * 10 + (uint64_t)(*digits++ - '0');
    return value;
}

static bool skip_sign(const char **at, const char *end) {
    if (*at == end || (**at != '-' && **at != '+')) return false;
    return *(*at)++ == '-';
}

static bool scan_exponent(const char *at, const char *end, int64_t *exponent) {
    if ((*at++ | 32) != 'e') return false;
    bool negative = skip_sign(&at, end);
    if (at == end || skip_digits(at, end) != end) return false;
    int64_t value = 0;
    for (; at < end; at++) value = MIN(value * 10 + (*at - '0'), LARGEST_EXPONENT);
    *exponent += negative ? -value : value;
    return true;
}

bool decimal_scan(const char *text, size_t size, Decimal *decimal) {
    text_trim(&text, &size);
    const char *at = text, *end = text + size;
    bool negative = skip_sign(&at, end);
    const char *whole = at, *whole_end = skip_digits(at, end), *fraction = whole_end;
    at = whole_end;
    if (at < end && *at == '.') {
        fraction = at + 1;
        at = skip_digits(fraction, end);
    }
    if (whole == whole_end && fraction == at) return false;
    int64_t exponent = fraction - at;
    if (at < end && !scan_exponent(at, end, &exponent)) return false;
    while (whole < whole_end && *whole == '0') whole++;
    while (whole == whole_end && fraction < at && *fraction == '0') fraction++;
    negative = negative && (whole < whole_end || fraction < at);
    *decimal = (Decimal){negative, whole, fraction, whole_end - whole, at - fraction, exponent};
    return true;
}

static int64_t digit_count(const Decimal *decimal) {
    return (int64_t)(decimal->whole_size + decimal->fraction_size);
}

static int digit_at(const Decimal *decimal, int64_t place) {
    if (place < 0 || place >= digit_count(decimal)) return 0;
    size_t whole = decimal->whole_size;
    return ((size_t)place < whole ? decimal->whole[place] : decimal->fraction[place - whole]) - '0';
}

static int compare_magnitudes(const Decimal *a, const Decimal *b) {
    int64_t a_count = digit_count(a), b_count = digit_count(b);
    if (!a_count || !b_count) return (a_count > 0) - (b_count > 0);
    if (a_count + a->exponent != b_count + b->exponent)
        return a_count + a->exponent < b_count + b->exponent ? -1 : 1;
    for (int64_t place = 0; place < MAX(a_count, b_count); place++)
        if (digit_at(a, place) != digit_at(b, place))
            return digit_at(a, place) - digit_at(b, place);
    return 0;
}

int decimal_compare(const Decimal *a, const Decimal *b) {
    if (a->negative != b->negative) return b->negative - a->negative;
    return a->negative ? compare_magnitudes(b, a) : compare_magnitudes(a, b);
}

/* Appends digits to the number; with `digits` NULL, zeros. False on overflow. */
static bool append_digits(uint64_t *words, int count, const char *digits, size_t size) {
    for (size_t done = 0; done < size; done += GROUP_DIGITS) {
        size_t length = MIN(size - done, GROUP_DIGITS);
        uint64_t carry = digits ? read_group(digits + done, length) : 0;
        for (int i = 0; i < count; i++) {
            Uint128 product = (Uint128)words[i] * POWERS_OF_TEN[length] + carry;
            words[i] = (uint64_t)product;
            carry = (uint64_t)(product >> 64);
        }
        if (carry) return false;
    }
    return true;
}

ParseResult decimal_to_words(const Decimal *decimal, int shift, uint64_t *words, int count) {
    for (int i = 0; i < count; i++) words[i] = 0;
    int64_t digits = digit_count(decimal), exponent = decimal->exponent + shift;
    if (!digits) return PARSE_OK;
    int64_t kept = digits + MIN(exponent, 0);
    size_t from_whole = MIN((size_t)MAX(kept, 0), decimal->whole_size);
    if (!append_digits(words, count, decimal->whole, from_whole) ||
        !append_digits(words, count, decimal->fraction, MAX(kept, 0) - from_whole) ||
        !append_digits(words, count, NULL, MAX(exponent, 0)))
        return PARSE_TOO_LARGE;
    for (int64_t place = MAX(kept, 0); place < digits; place++) {
        if (!digit_at(decimal, place)) continue;
        bool overflow = words_multiply_add(words, count, 1, digit_at(decimal, kept) >= 5);
        return overflow ? PARSE_TOO_LARGE : PARSE_ROUNDED;
    }
    return PARSE_OK;
}

double decimal_to_double(const Decimal *decimal) {
    enum { EXACT_POWERS = 22, EXACT_DIGITS = 15, NARROW_DIGITS = 31, DECISIVE_DIGITS = 800 };
    int64_t digits = digit_count(decimal), exponent = decimal->exponent;
    double sign = decimal->negative ? -1 : 1;
    bool one_rounding = exponent == 0 ? digits <= NARROW_DIGITS
                                      : digits <= EXACT_DIGITS && llabs(exponent) <= EXACT_POWERS;
    if (one_rounding) {
        uint64_t words[NARROW_LIMBS];
        decimal_to_words(decimal, (int)-exponent, words, NARROW_LIMBS);
        double value = sign * sum_to_double(words, NARROW_LIMBS);
        double scale = power_of_ten((int)llabs(exponent));
        return exponent < 0 ? value / scale : value * scale;
    }
    /* Without a decimal point, strtod does not depend on the locale. */
    char text[DECISIVE_DIGITS + 32];
    int64_t kept = MIN(digits, DECISIVE_DIGITS);
    for (int64_t i = 0; i < kept; i++) text[i] = (char)('0' + digit_at(decimal, i));
    snprintf(text + kept, sizeof text - kept, "e%lld", (long long)exponent + digits - kept);
    return digits ? sign * strtod(text, NULL) : 0;
}

ParseResult amount_shift(Amount *amount, int shift) {
    return append_digits(amount->limb, AMOUNT_LIMBS, NULL, MAX(shift, 0)) ? PARSE_OK
                                                                          : PARSE_TOO_LARGE;
}

static bool is_hexadecimal(const char *text, size_t size) {
    return size > 2 && text[0] == '0' && (text[1] | 32) == 'x';
}

static ParseResult parse_hexadecimal(const char *digits, size_t size, int shift, Amount *amount) {
    *amount = (Amount){{0}};
    bool overflow = false;
    for (size_t place = 0; place < size; place++) {
        int digit = char_hex_value(digits[size - 1 - place]);
        if (digit < 0) return PARSE_NOT_A_NUMBER;
        if (place < 16 * AMOUNT_LIMBS)
            amount->limb[place / 16] |= (uint64_t)digit << place % 16 * 4;
        else
            overflow |= digit != 0;
    }
    return overflow ? PARSE_TOO_LARGE : amount_shift(amount, shift);
}

ParseResult amount_parse(const char *text, size_t size, int shift, Amount *amount) {
    if (!shift && size - 1 < 2 * GROUP_DIGITS && skip_digits(text, text + size) == text + size) {
        size_t low = MIN(size, 16), middle = MIN(size - low, 16), high = size - low - middle;
        Uint128 value = (Uint128)read_group(text, high) * POWERS_OF_TEN[16];
        value = (value + read_group(text + high, middle)) * POWERS_OF_TEN[16];
        *amount = (Amount){{0}};
        narrow_store(amount->limb, value + read_group(text + size - low, low));
        return PARSE_OK;
    }
    text_trim(&text, &size);
    if (is_hexadecimal(text, size)) return parse_hexadecimal(text + 2, size - 2, shift, amount);
    Decimal decimal;
    if (!decimal_scan(text, size, &decimal)) return PARSE_NOT_A_NUMBER;
    if (decimal.negative) return PARSE_NEGATIVE;
    return decimal_to_words(&decimal, shift, amount->limb, AMOUNT_LIMBS);
}

const char *parse_problem(ParseResult result) {
    switch (result) {
    case PARSE_ROUNDED: return "is not a whole number of base units";
    case PARSE_NEGATIVE: return "is negative";
    case PARSE_TOO_LARGE: return "does not fit in 256 bits";
    default: return "is not a number";
    }
}

bool integer_parse(const char *text, size_t size, int64_t *value) {
    if (size - 1 < GROUP_DIGITS - 1 && skip_digits(text, text + size) == text + size) {
        *value = (int64_t)read_group(text, size);
        return true;
    }
    text_trim(&text, &size);
    bool negative = size > 1 && text[0] == '-' && char_is_digit(text[1]);
    Amount amount;
    if (amount_parse(text + negative, size - negative, 0, &amount) != PARSE_OK) return false;
    if (amount.limb[0] > INT64_MAX || amount.limb[1] || amount.limb[2] || amount.limb[3])
        return false;
    *value = negative ? -(int64_t)amount.limb[0] : (int64_t)amount.limb[0];
    return true;
}
