/* From a name to a source. */
#pragma once

#include "base/sqlite.h"
#include "source/source.h"
#include "source/table_cache.h"

typedef struct {
    const char *name;     /* a ledger, table or view, perhaps with a schema */
    const char *ledger;   /* lends a table or view its decimals, snapshots and labels; or NULL */
    const char *balances; /* NULL, "auto", "net", or a table or view of balances */
    unsigned columns;     /* WITH_ flags: a table or view is read once, here, and only these */
    TableCache *tables;   /* may be NULL for a ledger without a table of balances */
} SourceRequest;

Source *source_open(Context *cx, sqlite3 *db, const SourceRequest *request);
