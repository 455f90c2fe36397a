/* Files that list the newest transfer first. Without a log index only the stored order tells which
 * of a block's transfers came first, so such a file is turned round once it is in. */
#pragma once

#include "base/transfer.h"
#include "ledger/store.h"

/* Start one as zeros. */
typedef struct {
    int64_t block, time; /* of the last row */
    bool started, fell, rose;
} RowTrend;

void trend_add(RowTrend *trend, const Transfer *rows, size_t count);

static inline bool trend_is_newest_first(const RowTrend *trend) {
    return trend->fell && !trend->rose;
}

/* Reverses the ledger's rows from `first_rowid` on, which must be one file's: consecutive, in
 * chunks of their own that are full but for the last. Holds two chunks in memory. */
bool ledger_reverse_from(Store *store, int64_t first_rowid);
