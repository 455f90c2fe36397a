/* The life of a ledger table: create, connect, rename, drop, and the ends of transactions. */
#include "ledger/table.h"

#include "base/collations.h"
#include "ledger/check.h"
#include "ledger/label_table.h"
#include "ledger/table_internal.h"

static const char SCHEMA[] =
    "CREATE TABLE x(from_address " ADDRESS_TYPE ", to_address " ADDRESS_TYPE ", value " VALUE_TYPE
    ", amount REAL, block_timestamp " TIME_TYPE ", unix_time INTEGER, block_number INTEGER"
    ", log_index INTEGER, transaction_hash " HASH_TYPE ", transfer_count INTEGER"
    ", ledger_internal BLOB HIDDEN)";

int table_report(LedgerTable *table, Context *cx) {
    if (!cx) return SQLITE_NOMEM;
    int code = context_code(cx);
    if (code == SQLITE_OK) return code;
    sqlite3_free(table->base.zErrMsg);
    table->base.zErrMsg = sqlite3_mprintf("%s", context_message(cx));
    if (cx == table->cx) context_recover(cx);
    return code;
}

Store *table_open_store(const LedgerTable *table, Context *cx) {
    return cx ? store_open(cx, table->db, table->writer->schema, table->writer->name) : NULL;
}

void table_changed(LedgerTable *table, bool is_renamed) {
    const Ring *link = &table->ring;
    do {
        LedgerTable *other = link->table;
        if (!other || sqlite3_stricmp(other->writer->name, table->writer->name) != 0 ||
            sqlite3_stricmp(other->writer->schema, table->writer->schema) != 0)
            continue;
        other->layout++;
        other->renames += is_renamed;
    } while ((link = link->next) != &table->ring);
}

