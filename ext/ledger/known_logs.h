/* Finds the row that has a transfer's log index, for INSERT OR IGNORE and OR REPLACE. Only the
 * chunks whose blocks could hold it are read, each once. */
#pragma once

#include "base/transfer.h"
#include "ledger/store.h"

typedef struct KnownLogs KnownLogs;

/* Valid, in a child of the store's context, until anything but an insertion changes the ledger. */
KnownLogs *known_logs_open(const Store *attached);
void known_logs_free(KnownLogs *known);
/* The rowid with the same log index and the same hash or block, or 0. */
int64_t known_logs_find(KnownLogs *known, const Transfer *transfer);
bool known_logs_add(KnownLogs *known, const Transfer *transfer, int64_t rowid);

/* The 128-bit digests by which a transfer with a log index is known: one for its hash and one for
 * its block, where it has them. Returns how many. */
typedef struct {
    uint64_t low, high;
} LogKey;
int log_keys(const Transfer *transfer, LogKey keys[2]);
