#include "api/aggregate.h"

#include "base/sql_value.h"

#include <float.h>

/* SQLite's own block is aligned too loosely for a long double, so it holds only a pointer. */
void *aggregate_begin(sqlite3_context *sql, size_t size, bool *is_new) {
    Aggregate **slot = sqlite3_aggregate_context(sql, sizeof *slot);
    *is_new = slot && !*slot;
    if (!slot) sqlite3_result_error_nomem(sql);
    if (!*is_new) return slot ? *slot : NULL;
    Call *call = call_begin(sql);
    if (!call) return NULL;
    *slot = memory_zeroed(call->cx, 1, size);
    if (call_report(call, sql) && *slot)
        (*slot)->call = call;
    else
        call_free(call);
    return *slot;
}

void *aggregate_state(sqlite3_context *sql) {
    Aggregate **slot = sqlite3_aggregate_context(sql, 0);
    return slot && *slot && !failed((*slot)->call->cx) ? *slot : NULL;
}

void aggregate_end(sqlite3_context *sql) {
    Aggregate **slot = sqlite3_aggregate_context(sql, 0);
    if (slot && *slot) call_end((*slot)->call, sql);
}

bool bind_setting(Aggregate *aggregate, const Argument *argument, sqlite3_value *value) {
    if (value) aggregate->setting = sqlite3_value_double(value);
    return call_bind(aggregate->call, argument, value != NULL, &value);
}

bool check_setting(Aggregate *aggregate, sqlite3_value *value) {
    Call *call = aggregate->call;
    return sqlite3_value_double(value) == aggregate->setting ||
           fail(call->cx, "%s must be the same in every row", call->arguments->name);
}

bool refuse_value(Call *call, sqlite3_value *value, const char *problem) {
    return fail(call->cx, "%s %s", value_quoted(call->cx, sql_value(value)), problem);
}

bool read_decimal(Call *call, sqlite3_value *value, Decimal *decimal) {
    if (sqlite3_value_type(value) == SQLITE_BLOB)
        return refuse_value(call, value, "is not a number");
    const char *text = (const char *)sqlite3_value_text(value);
    if (!text) return fail_with(call->cx, SQLITE_NOMEM, "out of memory");
    return decimal_scan(text, sqlite3_value_bytes(value), decimal) ||
           refuse_value(call, value, "is not a number");
}

bool read_text_number(Call *call, sqlite3_value *value, Number *number) {
    Decimal decimal;
    if (!read_decimal(call, value, &decimal)) return false;
    size_t digits = decimal.whole_size + decimal.fraction_size;
    *number = (Number){decimal_to_double(&decimal),
                       digits > DBL_DIG ? (const char *)sqlite3_value_text(value) : NULL};
    return digits == 0 || isnormal(number->value) ||
           refuse_value(call, value, "is outside the range of a REAL, 1e-307 to 1e308");
}
