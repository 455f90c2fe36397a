#include "source/label_lookup.h"

#include "base/sort.h"

enum { ROWS_PER_LOOKUP = 3, FEW_ROWS = 1000 };

/* Whether label_table_create made it, and it has more than about so many rows. */
static bool is_indexed_and_longer(Context *cx, const Relation *table, int64_t rows) {
    sqlite3 *db = table->db;
    const char *schema = table->schema, *name = table->name, *collation = NULL;
    if (sqlite3_table_column_metadata(db, schema, name, "_rowid_", NULL, NULL, NULL, NULL, NULL) ||
        sqlite3_table_column_metadata(db, schema, name, "address", NULL, &collation, NULL, NULL,
                                      NULL) ||
        sqlite3_stricmp(collation, "NOCASE") != 0)
        return false;
    return sql_next(cx,
                    sql_prepare_plain(cx, db, "SELECT 1 FROM \"%w\".\"%w\" WHERE _rowid_ > %lld",
                                      schema, name, rows)) &&
           sql_next(cx, sql_prepare(
                            cx, db,
                            "SELECT 1 FROM \"%w\".sqlite_master WHERE name = '%q_by_address' AND "
                            "tbl_name = %Q AND sql LIKE 'CREATE INDEX %%(address)'",
                            schema, name, name));
}

static void add_rowids(Context *cx, sqlite3_stmt *select, Rowids *rowids) {
    while (sql_next(cx, select) && RESERVE(cx, rowids->items, rowids->capacity, rowids->count + 1))
        rowids->items[rowids->count++] = (int64_t)integer_key(sqlite3_column_int64(select, 0));
}

bool label_lookup(Context *cx, Source *source, const Relation *table, Rowids *rowids) {
    if (table->is_view || table->is_ledger ||
        !is_indexed_and_longer(cx, table,
                               FEW_ROWS + ROWS_PER_LOOKUP * (int64_t)source->address_count))
        return false;
    *rowids = (Rowids){0};
    /* Users type addresses too. Those that start with 0x may have white space after them, and all
     * the others are read. */
    const char *const range = "SELECT _rowid_ FROM \"%w\".\"%w\" WHERE %s";
    add_rowids(cx,
               sql_prepare_plain(cx, table->db, range, table->schema, table->name,
                                 "address < '0x' OR address >= '0y'"),
               rowids);
    sqlite3_stmt *select = sql_prepare_plain(cx, table->db, range, table->schema, table->name,
                                             "address >= ?1 AND address < ?2");
    for (uint32_t id = 0; id < source->address_count && !failed(cx); id++) {
        char text[KEY_BUFFER_SIZE];
        int size = (int)key_format(source_address(source, id), ADDRESS_WIDTH, text);
        text[size] = ' ' + 1;
        sqlite3_bind_text(select, 1, text, size, SQLITE_STATIC);
        sqlite3_bind_text(select, 2, text, size + 1, SQLITE_STATIC);
        add_rowids(cx, select, rowids);
    }
    if (!sort_keys(cx, (uint64_t *)rowids->items, rowids->count)) return false;
    size_t kept = 0;
    for (size_t i = 0; i < rowids->count; i++) {
        int64_t rowid = (int64_t)integer_key(rowids->items[i]);
        if (!kept || rowids->items[kept - 1] != rowid) rowids->items[kept++] = rowid;
    }
    rowids->count = kept;
    return true;
}
