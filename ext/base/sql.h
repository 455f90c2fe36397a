/* Statements on the host's connection, with errors recorded in the context. */
#pragma once

#include "base/context.h"
#include "base/sqlite.h"

/* Formats with SQLite's printf (quote names as "%w") and prepares. The statement is finalised with
 * the context. */
sqlite3_stmt *sql_prepare(Context *cx, sqlite3 *db, const char *format, ...);
/* The same, but it may not reach a virtual table, whatever a stranger's schema has in store. */
sqlite3_stmt *sql_prepare_plain(Context *cx, sqlite3 *db, const char *format, ...);
/* Like sql_prepare, but NULL without an error if the statement names what is not there. */
sqlite3_stmt *sql_try(Context *cx, sqlite3 *db, const char *format, ...);
/* True if there is a row. At the end or on an error it resets the statement: check failed(cx).
 * Like sql_finish, it accepts the NULL of a failed sql_prepare. */
bool sql_next(Context *cx, sqlite3_stmt *statement);
/* Whether there is a row, after which it resets. */
bool sql_finds(Context *cx, sqlite3_stmt *statement);
/* Steps to the end and resets. */
bool sql_finish(Context *cx, sqlite3_stmt *statement);
/* Formats and runs statements. */
bool sql_run(Context *cx, sqlite3 *db, const char *format, ...);
/* The number that a pragma gives; 0 on failure. */
int64_t sql_pragma(Context *cx, sqlite3 *db, const char *schema, const char *name);
/* Whether the table is there, with `column` unless that is NULL. False for a view. It looks at the
 * schema in memory, and runs no statement. */
bool sql_has_table(Context *cx, sqlite3 *db, const char *schema, const char *name,
                   const char *column);
/* Records `code` with the connection's message, unless it is SQLITE_OK. */
bool sql_check(Context *cx, sqlite3 *db, int code);

/* A copy that is freed with the context. */
sqlite3_value *sql_keep(Context *cx, sqlite3_value *value);
/* NO_NUMBER is NULL. */
void sql_bind_number(sqlite3_stmt *statement, int parameter, int64_t number);
/* A copy in the context's memory, or NULL. */
char *sql_column_text(Context *cx, sqlite3_stmt *statement, int column);
