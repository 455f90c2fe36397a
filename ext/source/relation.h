/* Tables and views named in arguments. Only names are taken, never SQL. */
#pragma once

#include "base/sql.h"

typedef struct {
    sqlite3 *db;
    const char *schema, *name;
    bool is_ledger, is_view;
} Relation;

/* Looks up `name` or `schema.name`. False without an error if there is none. A bare name found in
 * several schemas is an error, and so is another extension's virtual table. */
bool relation_find(Context *cx, sqlite3 *db, const char *name, Relation *relation);
/* Looks in one schema only. */
bool relation_find_in(Context *cx, sqlite3 *db, const char *schema, const char *name,
                      Relation *relation);
/* The same as relation_find, but a missing one is an error that names `argument`. */
bool relation_require(Context *cx, sqlite3 *db, const char *argument, const char *name,
                      Relation *relation);
/* The same, and it must be a ledger. */
bool relation_require_ledger(Context *cx, sqlite3 *db, const char *argument, const char *name,
                             Relation *relation);
/* Whether a column that is selected from a view is a ledger's `value`. */
bool is_ledger_value(Context *cx, sqlite3_stmt *select, int column);
/* Its column names. */
const char **relation_columns(Context *cx, const Relation *relation, int *count);
/* Selects the named columns in order. The first `required` must exist; the others, and NULL names,
 * read as NULL. */
sqlite3_stmt *relation_select(Context *cx, const Relation *relation, const char *const *columns,
                              int count, int required);
/* The same for the row whose rowid is bound to it. */
sqlite3_stmt *relation_select_row(Context *cx, const Relation *table, const char *const *columns,
                                  int count, int required);
