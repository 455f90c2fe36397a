#include "base/sql_value.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "base/transfer.h"

#include <math.h>

const char *value_text(SqlValue value, char buffer[REAL_TEXT_SIZE], size_t *size) {
    if (value.type == SQLITE_INTEGER || value.type == SQLITE_FLOAT) {
        *size = value.type == SQLITE_FLOAT ? real_format(value.real, buffer)
                                           : integer_format(value.integer, buffer);
        return buffer;
    }
    *size = (size_t)value.size;
    text_trim(&value.bytes, size);
    return value.bytes;
}

bool value_key(SqlValue value, uint32_t width, uint8_t buffer[KEY_BUFFER_SIZE], Key *key) {
    if (value.type == SQLITE_TEXT) return key_parse(value.bytes, value.size, width, buffer, key);
    if (value.type == SQLITE_BLOB && (uint32_t)value.size == width) {
        *key = (Key){memmove(buffer, value.bytes, width), width};
        return true;
    }
    if (value.type == SQLITE_BLOB || value.type == SQLITE_FLOAT) return false;
    char digits[REAL_TEXT_SIZE];
    size_t size;
    const char *text = value_text(value, digits, &size);
    return key_parse(text, size, width, buffer, key);
}

bool value_integer(SqlValue value, int64_t *number) {
    *number = value.type == SQLITE_INTEGER ? value.integer : NO_NUMBER;
    if (value.type == SQLITE_INTEGER || value.type == SQLITE_NULL) return true;
    char digits[REAL_TEXT_SIZE];
    size_t size;
    const char *text = value_text(value, digits, &size);
    return !size || integer_parse(text, size, number);
}

bool value_time(SqlValue value, int64_t *time) {
    if (value.type == SQLITE_INTEGER) return time_from_number(value.integer, time);
    if (value.type == SQLITE_FLOAT)
        return time_from_days(value.real, time) ||
               (fabs(value.real) < 0x1p62 && time_from_number((int64_t)floor(value.real), time));
    *time = NO_NUMBER;
    size_t size = (size_t)value.size;
    text_trim(&value.bytes, &size);
    int64_t number;
    if (size > 4 && char_is_digit(value.bytes[4]) && integer_parse(value.bytes, size, &number))
        return time_from_number(number, time);
    return !size || time_parse(value.bytes, size, time);
}

bool value_looks_like_date(SqlValue value, int64_t *time) {
    int64_t number;
    return value_integer(value, &number) &&
           (time_from_digits((double)number, time) ||
            (value.type != SQLITE_FLOAT && time_from_days((double)number, time)));
}

bool value_transfer_count(SqlValue value, int64_t *count) {
    if (!value_integer(value, count)) return false;
    if (*count == NO_NUMBER) *count = 1;
    return *count >= 1 && *count <= MAX_TRANSFER_COUNT;
}

static ParseResult real_amount(double real, int shift, Amount *amount, uint8_t *rounding) {
    char text[REAL_TEXT_SIZE];
    Decimal decimal;
    if (!decimal_scan(text, real_format(real, text), &decimal)) return PARSE_NOT_A_NUMBER;
    if (decimal.negative) return PARSE_NEGATIVE;
    ParseResult result = decimal_to_words(&decimal, shift, amount->limb, AMOUNT_LIMBS);
    if (real == 0) return result;
    /* A double holds 15 digits for certain, so the 16th is in doubt. */
    int64_t digits =
        (int64_t)(decimal.whole_size + decimal.fraction_size) + decimal.exponent + shift;
    if (digits > 15 || result == PARSE_ROUNDED)
        *rounding = (uint8_t)MIN(MAX(digits - 15, 0) + 1, 80);
    return result;
}

ParseResult value_amount(SqlValue value, int shift, Amount *amount, uint8_t *rounding) {
    *rounding = 0;
    if (value.type == SQLITE_FLOAT) return real_amount(value.real, shift, amount, rounding);
    if (value.type == SQLITE_BLOB) return PARSE_NOT_A_NUMBER;
    if (value.type != SQLITE_INTEGER) return amount_parse(value.bytes, value.size, shift, amount);
    *amount = (Amount){{(uint64_t)value.integer}};
    return value.integer < 0 ? PARSE_NEGATIVE : amount_shift(amount, shift);
}

const char *value_quoted(Context *cx, SqlValue value) {
    enum { LONGEST = 90 };
    if (value.type == SQLITE_NULL || value.type == SQLITE_BLOB)
        return value.type == SQLITE_NULL ? "NULL" : "(a BLOB)";
    char digits[REAL_TEXT_SIZE];
    size_t size;
    const char *text = value_text(value, digits, &size);
    const char *quoted = value.type == SQLITE_FLOAT
                             ? text_format(cx, "'%!.15g'", value.real)
                             : text_format(cx, "'%.*s%s'", (int)MIN(size, LONGEST), text,
                                           size > LONGEST ? "..." : "");
    return quoted ? quoted : "";
}
