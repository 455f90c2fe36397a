/* Keeps a ledger in few, full chunks. */
#pragma once

#include "ledger/store.h"

/* Moves all pending writes into stored chunks, which frees the space of deleted rows. */
bool ledger_settle(Store *store);
/* Joins neighbouring chunks that fit in one, so that many small writes leave few chunks. */
bool ledger_join_chunks(Store *store);
