#include "base/sql.h"

#include "base/text.h"

#include <stdarg.h>

bool sql_check(Context *cx, sqlite3 *db, int code) {
    if (code == SQLITE_OK) return true;
    bool same = (sqlite3_errcode(db) & 0xff) == (code & 0xff);
    return fail_with(cx, code, "%s", same ? sqlite3_errmsg(db) : sqlite3_errstr(code));
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

static sqlite3_stmt *prepare(Context *cx, sqlite3 *db, unsigned flags, const char *format,
                             va_list arguments) {
    if (failed(cx)) return NULL;
    char *sql = sqlite3_vmprintf(format, arguments);
    sqlite3_stmt *statement = NULL;
    int code = sql ? sqlite3_prepare_v3(db, sql, -1, flags, &statement, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return sql_check(cx, db, code) && context_defer(cx, finalize, statement) ? statement : NULL;
}

sqlite3_stmt *sql_prepare(Context *cx, sqlite3 *db, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *statement = prepare(cx, db, 0, format, arguments);
    va_end(arguments);
    return statement;
}

sqlite3_stmt *sql_prepare_plain(Context *cx, sqlite3 *db, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *statement = prepare(cx, db, SQLITE_PREPARE_NO_VTAB, format, arguments);
    va_end(arguments);
    return statement;
}

sqlite3_stmt *sql_try(Context *cx, sqlite3 *db, const char *format, ...) {
    if (failed(cx)) return NULL;
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *statement = prepare(cx, db, 0, format, arguments);
    va_end(arguments);
    if (context_code(cx) == SQLITE_ERROR) context_recover(cx);
    return statement;
}

bool sql_next(Context *cx, sqlite3_stmt *statement) {
    if (!statement) return false;
    int code = failed(cx) ? SQLITE_DONE : sqlite3_step(statement);
    if (code == SQLITE_ROW) return true;
    if (code != SQLITE_DONE) sql_check(cx, sqlite3_db_handle(statement), code);
    sqlite3_reset(statement);
    return false;
}

bool sql_finds(Context *cx, sqlite3_stmt *statement) {
    bool found = sql_next(cx, statement);
    sqlite3_reset(statement);
    return found;
}

bool sql_has_table(Context *cx, sqlite3 *db, const char *schema, const char *name,
                   const char *column) {
    if (failed(cx)) return false;
    int code =
        sqlite3_table_column_metadata(db, schema, name, column, NULL, NULL, NULL, NULL, NULL);
    return code != SQLITE_ERROR && sql_check(cx, db, code);
}

bool sql_finish(Context *cx, sqlite3_stmt *statement) {
    while (sql_next(cx, statement)) {
    }
    return !failed(cx);
}

bool sql_run(Context *cx, sqlite3 *db, const char *format, ...) {
    if (failed(cx)) return false;
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    int code = sql ? sqlite3_exec(db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return sql_check(cx, db, code);
}

int64_t sql_pragma(Context *cx, sqlite3 *db, const char *schema, const char *name) {
    sqlite3_stmt *pragma = sql_prepare(cx, db, "PRAGMA \"%w\".%s", schema, name);
    int64_t value = sql_next(cx, pragma) ? sqlite3_column_int64(pragma, 0) : 0;
    sqlite3_reset(pragma);
    return value;
}

static void free_value(void *value) {
    sqlite3_value_free(value);
}

sqlite3_value *sql_keep(Context *cx, sqlite3_value *value) {
    sqlite3_value *copy = sqlite3_value_dup(value);
    if (!copy) context_fail(cx, SQLITE_NOMEM, "out of memory");
    return copy && context_defer(cx, free_value, copy) ? copy : NULL;
}

void sql_bind_number(sqlite3_stmt *statement, int parameter, int64_t number) {
    if (number == NO_NUMBER)
        sqlite3_bind_null(statement, parameter);
    else
        sqlite3_bind_int64(statement, parameter, number);
}

char *sql_column_text(Context *cx, sqlite3_stmt *statement, int column) {
    if (sqlite3_column_type(statement, column) == SQLITE_NULL) return NULL;
    const char *text = (const char *)sqlite3_column_text(statement, column);
    if (!text) context_fail(cx, SQLITE_NOMEM, "out of memory");
    return text_copy(cx, text);
}
