/* The `ledger` virtual table. */
#pragma once

#include "base/sqlite.h"

/* Once for each connection. */
int ledger_register(sqlite3 *db);
