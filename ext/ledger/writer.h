/* Writing to a ledger from a function, all or nothing. */
#pragma once

#include "ledger/settings.h"

typedef struct {
    sqlite3 *db;
    const char *schema, *name;
    LedgerSettings settings;
    /* The token that `settings` names, else that of earlier imports, else NULL. */
    const char *token;
    struct Store *store;
} LedgerWriter;

/* Runs `write` inside one statement on the ledger, so that SQLite undoes everything it did, in any
 * table, if it fails or is interrupted. */
bool ledger_write(Context *cx, sqlite3 *db, const char *schema, const char *name,
                  bool (*write)(Context *cx, LedgerWriter *ledger, void *arg), void *arg);
