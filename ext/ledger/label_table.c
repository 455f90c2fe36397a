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

bool label_table_create(Context *cx, sqlite3 *db, const char *schema, const char *name) {
    if (sql_finds(cx, sql_prepare(cx, db, "PRAGMA \"%w\".table_info(%Q)", schema, name)))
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
    if (!sql_has_table(cx, db, schema, name, "ledger")) return !failed(cx);
    /* Its database may be another, and read-only. */
    if (!sql_finds(cx, sql_prepare_plain(
                           cx, db, "SELECT 1 FROM \"%w\".\"%w\" WHERE ledger = %Q COLLATE NOCASE",
                           schema, name, from)))
        return !failed(cx);
    return sql_finish(cx, sql_prepare_plain(cx, db,
                                            "UPDATE \"%w\".\"%w\" SET ledger = %Q "
                                            "WHERE ledger = %Q COLLATE NOCASE",
                                            schema, name, to, from));
}
