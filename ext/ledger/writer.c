/* The statement that an import runs inside. */
#include "ledger/writer.h"

#include "ledger/filters.h"
#include "ledger/import_log.h"
#include "ledger/settle.h"
#include "ledger/snapshots.h"
#include "ledger/table_internal.h"

static const char POINTER_TYPE[] = "chainconc-write";

bool ledger_write(Context *cx, sqlite3 *db, const char *schema, const char *name,
                  bool (*write)(Context *cx, LedgerWriter *ledger, void *arg), void *arg) {
    /* With VALUES in place of SELECT, SQLite would keep no statement journal inside BEGIN. */
    sqlite3_stmt *insert =
        sql_prepare(cx, db, "INSERT INTO \"%w\".\"%w\"(ledger_internal) SELECT ?", schema, name);
    WriteRequest request = {cx, write, arg};
    if (insert) sqlite3_bind_pointer(insert, 1, &request, POINTER_TYPE, NULL);
    return sql_finish(cx, insert);
}

const WriteRequest *write_request_in(sqlite3_value *value) {
    return sqlite3_value_pointer(value, POINTER_TYPE);
}

static void carry_out(Store *store, const WriteRequest *request) {
    Context *cx = request->cx;
    if (!ledger_settle(store) || !snapshots_anchor(store)) return;
    LedgerWriter writer = {store->db,       store->schema,           store->name,
                           store->settings, import_log_token(store), store};
    if (!failed(cx) && !request->write(cx, &writer, request->arg))
        context_fail(cx, SQLITE_INTERNAL, "the write failed");
    if (!failed(cx) && filters_refresh(store, NULL) && ledger_join_chunks(store))
        snapshots_anchor(store);
}

void write_request_serve(LedgerTable *table, const WriteRequest *request) {
    Store *store = table_open_store(table, request->cx);
    Context *scope = store ? context_child(request->cx) : NULL;
    if (!scope) return;
    store_release(store);
    table_forget(table);
    store->writeback = writeback_new(scope, store->db, store->schema);
    carry_out(store, request);
    store->writeback = NULL;
    context_free(scope);
    context_pause(request->cx);
}
