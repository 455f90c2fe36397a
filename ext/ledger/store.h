/* A ledger's shadow tables. All but `meta` map an integer id to a BLOB that ends in a checksum.
 * docs/architecture.md describes the format. */
#pragma once

#include "base/timestamp.h"
#include "ledger/settings.h"
#include "ledger/writeback.h"

enum { FORMAT_VERSION = 1, ROWID_BITS = 48 };
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored structures are little-endian");

typedef enum {
    SHADOW_CHUNKS,
    SHADOW_COLUMNS,
    SHADOW_ADDRESSES,
    SHADOW_FILTERS,
    SHADOW_TAIL,
    SHADOW_EDITS,
    SHADOW_SNAPSHOTS,
    SHADOW_IMPORTS,
    SHADOW_STATE,
    SHADOW_META,
    SHADOW_COUNT
} Shadow;

/* Totals by which a lost row of a shadow table is noticed. */
typedef struct {
    int64_t sealed_rowid; /* the tail starts after it */
    int64_t sealed_rows;
    int64_t addresses, snapshots, imports;
    int64_t filtered_rowid; /* rows up to it are in Bloom filters */
    uint64_t settings_hash;
    int64_t committed_rowid; /* the tail reaches at least this far */
} StoreState;

typedef struct Store {
    Context *cx;
    sqlite3 *db;
    const char *schema, *name;
    LedgerSettings settings;
    StoreState state;
    Writeback *writeback; /* NULL, or told of all that is written */
    sqlite3_stmt *meta;   /* left on its row, which holds the read transaction */
    sqlite3_stmt *last_rowid;
    sqlite3_stmt *select[SHADOW_COUNT], *insert[SHADOW_COUNT], *erase[SHADOW_COUNT];
} Store;

/* Bytes in a context's memory, so there is room for a checksum after them. */
typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
} Blob;

enum { CHECKSUM_SIZE = 8 };

bool store_create(Context *cx, sqlite3 *db, const char *schema, const char *name,
                  const LedgerSettings *settings);
bool store_drop(Context *cx, sqlite3 *db, const char *schema, const char *name);
bool store_rename(Context *cx, sqlite3 *db, const char *schema, const char *name, const char *to);
bool store_is_shadow(const char *suffix);

/* Checks the format and reads the settings and the state. The database stays at one state until the
 * context ends. */
Store *store_open(Context *cx, sqlite3 *db, const char *schema, const char *name);
/* Lets go of that state, where a write transaction holds it anyway. */
void store_release(Store *store);
/* Reads nothing and holds no lock, so it may be kept: for store_put and store_last_rowid alone. */
Store *store_attach(Context *cx, sqlite3 *db, const char *schema, const char *name);
bool store_save_state(Store *store);

/* Visits the rows from `first` to `last` in order, until `visit` returns false. */
typedef bool StoreVisitor(void *arg, int64_t id, const uint8_t *bytes, size_t size);
bool store_each(Store *store, Shadow shadow, int64_t first, int64_t last, StoreVisitor *visit,
                void *arg);
/* Reads a whole table of `count` structures. */
void *store_get_all(Store *store, Shadow shadow, int64_t count, size_t size);
/* The id of the tail's last row. Check failed(cx). */
int64_t store_last_rowid(Store *store);

/* Adds or replaces a row. The CHECKSUM_SIZE bytes after `bytes` are overwritten. */
bool store_put(Store *store, Shadow shadow, int64_t id, void *bytes, size_t size);
/* The same for a small structure, which is left alone. */
bool store_put_copy(Store *store, Shadow shadow, int64_t id, const void *bytes, size_t size);
bool store_erase(Store *store, Shadow shadow, int64_t first, int64_t last);

static inline bool is_time_or_none(int64_t stored) {
    return stored == NO_NUMBER || time_is_valid(stored);
}

static inline bool is_count_or_none(int64_t stored) {
    return stored == NO_NUMBER || stored >= 0;
}

/* Fails with SQLITE_CORRUPT. */
void store_report_damage(Store *store, Shadow shadow, int64_t id, const char *problem);
#define store_damaged(...) (store_report_damage(__VA_ARGS__), false)
