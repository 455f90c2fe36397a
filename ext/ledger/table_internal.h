/* What the parts of the virtual table share. */
#pragma once

#include "base/transfer.h"
#include "ledger/store.h"
#include "ledger/writer.h"

typedef enum {
    LEDGER_FROM,
    LEDGER_TO,
    LEDGER_VALUE,
    LEDGER_AMOUNT,
    LEDGER_TIMESTAMP,
    LEDGER_UNIX_TIME,
    LEDGER_BLOCK,
    LEDGER_LOG_INDEX,
    LEDGER_HASH,
    LEDGER_TRANSFER_COUNT,
    LEDGER_INTERNAL, /* hidden. Read, it is a RowBefore; inserted, a WriteRequest */
} LedgerColumn;

/* An UPDATE passes both spellings of the value and of the time. This tells which one it set. */
typedef struct {
    double amount;
    int64_t time;
    Amount value;
    uint64_t rounding;
} RowBefore;

typedef struct {
    Context *cx;
    bool (*write)(Context *cx, LedgerWriter *ledger, void *arg);
    void *arg;
} WriteRequest;

/* After a change to the schema, SQLite connects anew, while running statements keep the instance
 * that they had. All instances on a connection are in one ring, so that they can tell each other.
 */
typedef struct Ring {
    struct Ring *previous, *next;
    struct LedgerTable *table; /* NULL in the module's own link */
} Ring;

typedef struct LedgerTable {
    sqlite3_vtab base;
    sqlite3 *db;
    Context *cx; /* lives as long as the table; its error is forgotten once reported */
    Store *writer;
    int decimals;
    uint64_t layout; /* changes whenever chunks are written or anything is rolled back */
    uint64_t renames;
    uint64_t writes;         /* changes with every row written */
    unsigned unsettled;      /* rows written since the last settling, as far as this table knows */
    unsigned settle_at;      /* so many of them are settled before the commit */
    struct KnownLogs *known; /* for OR IGNORE and OR REPLACE, within one transaction */
    uint64_t known_layout;   /* the layout for which that holds */
    struct Cursor *latest;   /* the last that was opened, until it is closed */
    uint64_t opened;         /* how many there have been */
    unsigned next_fields;    /* what an onlooker needs the next one to read */
    Ring ring;
} LedgerTable;

/* Passes the context's error, if any, to SQLite, and returns its code. */
int table_report(LedgerTable *table, Context *cx);
Store *table_open_store(const LedgerTable *table, Context *cx);
/* Changes the layout, in every instance of this ledger. */
void table_changed(LedgerTable *table, bool is_renamed);

/* plan.c and cursor.c */
int ledger_best_index(sqlite3_vtab *table, sqlite3_index_info *info);
int ledger_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor);
int ledger_close(sqlite3_vtab_cursor *cursor);
int ledger_filter(sqlite3_vtab_cursor *cursor, int fields, const char *plan, int count,
                  sqlite3_value **values);
int ledger_next(sqlite3_vtab_cursor *cursor);
int ledger_eof(sqlite3_vtab_cursor *cursor);
int ledger_column(sqlite3_vtab_cursor *cursor, sqlite3_context *sql, int column);
int ledger_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid);

/* update.c */
int ledger_update(sqlite3_vtab *table, int count, sqlite3_value **values, sqlite3_int64 *rowid);
int ledger_sync(sqlite3_vtab *table);
/* Leaves the ledger as a commit must, and returns its store, or NULL. */
Store *table_commit(LedgerTable *table, Context *cx);
/* Drops what the table remembers of the ledger's contents. */
void table_forget(LedgerTable *table);

/* writer.c */
const WriteRequest *write_request_in(sqlite3_value *value);
void write_request_serve(LedgerTable *table, const WriteRequest *request);
