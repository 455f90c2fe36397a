#include "base/sql_value.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "base/transfer.h"

#include <math.h>

static const char *text_of(sqlite3_value *value, size_t *size) {
    const char *text = (const char *)sqlite3_value_text(value);
    *size = text ? (size_t)sqlite3_value_bytes(value) : 0;
    if (text) text_trim(&text, size);
    return text ? text : "";
}

bool value_key(sqlite3_value *value, uint32_t width, uint8_t buffer[KEY_BUFFER_SIZE], Key *key) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_BLOB && (uint32_t)sqlite3_value_bytes(value) == width) {
        const void *bytes = sqlite3_value_blob(value);
        *key = (Key){bytes ? memcpy(buffer, bytes, width) : NULL, width};
        return bytes != NULL;
    }
    if (type == SQLITE_BLOB || type == SQLITE_FLOAT) return false;
    size_t size;
    const char *text = text_of(value, &size);
    return key_parse(text, size, width, buffer, key);
}

bool value_integer(sqlite3_value *value, int64_t *number) {
    if (sqlite3_value_type(value) == SQLITE_INTEGER) {
        *number = sqlite3_value_int64(value);
        return true;
    }
    *number = NO_NUMBER;
    size_t size;
    const char *text = text_of(value, &size);
    return !size || integer_parse(text, size, number);
}

bool value_time(sqlite3_value *value, int64_t *time) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) return time_from_number(sqlite3_value_int64(value), time);
    if (type == SQLITE_FLOAT) {
        if (time_from_days(sqlite3_value_double(value), time)) return true;
        double seconds = floor(sqlite3_value_double(value));
        return fabs(seconds) < 0x1p62 && time_from_number((int64_t)seconds, time);
    }
    *time = NO_NUMBER;
    size_t size;
    const char *text = text_of(value, &size);
    return !size || time_parse(text, size, time);
}

bool value_transfer_count(sqlite3_value *value, int64_t *count) {
    if (!value_integer(value, count)) return false;
    if (*count == NO_NUMBER) *count = 1;
    return *count >= 1 && *count <= MAX_TRANSFER_COUNT;
}

static ParseResult real_amount(double real, int shift, Amount *amount, uint8_t *rounding) {
    char text[REAL_TEXT_SIZE];
    size_t size = real_format(real, text);
    ParseResult result = amount_parse(text, size, shift, amount);
    Decimal decimal;
    if (real == 0 || !decimal_scan(text, size, &decimal)) return result;
    /* A double holds 15 digits for certain, so the 16th is in doubt. */
    int64_t digits =
        (int64_t)(decimal.whole_size + decimal.fraction_size) + decimal.exponent + shift;
    if (digits > 15 || result == PARSE_ROUNDED)
        *rounding = (uint8_t)MIN(MAX(digits - 15, 0) + 1, 80);
    return result;
}

ParseResult value_amount(sqlite3_value *value, int shift, Amount *amount, uint8_t *rounding) {
    *rounding = 0;
    int type = sqlite3_value_type(value);
    if (type == SQLITE_FLOAT)
        return real_amount(sqlite3_value_double(value), shift, amount, rounding);
    if (type == SQLITE_BLOB) return PARSE_NOT_A_NUMBER;
    if (type == SQLITE_INTEGER && !shift) {
        *amount = (Amount){{(uint64_t)sqlite3_value_int64(value)}};
        return amount->limb[0] >> 63 ? PARSE_NEGATIVE : PARSE_OK;
    }
    size_t size;
    const char *text = text_of(value, &size);
    return amount_parse(text, size, shift, amount);
}

const char *value_quoted(Context *cx, sqlite3_value *value) {
    enum { LONGEST = 90 };
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL || type == SQLITE_BLOB)
        return type == SQLITE_NULL ? "NULL" : "(a BLOB)";
    size_t size;
    const char *text = text_of(value, &size);
    const char *quoted =
        text_format(cx, "'%.*s%s'", (int)MIN(size, LONGEST), text, size > LONGEST ? "..." : "");
    return quoted ? quoted : "";
}
