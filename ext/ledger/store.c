#include "ledger/store.h"

#include "base/amount.h"
#include "base/hash.h"
#include "base/text.h"

#include <string.h>

/* One word each: SQLite does not recognise a suffix with an underscore. */
static const char *const SUFFIXES[SHADOW_COUNT] = {"chunks", "columns", "addresses", "filters",
                                                   "tail",   "edits",   "snapshots", "imports",
                                                   "state",  "meta"};

bool store_is_shadow(const char *suffix) {
    for (int i = 0; i < SHADOW_COUNT; i++)
        if (sqlite3_stricmp(suffix, SUFFIXES[i]) == 0) return true;
    return false;
}

void store_report_damage(Store *store, Shadow shadow, int64_t id, const char *problem) {
    context_fail(store->cx, SQLITE_CORRUPT_VTAB, "ledger %s is damaged: row %lld of %s_%s %s",
                 store->name, id, store->name, SUFFIXES[shadow], problem);
}

Store *store_attach(Context *cx, sqlite3 *db, const char *schema, const char *name) {
    Store *store = NEW(cx, Store, 1);
    if (store) *store = (Store){cx, db, text_copy(cx, schema), .name = text_copy(cx, name)};
    return failed(cx) ? NULL : store;
}

static uint64_t hash_settings(Context *cx, const LedgerSettings *settings) {
    char *text = text_format(cx, "%d %Q %Q %Q", settings->decimals, settings->token,
                             settings->labels, settings->total_supply);
    return text ? hash_bytes(text, strlen(text)) : 0;
}

bool store_create(Context *cx, sqlite3 *db, const char *schema, const char *name,
                  const LedgerSettings *settings) {
    for (int i = 0; i < SHADOW_COUNT; i++)
        sql_run(cx, db, "CREATE TABLE \"%w\".\"%w_%s\"(id INTEGER PRIMARY KEY, %s)", schema, name,
                SUFFIXES[i],
                i == SHADOW_META ? "format, decimals, token, labels, total_supply" : "data BLOB");
    sql_run(cx, db, "INSERT INTO \"%w\".\"%w_meta\" VALUES (0, %d, %d, %Q, %Q, %Q)", schema, name,
            FORMAT_VERSION, settings->decimals, settings->token, settings->labels,
            settings->total_supply);
    Store *store = store_attach(cx, db, schema, name);
    if (!store) return false;
    store->state.settings_hash = hash_settings(cx, settings);
    return store_save_state(store) && store_put_copy(store, SHADOW_TAIL, 0, "", 0);
}

bool store_drop(Context *cx, sqlite3 *db, const char *schema, const char *name) {
    for (int i = 0; i < SHADOW_COUNT; i++)
        sql_run(cx, db, "DROP TABLE IF EXISTS \"%w\".\"%w_%s\"", schema, name, SUFFIXES[i]);
    return !failed(cx);
}

bool store_rename(Context *cx, sqlite3 *db, const char *schema, const char *name, const char *to) {
    for (int i = 0; i < SHADOW_COUNT; i++)
        sql_run(cx, db, "ALTER TABLE \"%w\".\"%w_%s\" RENAME TO \"%w_%s\"", schema, name,
                SUFFIXES[i], to, SUFFIXES[i]);
    return !failed(cx);
}

static bool read_meta(Store *store) {
    enum { FORMAT = 1, DECIMALS, TOKEN, LABELS, TOTAL_SUPPLY };
    Context *cx = store->cx;
    sqlite3_stmt *meta = store->meta = sql_prepare_plain(
        cx, store->db, "SELECT * FROM \"%w\".\"%w_meta\"", store->schema, store->name);
    if (!sql_next(cx, meta)) return store_damaged(store, SHADOW_META, 0, "is missing");
    int64_t format = sqlite3_column_int64(meta, FORMAT);
    if (format > FORMAT_VERSION)
        return fail(cx,
                    "ledger %s has storage format %lld, and this chainconc reads format %d; "
                    "upgrade chainconc",
                    store->name, format, FORMAT_VERSION);
    store->settings = (LedgerSettings){
        sqlite3_column_int(meta, DECIMALS), sql_column_text(cx, meta, TOKEN),
        sql_column_text(cx, meta, LABELS), sql_column_text(cx, meta, TOTAL_SUPPLY)};
    if (format < 1 || (unsigned)store->settings.decimals > MAX_DECIMALS || !store->settings.labels)
        return store_damaged(store, SHADOW_META, 0, "is not valid");
    return !failed(cx);
}

