/* Writes that are not yet in chunks: the tail of inserted rows, and edits by rowid. */
#pragma once

#include "base/transfer.h"
#include "ledger/store.h"

/* Returns the new rowid, or 0. */
int64_t pending_insert(Store *store, const Transfer *transfer);
/* NULL deletes the row. */
bool pending_replace(Store *store, int64_t rowid, const Transfer *transfer);

typedef struct {
    int64_t rowid;
    bool deleted;
    Transfer transfer;
} PendingRow;

typedef struct {
    PendingRow *rows; /* by rowid; one stands in place of any stored row with its rowid */
    size_t count, capacity;
    int64_t last_rowid; /* the highest ever given out, if the range was open */
} Pending;

/* Reads those with rowids in a range into the memory of the store. */
bool pending_read(Store *store, int64_t first, int64_t last, Pending *pending);
/* Fails unless the tail runs from the end of the chunks to the last committed row. */
bool pending_check_ends(Store *store);
/* Records how far the tail reaches, so that the loss of its last rows would be noticed. */
bool pending_commit(Store *store);
/* Whether there are edits, or enough inserted rows to fill a chunk. */
bool pending_is_ripe(Store *store);
/* Empties both tables, once their rows are in chunks up to the state's sealed_rowid. */
bool pending_clear(Store *store);
