/* Declarations of SQL functions. Registration, argument checks and chainconc_help follow from
 * them. Lists end with an entry whose name is NULL. */
#pragma once

#include "base/context.h"
#include "base/sqlite.h"

typedef enum {
    ARGUMENT_TEXT,
    ARGUMENT_CHOICE, /* one of `choices`, in any case; the first is the default */
    ARGUMENT_INTEGER,
    ARGUMENT_REAL,
    ARGUMENT_TIME,
    ARGUMENT_TOKENS, /* a non-negative amount, kept as decimal text */
} ArgumentType;

typedef struct {
    const char *name;
    ArgumentType type;
    const char *help;
    const char *fallback; /* the default, as text; NULL for none */
    const char *choices;  /* "count|amount" */
    double low, high;     /* inclusive limits of a number, unless both are 0 */
    bool required;
} Argument;

typedef enum {
    COLUMN_INTEGER,
    COLUMN_REAL,
    COLUMN_NUMERIC, /* a real that is shown as an integer when it is whole */
    COLUMN_TEXT,
    COLUMN_BLOB,
    COLUMN_ADDRESS,
    COLUMN_VALUE,
    COLUMN_TIME
} ColumnType;

typedef struct {
    const char *name;
    ColumnType type; /* the last three are text with the ledger's collations */
    const char *help;
} Column;

typedef struct Call Call;

typedef struct {
    const char *name, *help, *example;
    const Argument *arguments;
    const Column *columns;
    /* Fills the result (api/result.h), or fails the call's context. */
    void (*run)(Call *call);
    bool touches_files; /* DIRECTONLY instead of INNOCUOUS */
    /* In place of result_rank_by, if it is always this column: ORDER BY it DESC is then free. */
    const char *ranked_by;
} TableFunction;

typedef void SqlCallback(sqlite3_context *sql, int count, sqlite3_value **values);

typedef enum {
    EFFECT_NONE,  /* deterministic and innocuous */
    EFFECT_READS, /* innocuous, but depends on the database */
    EFFECT_WRITES /* or touches a file: DIRECTONLY */
} Effect;

/* A scalar sets `scalar`; an aggregate `step` and `final`; a window function all four. */
typedef struct {
    const char *name, *help, *example;
    const char *signature;            /* "x [, share = 0.5]" */
    int min_arguments, max_arguments; /* -1: no maximum */
    Effect effect;
    SqlCallback *scalar, *step, *inverse;
    void (*final)(sqlite3_context *sql), (*value)(sqlite3_context *sql);
    int variant; /* for callbacks that serve several functions */
} SqlFunction;

/* What one file of api/ adds. Either list may be NULL. */
typedef struct {
    const char *topic;
    const TableFunction *tables;
    const SqlFunction *functions;
} FunctionGroup;

/* Every group, then NULL. */
extern const FunctionGroup *const FUNCTION_GROUPS[];