/* Arrays are sized by the number of addresses, so a large one must be borne out by the size of the
 * file, unless the host's authorizer keeps that from us. */
static bool has_room_for_addresses(const Store *store) {
    enum { FEW_ADDRESSES = 1 << 20, FEWEST_BYTES_EACH = 8 };
    Context *own = store->state.addresses > FEW_ADDRESSES ? context_new(NULL) : NULL;
    if (!own) return true;
    int64_t bytes = sql_pragma(own, store->db, store->schema, "page_count") *
                    sql_pragma(own, store->db, store->schema, "page_size");
    context_free(own);
    return !bytes || store->state.addresses * FEWEST_BYTES_EACH <= bytes;
}

static bool state_is_valid(const Store *store) {
    const StoreState *state = &store->state;
    return (uint64_t)state->addresses < INT32_MAX && has_room_for_addresses(store) &&
           !((uint64_t)state->sealed_rowid >> ROWID_BITS) &&
           (uint64_t)state->filtered_rowid <= (uint64_t)state->sealed_rowid;
}

Store *store_open(Context *cx, sqlite3 *db, const char *schema, const char *name) {
    Store *store = store_attach(cx, db, schema, name);
    if (!store || !read_meta(store)) return NULL;
    const StoreState *state = store_get_all(store, SHADOW_STATE, 1, sizeof *state);
    if (!state) return NULL;
    store->state = *state;
    if (state->settings_hash != hash_settings(cx, &store->settings))
        store_report_damage(store, SHADOW_META, 0, "has changed since the ledger was created");
    if (!state_is_valid(store)) store_report_damage(store, SHADOW_STATE, 0, "is not valid");
    return failed(cx) ? NULL : store;
}

void store_release(Store *store) {
    sqlite3_reset(store->meta);
}

bool store_save_state(Store *store) {
    return store_put_copy(store, SHADOW_STATE, 0, &store->state, sizeof store->state);
}

/* The seed ties a BLOB to its place. */
static uint64_t row_checksum(Shadow shadow, int64_t id, const void *bytes, size_t size) {
    return checksum(bytes, size, (uint64_t)id * 16 + shadow);
}

static sqlite3_stmt *statement(Store *store, sqlite3_stmt **cache, Shadow shadow, const char *sql) {
    if (!cache[shadow])
        cache[shadow] = sql_prepare_plain(store->cx, store->db, sql, store->schema, store->name,
                                          SUFFIXES[shadow]);
    return failed(store->cx) ? NULL : cache[shadow];
}

static bool visit_row(Store *store, Shadow shadow, int64_t id, sqlite3_stmt *select,
                      StoreVisitor *visit, void *arg) {
    bool is_blob = sqlite3_column_type(select, 1) == SQLITE_BLOB;
    const uint8_t *bytes = is_blob ? sqlite3_column_blob(select, 1) : NULL;
    size_t size = bytes ? (size_t)sqlite3_column_bytes(select, 1) : 0;
    if (size < CHECKSUM_SIZE) return store_damaged(store, shadow, id, "is cut short");
    size -= CHECKSUM_SIZE;
    uint64_t expected = row_checksum(shadow, id, bytes, size);
    if (memcmp(bytes + size, &expected, CHECKSUM_SIZE) != 0)
        return store_damaged(store, shadow, id, "fails its checksum");
    return visit(arg, id, bytes, size);
}

