/* What the parts of the table-function engine share. */
#pragma once

#include "api/call_internal.h"

typedef struct {
    sqlite3_vtab base;
    sqlite3 *db;
    Connection *connection;
    const TableFunction *function;
    int column_count, argument_count;
    struct Cursor *just_opened; /* until a cursor is filtered or closed */
} Table;

/* A plan is text: the columns used, in hexadecimal, a colon, and a letter for each value passed.
 * 'A' is the first argument, and 'a' the same if SQLite will check its value again; SEARCH is a
 * value to find in the column that idxNum gives. The plan UNPASSABLE says that the query mentions
 * argument idxNum without giving it a value. */
#define SEARCH '?'
#define UNPASSABLE "!"

/* table_plan.c */
int function_best_index(sqlite3_vtab *table, sqlite3_index_info *info);

/* table_cursor.c */
int function_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor);
int function_close(sqlite3_vtab_cursor *cursor);
int function_filter(sqlite3_vtab_cursor *cursor, int number, const char *plan, int count,
                    sqlite3_value **values);
int function_next(sqlite3_vtab_cursor *cursor);
int function_eof(sqlite3_vtab_cursor *cursor);
int function_column(sqlite3_vtab_cursor *cursor, sqlite3_context *sql, int index);
int function_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid);