static void leave_ring(Ring *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

static bool create_tables(Context *cx, sqlite3 *db, const char *schema, const char *name,
                          LedgerSettings *settings) {
    Context *scratch = context_child(cx);
    /* A TEMP table of labels would hide the shared one. No statement may look into main here: if
     * another connection has changed it, SQLite would free the table that it is creating. */
    if (strcmp(schema, "temp") == 0 && strcmp(settings->labels, DEFAULT_LABEL_TABLE) == 0 &&
        sql_has_table(cx, db, "main", DEFAULT_LABEL_TABLE, "address"))
        settings->labels = "main." DEFAULT_LABEL_TABLE;
    int64_t last_rowid = sqlite3_last_insert_rowid(db);
    bool created = scratch && store_create(scratch, db, schema, name, settings) &&
                   (strchr(settings->labels, '.') ||
                    label_table_create(scratch, db, schema, settings->labels));
    sqlite3_set_last_insert_rowid(db, last_rowid);
    context_free(scratch);
    return created;
}

/* Connecting reads no shadow table, so that even a damaged ledger can be dropped. */
static LedgerTable *new_table(Context *cx, sqlite3 *db, bool create, int count,
                              const char *const *words) {
    /* First, as it copies the names: a statement that fails can roll back and free `words`. */
    Store *writer = store_attach(cx, db, words[1], words[2]);
    LedgerSettings settings;
    if (!writer || !settings_parse(cx, count - 3, words + 3, &settings) ||
        (create && !create_tables(cx, db, writer->schema, writer->name, &settings)) ||
        !sql_check(cx, db, sqlite3_declare_vtab(db, SCHEMA)))
        return NULL;
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    sqlite3_vtab_config(db, SQLITE_VTAB_CONSTRAINT_SUPPORT, 1);
    LedgerTable *table = NEW(cx, LedgerTable, 1);
    if (table) *table = (LedgerTable){.db = db, cx, writer, settings.decimals};
    return table;
}

static int start(sqlite3 *db, Ring *ring, bool create, int count, const char *const *words,
                 sqlite3_vtab **out, char **error) {
    Context *cx = context_new(NULL);
    if (!cx) return SQLITE_NOMEM;
    LedgerTable *table = new_table(cx, db, create, count, words);
    *out = (sqlite3_vtab *)table;
    if (table) {
        table->ring = (Ring){ring, ring->next, table};
        ring->next->previous = &table->ring;
        ring->next = &table->ring;
        return SQLITE_OK;
    }
    int code = context_code(cx);
    *error = sqlite3_mprintf("%s", context_message(cx));
    context_free(cx);
    return code;
}

static int create(sqlite3 *db, void *ring, int count, const char *const *words, sqlite3_vtab **out,
                  char **error) {
    return start(db, ring, true, count, words, out, error);
}

static int connect(sqlite3 *db, void *ring, int count, const char *const *words, sqlite3_vtab **out,
                   char **error) {
    return start(db, ring, false, count, words, out, error);
}

static int disconnect(sqlite3_vtab *table) {
    leave_ring(&((LedgerTable *)table)->ring);
    sqlite3_free(table->zErrMsg);
    context_free(((LedgerTable *)table)->cx);
    return SQLITE_OK;
}

static int destroy(sqlite3_vtab *base) {
    LedgerTable *table = (LedgerTable *)base;
    table_forget(table);
    store_drop(table->cx, table->db, table->writer->schema, table->writer->name);
    int code = table_report(table, table->cx);
    return code == SQLITE_OK ? disconnect(base) : code;
}

static int rename_table(sqlite3_vtab *base, const char *to) {
    LedgerTable *table = (LedgerTable *)base;
    table_changed(table, true);
    Context *scratch = context_child(table->cx);
    /* This instance keeps the old name, for a rollback, so it cannot do this at the commit. */
    const Store *store = table_commit(table, scratch);
    if (store && label_table_rename_ledger(scratch, table->db, store->schema,
                                           store->settings.labels, store->name, to))
        store_rename(scratch, table->db, store->schema, store->name, to);
    context_free(scratch);
    return table_report(table, table->cx);
}

/* Everything is written straight to the shadow tables, so SQLite does all the undoing. */
static int begin(sqlite3_vtab *table) {
    (void)table;
    return SQLITE_OK;
}

static int mark_savepoint(sqlite3_vtab *table, int savepoint) {
    (void)savepoint;
    return begin(table);
}

static int commit(sqlite3_vtab *table) {
    table_forget((LedgerTable *)table);
    ((LedgerTable *)table)->unsettled = 0;
    return SQLITE_OK;
}

/* Nothing may be freed here: one of our own statements may be failing in the midst of a call. */
static int roll_back_to(sqlite3_vtab *table, int savepoint) {
    (void)savepoint;
    table_changed((LedgerTable *)table, false);
    return SQLITE_OK;
}

static int roll_back(sqlite3_vtab *table) {
    ((LedgerTable *)table)->unsettled = 0;
    return roll_back_to(table, -1);
}

static int is_shadow(const char *suffix) {
    return store_is_shadow(suffix);
}

/* PRAGMA integrity_check and quick_check. A ledger that cannot be read is a finding too. */
static int check_integrity(sqlite3_vtab *base, const char *schema, const char *name, int flags,
                           char **finding) {
    (void)schema, (void)name, (void)flags;
    Context *cx = context_new(NULL);
    if (!cx) return SQLITE_NOMEM;
    Store *store = table_open_store((LedgerTable *)base, cx);
    int code = store && ledger_verify(store) ? SQLITE_OK : context_code(cx);
    if ((code & 0xff) == SQLITE_CORRUPT || code == SQLITE_ERROR) {
        *finding = sqlite3_mprintf("%s", context_message(cx));
        code = *finding ? SQLITE_OK : SQLITE_NOMEM;
    }
    context_free(cx);
    return code;
}

/* Version 4 came with SQLite 3.44. An older host never looks past the methods that it knows, and
 * with older headers the new one follows the structure, where a newer host finds it. */
typedef struct {
    sqlite3_module methods;
    int (*integrity)(sqlite3_vtab *, const char *, const char *, int, char **);
} Module;

static const Module MODULE = {.integrity = check_integrity,
                              .methods = {
                                  .iVersion = 4,
                                  .xCreate = create,
                                  .xConnect = connect,
                                  .xBestIndex = ledger_best_index,
                                  .xDisconnect = disconnect,
                                  .xDestroy = destroy,
                                  .xOpen = ledger_open,
                                  .xClose = ledger_close,
                                  .xFilter = ledger_filter,
                                  .xNext = ledger_next,
                                  .xEof = ledger_eof,
                                  .xColumn = ledger_column,
                                  .xRowid = ledger_rowid,
                                  .xUpdate = ledger_update,
                                  .xBegin = begin,
                                  .xSync = ledger_sync,
                                  .xCommit = commit,
                                  .xRollback = roll_back,
                                  .xRename = rename_table,
                                  .xSavepoint = mark_savepoint,
                                  .xRelease = mark_savepoint,
                                  .xRollbackTo = roll_back_to,
                                  .xShadowName = is_shadow,
#if SQLITE_VERSION_NUMBER >= 3044000
                                  .xIntegrity = check_integrity,
#endif
                              }};

static void free_ring(void *ring) {
    leave_ring(ring);
    sqlite3_free(ring);
}

int ledger_register(sqlite3 *db) {
    Ring *ring = sqlite3_malloc(sizeof *ring);
    if (!ring) return SQLITE_NOMEM;
    *ring = (Ring){ring, ring, NULL};
    return sqlite3_create_module_v2(db, "ledger", &MODULE.methods, ring, free_ring);
}
