/* Numbers written in text, read without rounding and whatever the locale. */
#pragma once

#include "base/amount.h"

/* [sign] digits [. digits] [e [sign] digits], with its digits left where they lie. Leading zeros
 * are dropped, so zero has no digits. */
typedef struct {
    bool negative;
    const char *whole, *fraction;
    size_t whole_size, fraction_size;
    int64_t exponent; /* the value is the digits, read as one integer, times 10^exponent */
} Decimal;

/* White space around the number is ignored. */
bool decimal_scan(const char *text, size_t size, Decimal *decimal);
int decimal_compare(const Decimal *a, const Decimal *b);
/* The nearest double; infinite when too large. */
double decimal_to_double(const Decimal *decimal);

typedef enum {
    PARSE_OK,
    PARSE_ROUNDED, /* digits below one unit were rounded to nearest; the result is set */
    PARSE_NOT_A_NUMBER,
    PARSE_NEGATIVE,
    PARSE_TOO_LARGE,
} ParseResult;

/* The magnitude times 10^shift, in `count` unsigned words. */
ParseResult decimal_to_words(const Decimal *decimal, int shift, uint64_t *words, int count);
/* Decimal or 0x-hexadecimal text, times 10^shift. */
ParseResult amount_parse(const char *text, size_t size, int shift, Amount *amount);
/* Multiplies by 10^shift, if that is positive. */
ParseResult amount_shift(Amount *amount, int shift);
/* What is wrong, to follow the quoted value in a message: "is negative". */
const char *parse_problem(ParseResult result);
/* A signed decimal or 0x-hexadecimal whole number; "12.0" counts. */
bool integer_parse(const char *text, size_t size, int64_t *value);

/* The shortest text that reads back as the finite `value`, so that 0.1 means a tenth. */
enum { REAL_TEXT_SIZE = 32 };
size_t real_format(double value, char text[REAL_TEXT_SIZE]);
size_t integer_format(int64_t value, char text[REAL_TEXT_SIZE]);
