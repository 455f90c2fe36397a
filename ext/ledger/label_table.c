#include "ledger/label_table.h"

#include "base/text.h"

#include <string.h>

bool label_table_locate(Context *cx, const char **schema, const char **name) {
    const char *dot = strchr(*name, '.');
    if (!dot) return true;
    *schema = text_format(cx, "%.*s", (int)(dot - *name), *name);
    *name = dot + 1;
    return *schema != NULL;
}

static bool query_finds(Context *cx, sqlite3_stmt *query) {
    bool found = sql_next(cx, query);
    sqlite3_reset(query);
    return found;
}

bool label_table_has(sqlite3 *db, const char *schema, const char *name, const char *column) {
    return sqlite3_table_column_metadata(db, schema, name, column, NULL, NULL, NULL, NULL, NULL) ==
           SQLITE_OK;
}

bool label_table_create(Context *cx, sqlite3 *db, const char *schema, const char *name) {
    if (query_finds(cx, sql_prepare(cx, db, "PRAGMA \"%w\".table_info(%Q)", schema, name)))
        return true;
    /* Built-in collations only, so that any tool can edit it. */
    return sql_run(
        cx, db,
        "CREATE TABLE \"%w\".\"%w\"(address TEXT NOT NULL COLLATE NOCASE, name TEXT, entity TEXT, "
        "kind TEXT COLLATE NOCASE, ledger TEXT COLLATE NOCASE, tags TEXT, origin TEXT);"
        "CREATE INDEX \"%w\".\"%w_by_address\" ON \"%w\"(address);"
        "CREATE TRIGGER \"%w\".\"%w_edited\" AFTER UPDATE OF address, name, entity, kind, tags "
        "ON \"%w\" WHEN new.origin IS old.origin AND old.origin IS NOT NULL "
        "BEGIN UPDATE \"%w\" SET origin = NULL WHERE rowid = new.rowid; END",
        schema, name, schema, name, name, schema, name, name, name);
}

bool label_table_rename_ledger(Context *cx, sqlite3 *db, const char *schema, const char *name,
                               const char *from, const char *to) {
    if (!label_table_locate(cx, &schema, &name)) return false;
    if (!label_table_has(db, schema, name, "ledger")) return true;
    /* Its database may be another, and read-only. */
    if (!query_finds(cx, sql_prepare_plain(
                             cx, db, "SELECT 1 FROM \"%w\".\"%w\" WHERE ledger = %Q COLLATE NOCASE",
                             schema, name, from)))
        return !failed(cx);
    return sql_finish(cx, sql_prepare_plain(cx, db,
                                            "UPDATE \"%w\".\"%w\" SET ledger = %Q "
                                            "WHERE ledger = %Q COLLATE NOCASE",
                                            schema, name, to, from));
}
