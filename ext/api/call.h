/* One call of a function: its context, its arguments and its source. */
#pragma once

#include "api/function.h"
#include "source/source.h"
#include "source/table_cache.h"

/* What the extension keeps for each connection. */
typedef struct Connection Connection;
typedef struct Result Result;

struct Call {
    Context *cx; /* lives as long as the result */
    sqlite3 *db;
    Connection *connection;
    const char *name;
    const Argument *arguments;
    struct ArgumentValue *values;
    Source *source;    /* set by call_source */
    Result *result;    /* table functions only */
    TableCache tables; /* unless another call encloses it */
    bool nested;       /* counted in the connection's depth */
};

/* For scalars and aggregates. NULL, with the error already reported, on failure. A call may be kept
 * between rows (as auxiliary data, say) if call_report is used before each return to SQLite. */
Call *call_begin(sqlite3_context *sql);
/* Checks positional `values` against `arguments`, for the getters below. */
bool call_bind(Call *call, const Argument *arguments, int count, sqlite3_value **values);
/* Ends the call's threads and makes its error, if any, the result. Returns true if there is none.
 */
bool call_report(Call *call, sqlite3_context *sql);
void call_free(void *call);
/* call_report, then call_free. */
void call_end(Call *call, sqlite3_context *sql);
/* The declaration of the running scalar or aggregate. */
const SqlFunction *sql_function(sqlite3_context *sql);

/* Arguments by name, already checked, with defaults applied. One that is absent, or that the
 * function does not declare, is NULL, NO_NUMBER or NaN. */
bool argument_given(const Call *call, const char *name);
const char *argument_text(const Call *call, const char *name);
bool argument_is(const Call *call, const char *name, const char *choice);
int argument_choice(const Call *call, const char *name);      /* index among the choices */
int64_t argument_integer(const Call *call, const char *name); /* also times */
double argument_real(const Call *call, const char *name);
sqlite3_value *argument_value(const Call *call, const char *name); /* as it was passed */

/* Opens `source`, with `ledger` and `balances` where declared. `columns` are the WITH_ flags that
 * the method reads; those that `since`, `until` and `min_amount` need are added. */
Source *call_source(Call *call, unsigned columns);
/* The rows that `since`, `until` and `min_amount` select. Call it after call_source. */
bool call_selection(Call *call, Selection *selection);

/* The arguments that many functions share. */
#define SOURCE_ARGUMENT                                                                            \
    { "source", ARGUMENT_TEXT, "a ledger, table or view", .required = true }
#define SINCE_ARGUMENT                                                                             \
    { "since", ARGUMENT_TIME, "the first time included", .required = false }
#define UNTIL_ARGUMENT                                                                             \
    { "until", ARGUMENT_TIME, "the first time left out", .required = false }
#define MIN_AMOUNT_ARGUMENT                                                                        \
    { "min_amount", ARGUMENT_TOKENS, "leave out what is below this many tokens", .required = false }
#define LABELS_ARGUMENT                                                                            \
    { "labels", ARGUMENT_TEXT, "another table or view of labels", .required = false }
#define BALANCES_ARGUMENT                                                                          \
    { "balances", ARGUMENT_TEXT, "auto, net, or a table or view of balances", .fallback = "auto" }
#define LEDGER_ARGUMENT                                                                            \
    {                                                                                              \
        "ledger", ARGUMENT_TEXT, "lends a view its decimals, snapshots and labels",                \
            .required = false                                                                      \
    }
#define SEED_ARGUMENT                                                                              \
    { "seed", ARGUMENT_INTEGER, "seed of the random numbers", .fallback = "42" }
