#include "ledger/sql_row.h"

#include "base/decimal.h"
#include "base/sql_value.h"
#include "base/timestamp.h"
#include "ledger/table_internal.h"

static bool is_null(sqlite3_value *value) {
    return sqlite3_value_type(value) == SQLITE_NULL;
}

static bool refuse(Context *cx, const char *column, sqlite3_value *value, const char *problem) {
    if (is_null(value)) return fail_with(cx, SQLITE_MISMATCH, "%s is missing", column);
    return fail_with(cx, SQLITE_MISMATCH, "%s %s %s", column, value_quoted(cx, sql_value(value)),
                     problem);
}

static bool read_address(Context *cx, const char *column, sqlite3_value *value, uint8_t *buffer,
                         Key *key) {
    return (value_key(sql_value(value), ADDRESS_WIDTH, buffer, key) && key->size) ||
           refuse(cx, column, value, NOT_AN_ADDRESS);
}

static bool read_count(Context *cx, const char *column, sqlite3_value *value, int64_t *number) {
    return (value_integer(sql_value(value), number) && (*number >= 0 || is_null(value))) ||
           refuse(cx, column, value, "is not a whole number from 0 up");
}

static bool read_value(Context *cx, sqlite3_value *value, Transfer *row) {
    if (sqlite3_value_type(value) == SQLITE_FLOAT)
        return refuse(
            cx, "value", value,
            "is a REAL, which has lost digits; give base units as text, or tokens as amount");
    ParseResult result = value_amount(sql_value(value), 0, &row->value, &row->rounding);
    return result == PARSE_OK || refuse(cx, "value", value, parse_problem(result));
}

/* A REAL that is finer than a base unit is the noise of arithmetic; text that is, a mistake. */
static bool read_amount(Context *cx, sqlite3_value *amount, int decimals, Transfer *row) {
    ParseResult result = value_amount(sql_value(amount), decimals, &row->value, &row->rounding);
    return result == PARSE_OK || (result == PARSE_ROUNDED && row->rounding) ||
           refuse(cx, "amount", amount, parse_problem(result));
}

static bool is_amount(sqlite3_value *amount, double tokens) {
    return sqlite3_value_type(amount) == SQLITE_FLOAT && sqlite3_value_double(amount) == tokens;
}

static bool read_quantity(Context *cx, sqlite3_value *value, sqlite3_value *amount, int decimals,
                          const RowBefore *before, Transfer *row) {
    if (is_null(value) && is_null(amount))
        return fail_with(cx, SQLITE_MISMATCH, "give value (base units) or amount (tokens)");
    if (before && is_null(value) && is_amount(amount, before->amount))
        return refuse(cx, "value", value, "");
    if (is_null(value)) return read_amount(cx, amount, decimals, row);
    if (!read_value(cx, value, row)) return false;
    bool value_kept = before && memcmp(&row->value, &before->value, sizeof row->value) == 0;
    if (value_kept) row->rounding = (uint8_t)before->rounding;
    if (before ? is_amount(amount, before->amount) : is_null(amount)) return true;
    if (value_kept) return read_amount(cx, amount, decimals, row);
    double tokens = sum_to_tokens(sum_of_amount(&row->value).limb, WIDE_LIMBS, decimals);
    double difference = sqlite3_value_double(amount) - tokens;
    return is_null(amount) || (difference <= 1e-14 * tokens && -difference <= 1e-14 * tokens) ||
           refuse(cx, "amount", amount, "disagrees with value; give only one of them");
}

/* One row cannot show whether a number counts seconds, but text like 20260401 is ISO's. */
static bool read_timestamp(Context *cx, sqlite3_value *given, int64_t *time) {
    SqlValue value = sql_value(given);
    if (!value_looks_like_date(value, time))
        return value_time(value, time) || refuse(cx, "block_timestamp", given, NOT_A_TIME);
    int64_t parsed;
    return (value.type == SQLITE_TEXT && time_parse(value.bytes, value.size, &parsed) &&
            parsed == *time) ||
           refuse(
               cx, "block_timestamp", given,
               "could be a date or Unix seconds; give YYYYMMDD as text, a day number as REAL, or "
               "seconds as unix_time");
}

static bool read_time(Context *cx, sqlite3_value *text, sqlite3_value *number,
                      const RowBefore *before, int64_t *time) {
    int64_t from_text, from_number;
    if (!read_timestamp(cx, text, &from_text)) return false;
    if (!value_time(sql_value(number), &from_number))
        return refuse(cx, "unix_time", number, NOT_A_TIME);
    int64_t unset = before ? before->time : NO_NUMBER;
    *time = from_text == unset ? from_number : from_text;
    return from_number == unset || from_number == *time ||
           refuse(cx, "unix_time", number, "disagrees with block_timestamp; give only one of them");
}

bool sql_row_read(Context *cx, sqlite3_value **values, int decimals, bool is_update, SqlRow *row) {
    RowBefore copy, *before = NULL;
    sqlite3_value *internal = values[LEDGER_INTERNAL];
    if (is_update && sqlite3_value_type(internal) == SQLITE_BLOB &&
        sqlite3_value_bytes(internal) == sizeof copy)
        before = memcpy(&copy, sqlite3_value_blob(internal), sizeof copy);
    else if (is_update || !is_null(internal))
        return fail(cx, "ledger_internal cannot be set");

    Transfer *transfer = &row->transfer;
    *transfer = (Transfer){.line = 0};
    sqlite3_value *count = values[LEDGER_TRANSFER_COUNT];
    if (!read_address(cx, "from_address", values[LEDGER_FROM], row->keys[0], &transfer->from) ||
        !read_address(cx, "to_address", values[LEDGER_TO], row->keys[1], &transfer->to) ||
        !read_quantity(cx, values[LEDGER_VALUE], values[LEDGER_AMOUNT], decimals, before,
                       transfer) ||
        !read_time(cx, values[LEDGER_TIMESTAMP], values[LEDGER_UNIX_TIME], before,
                   &transfer->time) ||
        !read_count(cx, "block_number", values[LEDGER_BLOCK], &transfer->block) ||
        !read_count(cx, "log_index", values[LEDGER_LOG_INDEX], &transfer->log_index))
        return false;
    if (!value_transfer_count(sql_value(count), &transfer->count))
        return refuse(cx, "transfer_count", count, NOT_A_TRANSFER_COUNT);
    return value_key(sql_value(values[LEDGER_HASH]), HASH_WIDTH, row->keys[2], &transfer->hash) ||
           refuse(cx, "transaction_hash", values[LEDGER_HASH], "is not text of at most 250 bytes");
}
