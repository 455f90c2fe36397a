/* SQL values as addresses, amounts and times. Each returns false for one that it cannot read. */
#pragma once

#include "base/decimal.h"
#include "base/key.h"
#include "base/sqlite.h"

#define NOT_AN_ADDRESS "is not an address: text of 1 to 250 bytes"
#define NOT_A_TIME "is not a time: give Unix seconds or ISO text"
#define NOT_A_TRANSFER_COUNT "is not a whole number from 1 to 2147483647"

/* Text, an integer, or a BLOB of `width` bytes. NULL is the empty key. */
bool value_key(sqlite3_value *value, uint32_t width, uint8_t buffer[KEY_BUFFER_SIZE], Key *key);
/* NULL and blank text are NO_NUMBER. */
bool value_integer(sqlite3_value *value, int64_t *number);
bool value_time(sqlite3_value *value, int64_t *time);
/* NULL is 1. */
bool value_transfer_count(sqlite3_value *value, int64_t *count);
/* The value times 10^shift. A REAL means its shortest decimal form, and sets `rounding` (see
 * Transfer) to what a double may have lost. */
ParseResult value_amount(sqlite3_value *value, int shift, Amount *amount, uint8_t *rounding);
/* For messages; long text is cut short. Never NULL. */
const char *value_quoted(Context *cx, sqlite3_value *value);