bool store_each(Store *store, Shadow shadow, int64_t first, int64_t last, StoreVisitor *visit,
                void *arg) {
    sqlite3_stmt *select =
        statement(store, store->select, shadow,
                  "SELECT id, data FROM \"%w\".\"%w_%s\" WHERE id BETWEEN ?1 AND ?2 ORDER BY id");
    if (!select) return false;
    sqlite3_bind_int64(select, 1, first);
    sqlite3_bind_int64(select, 2, last);
    for (bool going = true; going && sql_next(store->cx, select);) {
        /* Whatever SQL promises, a stranger's table may have ids of another type, or one twice. */
        int64_t id = sqlite3_column_int64(select, 0);
        going = (id >= first && id <= last) || store_damaged(store, shadow, id, "is out of order");
        going = going && visit_row(store, shadow, id, select, visit, arg) && id < last;
        if (going) first = id + 1;
    }
    sqlite3_reset(select);
    return !failed(store->cx);
}

typedef struct {
    Store *store;
    Shadow shadow;
    size_t size, count, capacity;
    uint8_t *items;
} Collection;

static bool collect(void *arg, int64_t id, const uint8_t *bytes, size_t size) {
    Collection *all = arg;
    if (size != all->size) return store_damaged(all->store, all->shadow, id, "has the wrong size");
    if (!RESERVE(all->store->cx, all->items, all->capacity, (all->count + 1) * size)) return false;
    memcpy(all->items + all->count++ * size, bytes, size);
    return true;
}

void *store_get_all(Store *store, Shadow shadow, int64_t count, size_t size) {
    Collection all = {store, shadow, .size = size};
    if (count) store_each(store, shadow, INT64_MIN, INT64_MAX, collect, &all);
    if ((int64_t)all.count != count)
        store_report_damage(store, shadow, (int64_t)all.count, "or another is missing or spurious");
    if (failed(store->cx)) return NULL;
    return all.items ? all.items : memory_new(store->cx, 0, size);
}

int64_t store_last_rowid(Store *store) {
    if (!store->last_rowid)
        store->last_rowid =
            sql_prepare_plain(store->cx, store->db, "SELECT max(id) FROM \"%w\".\"%w_tail\"",
                              store->schema, store->name);
    if (!sql_next(store->cx, store->last_rowid)) return 0;
    int64_t id = sqlite3_column_int64(store->last_rowid, 0);
    sqlite3_reset(store->last_rowid);
    if (!((uint64_t)id >> ROWID_BITS)) return id;
    store_report_damage(store, SHADOW_TAIL, id, "is out of order");
    return 0;
}

bool store_put(Store *store, Shadow shadow, int64_t id, void *bytes, size_t size) {
    sqlite3_stmt *insert = statement(store, store->insert, shadow,
                                     "REPLACE INTO \"%w\".\"%w_%s\"(id, data) VALUES (?1, ?2)");
    if (!insert) return false;
    uint64_t sum = row_checksum(shadow, id, bytes, size);
    memcpy((uint8_t *)bytes + size, &sum, CHECKSUM_SIZE);
    sqlite3_bind_int64(insert, 1, id);
    int code = sqlite3_bind_blob64(insert, 2, bytes, size + CHECKSUM_SIZE, SQLITE_STATIC);
    bool written = sql_check(store->cx, store->db, code) && sql_finish(store->cx, insert);
    sqlite3_bind_null(insert, 2);
    if (store->writeback) writeback_count(store->writeback, size);
    return written;
}

bool store_put_copy(Store *store, Shadow shadow, int64_t id, const void *bytes, size_t size) {
    void *copy = memory_new(store->cx, size, 1);
    bool written = copy && store_put(store, shadow, id, memcpy(copy, bytes, size), size);
    memory_free(copy);
    return written;
}

bool store_erase(Store *store, Shadow shadow, int64_t first, int64_t last) {
    sqlite3_stmt *erase = statement(store, store->erase, shadow,
                                    "DELETE FROM \"%w\".\"%w_%s\" WHERE id BETWEEN ?1 AND ?2");
    if (!erase) return false;
    sqlite3_bind_int64(erase, 1, first);
    sqlite3_bind_int64(erase, 2, last);
    return sql_finish(store->cx, erase);
}
