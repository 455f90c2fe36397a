/* The `ledger` virtual table. */
#pragma once

#include "base/sqlite.h"

extern const sqlite3_module *const LEDGER_MODULE;
