#include "api/table_function.h"

#include "api/connection.h"
#include "api/table_internal.h"
#include "base/collations.h"

static int connect(sqlite3 *db, void *user_data, int count, const char *const *words,
                   sqlite3_vtab **out, char **error) {
    (void)count, (void)words;
    static const char *const TYPES[] = {"INTEGER", "REAL",       "NUMERIC",  "TEXT",
                                        "BLOB",    ADDRESS_TYPE, VALUE_TYPE, TIME_TYPE};
    const Registration *registration = user_data;
    const TableFunction *function = registration->declaration;
    Table table = {.db = db, .connection = registration->connection, .function = function};
    sqlite3_str *schema = sqlite3_str_new(db);
    for (const Column *column = function->columns; column->name; column++)
        sqlite3_str_appendf(schema, "%s\"%w\" %s", table.column_count++ ? "," : "CREATE TABLE x(",
                            column->name, TYPES[column->type]);
    table.argument_count = argument_count(function->arguments);
    for (int i = 0; i < table.argument_count; i++)
        sqlite3_str_appendf(schema, ",\"%w\" BLOB HIDDEN", function->arguments[i].name);
    sqlite3_str_appendall(schema, ")");
    char *sql = sqlite3_str_finish(schema);
    int code = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    /* Beyond 63 columns, colUsed could not tell which arguments a query mentions. */
    if (table.argument_count > MAX_ARGUMENTS || table.column_count + table.argument_count > 63)
        code = SQLITE_INTERNAL;
    if (code != SQLITE_OK) {
        *error = sqlite3_mprintf("%s: %s", function->name, sqlite3_errmsg(db));
        return code;
    }
    sqlite3_vtab_config(db,
                        function->touches_files ? SQLITE_VTAB_DIRECTONLY : SQLITE_VTAB_INNOCUOUS);
    Table *stored = sqlite3_malloc(sizeof *stored);
    if (!stored) return SQLITE_NOMEM;
    *stored = table;
    *out = &stored->base;
    return SQLITE_OK;
}

static int disconnect(sqlite3_vtab *table) {
    sqlite3_free(table);
    return SQLITE_OK;
}

const sqlite3_module TABLE_FUNCTION_MODULE = {
    .xConnect = connect,
    .xDisconnect = disconnect,
    .xBestIndex = function_best_index,
    .xOpen = function_open,
    .xClose = function_close,
    .xFilter = function_filter,
    .xNext = function_next,
    .xEof = function_eof,
    .xColumn = function_column,
    .xRowid = function_rowid,
};
