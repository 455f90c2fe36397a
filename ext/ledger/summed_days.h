/* A row that sums a day's transfers cannot be matched with the transfers themselves, nor with
 * another sum of the same day, so the duplicate rules would let both count. */
#pragma once

#include "ledger/store.h"

/* Fails if the rows from `first_rowid` on share a day with earlier rows, and either are sums. */
bool summed_days_check(Store *store, int64_t first_rowid);
