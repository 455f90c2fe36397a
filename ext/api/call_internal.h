/* The parts of a call that only the engine uses. */
#pragma once

#include "api/call.h"

enum { MAX_ARGUMENTS = 26 };

typedef struct ArgumentValue {
    sqlite3_value *passed; /* NULL if absent or NULL */
    const char *text;
    int64_t integer;
    double real;
} ArgumentValue;

/* NULL if out of memory. Until call_leave, it counts toward the limit on nested calls. */
Call *call_new(Connection *connection, sqlite3 *db, const char *name);
/* Before control returns to SQLite. */
void call_leave(Call *call);
/* The error with the function's name in front, to be freed with sqlite3_free. */
char *call_error(const Call *call);
int argument_count(const Argument *arguments);
