/* What aggregates have in common: a state that lives from the first row to the last, and numbers
 * read from SQL values. */
#pragma once

#include "api/call.h"
#include "measure/multiset.h"

#include <math.h>

/* Every state begins with this. */
typedef struct {
    Call *call;
    double setting; /* the argument that must be the same in every row, if there is one */
} Aggregate;

/* The state, `size` bytes and zeroed at first. `*is_new` is set on the first row. NULL, with the
 * error reported, on failure. */
void *aggregate_begin(sqlite3_context *sql, size_t size, bool *is_new);
/* The state for a result; NULL if there was no row, or an error. */
void *aggregate_state(sqlite3_context *sql);
/* Reports any error, and frees the state. */
void aggregate_end(sqlite3_context *sql);

/* Checks the one `argument`, which may be left out (`value` NULL), for the getters of call.h. */
bool bind_setting(Aggregate *aggregate, const Argument *argument, sqlite3_value *value);
/* Fails if a later row gives the setting another value. */
bool check_setting(Aggregate *aggregate, sqlite3_value *value);

/* Fails with the quoted value, then `problem`. */
bool refuse_value(Call *call, sqlite3_value *value, const char *problem);
/* These two take text, and refuse a BLOB. */
bool read_decimal(Call *call, sqlite3_value *value, Decimal *decimal);
bool read_text_number(Call *call, sqlite3_value *value, Number *number);

/* Reads a finite number, or text that spells one, from a value of `type`, which is not NULL. Digits
 * are set only for text too long for a double, and last as long as the value. */
static inline bool read_number(Call *call, sqlite3_value *value, int type, Number *number) {
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return read_text_number(call, value, number);
    *number = (Number){sqlite3_value_double(value), NULL};
    return isfinite(number->value) || refuse_value(call, value, "is not finite");
}
