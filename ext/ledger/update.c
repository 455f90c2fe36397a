/* INSERT, UPDATE and DELETE on a ledger. */
#include "base/text.h"
#include "ledger/chunk.h"
#include "ledger/known_logs.h"
#include "ledger/pending.h"
#include "ledger/settle.h"
#include "ledger/sql_row.h"
#include "ledger/table_internal.h"

/* Settling reads all addresses and the headers of all chunks, so a long transaction waits for a
 * share of the ledger's rows. */
enum { FEWEST_SETTLED = 8 * CHUNK_ROWS, MOST_SETTLED = 1 << 20, SETTLED_SHARE = 64 };

static void forget_logs(LedgerTable *table) {
    known_logs_free(table->known);
    table->known = NULL;
}

void table_forget(LedgerTable *table) {
    forget_logs(table);
    table_changed(table, false);
}

static bool settle(LedgerTable *table) {
    Context *scratch = context_child(table->cx);
    Store *store = table_open_store(table, scratch);
    table_forget(table);
    if (store) ledger_settle(store);
    context_free(scratch);
    table->unsettled = 0;
    return !failed(table->cx);
}

Store *table_commit(LedgerTable *table, Context *cx) {
    Store *store = table_open_store(table, cx);
    if (!store) return NULL;
    int64_t last_rowid = sqlite3_last_insert_rowid(table->db);
    if (pending_is_ripe(store)) {
        table_forget(table);
        ledger_settle(store);
    } else {
        pending_commit(store);
    }
    sqlite3_set_last_insert_rowid(table->db, last_rowid);
    return failed(cx) ? NULL : store;
}

/* SQLite syncs every instance that the transaction wrote through, even if a later change to the
 * schema has renamed or dropped its ledger, or a rollback has undone its creation. */
static bool still_exists(const LedgerTable *table, Context *cx) {
    const char *schema = table->writer->schema, *name = table->writer->name;
    return sql_has_table(cx, table->db, schema, name, NULL) &&
           sql_has_table(cx, table->db, schema, text_format(cx, "%s_state", name), NULL) &&
           sql_has_table(cx, table->db, schema, text_format(cx, "%s_tail", name), NULL);
}

int ledger_sync(sqlite3_vtab *base) {
    LedgerTable *table = (LedgerTable *)base;
    if (!table->unsettled) return SQLITE_OK;
    Context *scratch = context_child(table->cx);
    if (scratch && still_exists(table, scratch)) table_commit(table, scratch);
    context_free(scratch);
    table->unsettled = 0;
    return table_report(table, table->cx);
}

/* The first write of a transaction must not add to a ledger that it cannot read. */
static bool begin_writing(LedgerTable *table) {
    Context *scratch = context_child(table->cx);
    Store *store = table_open_store(table, scratch);
    bool readable = store && pending_check_ends(store);
    int64_t share = readable ? store->state.sealed_rows / SETTLED_SHARE : 0;
    table->settle_at = (unsigned)MIN(MAX(share, FEWEST_SETTLED), MOST_SETTLED);
    context_free(scratch);
    return readable;
}

static bool replace_row(LedgerTable *table, int64_t rowid, const Transfer *transfer) {
    forget_logs(table);
    return pending_replace(table->writer, rowid, transfer);
}

/* False without an error if OR IGNORE skips the row. */
static bool insert_row(LedgerTable *table, const Transfer *transfer, sqlite3_int64 *rowid) {
    if (table->known_layout != table->layout) forget_logs(table);
    int conflict = sqlite3_vtab_on_conflict(table->db);
    if ((conflict == SQLITE_IGNORE || conflict == SQLITE_REPLACE) &&
        transfer->log_index != NO_NUMBER) {
        if (!table->known) table->known = known_logs_open(table->writer);
        table->known_layout = table->layout;
        int64_t known = table->known ? known_logs_find(table->known, transfer) : 0;
        if (failed(table->cx) || (known && conflict == SQLITE_IGNORE)) return false;
        if (known) return replace_row(table, *rowid = known, transfer);
    }
    *rowid = pending_insert(table->writer, transfer);
    return *rowid && (!table->known || known_logs_add(table->known, transfer, *rowid));
}

static bool write_row(LedgerTable *table, int count, sqlite3_value **values, sqlite3_int64 *rowid) {
    if (count == 1) return replace_row(table, sqlite3_value_int64(values[0]), NULL);
    bool is_update = sqlite3_value_type(values[0]) != SQLITE_NULL;
    if (is_update ? sqlite3_value_int64(values[0]) != sqlite3_value_int64(values[1])
                  : sqlite3_value_type(values[1]) != SQLITE_NULL)
        return fail(table->cx, "a ledger numbers its own rows; rowid cannot be set");
    SqlRow row;
    if (!sql_row_read(table->cx, values + 2, table->decimals, is_update, &row)) return false;
    return is_update ? replace_row(table, sqlite3_value_int64(values[0]), &row.transfer)
                     : insert_row(table, &row.transfer, rowid);
}

int ledger_update(sqlite3_vtab *base, int count, sqlite3_value **values, sqlite3_int64 *rowid) {
    LedgerTable *table = (LedgerTable *)base;
    int64_t last_rowid = sqlite3_last_insert_rowid(table->db);
    const WriteRequest *request = count > 1 ? write_request_in(values[2 + LEDGER_INTERNAL]) : NULL;
    bool written = true;
    if (request) {
        write_request_serve(table, request);
        *rowid = last_rowid;
    } else {
        /* Settling comes first: a failure in it must not leave this row behind. */
        written = (!table->unsettled || table->unsettled < table->settle_at || settle(table)) &&
                  (table->unsettled || begin_writing(table)) &&
                  write_row(table, count, values, rowid);
        table->unsettled += written;
        table->writes += written;
    }
    sqlite3_set_last_insert_rowid(table->db, last_rowid);
    int code = table_report(table, request ? request->cx : table->cx);
    return code == SQLITE_OK && !written ? SQLITE_CONSTRAINT : code;
}
