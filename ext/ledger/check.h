/* Reads everything that a ledger stores and holds it against what is recorded about it. */
#pragma once

#include "ledger/store.h"

/* Fails with SQLITE_CORRUPT_VTAB at the first damage. */
bool ledger_verify(Store *store);
