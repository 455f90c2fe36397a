/* SQL values as addresses, amounts and times. Each returns false for one that it cannot read. */
#pragma once

#include "base/decimal.h"
#include "base/key.h"
#include "base/sqlite.h"

#define NOT_AN_ADDRESS "is not an address: text of 1 to 250 bytes"
#define NOT_A_TIME "is not a time: give Unix seconds or ISO text"
#define NOT_A_TRANSFER_COUNT "is not a whole number from 1 to 2147483647"

/* What a sqlite3_value holds, in a form that any thread may read. */
typedef struct {
    int type;
    int size; /* of text or a BLOB */
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
} SqlValue;

/* Its bytes last as long as the value. */
static inline SqlValue sql_value(sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) return (SqlValue){type, .integer = sqlite3_value_int64(value)};
    if (type == SQLITE_FLOAT) return (SqlValue){type, .real = sqlite3_value_double(value)};
    const char *bytes =
        type == SQLITE_TEXT ? (const void *)sqlite3_value_text(value) : sqlite3_value_blob(value);
    return (SqlValue){type, bytes ? sqlite3_value_bytes(value) : 0, .bytes = bytes ? bytes : ""};
}

/* Trimmed, and with no NUL. A number is spelt in `buffer`. */
const char *value_text(SqlValue value, char buffer[REAL_TEXT_SIZE], size_t *size);
/* Text, an integer, or a BLOB of `width` bytes. NULL is the empty key. */
bool value_key(SqlValue value, uint32_t width, uint8_t buffer[KEY_BUFFER_SIZE], Key *key);
/* NULL and blank text are NO_NUMBER. */
bool value_integer(SqlValue value, int64_t *number);
/* Likewise. A whole number is a Unix time, even if it looks like a date. */
bool value_time(SqlValue value, int64_t *time);
/* Whether a number could as well be a day number or YYYYMMDD, which it then sets `time` to. A REAL
 * that value_time takes for a day number could not. */
bool value_looks_like_date(SqlValue value, int64_t *time);
/* NULL is 1. */
bool value_transfer_count(SqlValue value, int64_t *count);
/* The value times 10^shift. A REAL means its shortest decimal form, and sets `rounding` (see
 * Transfer) to what a double may have lost. */
ParseResult value_amount(SqlValue value, int shift, Amount *amount, uint8_t *rounding);
/* For messages; long text is cut short. Never NULL. */
const char *value_quoted(Context *cx, SqlValue value);
