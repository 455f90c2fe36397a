/* Collations that make the obvious comparison of addresses, amounts and times right. */
#pragma once

#include "base/context.h"
#include "base/sqlite.h"

#define ADDRESS_COLLATION "ledger_address"
#define VALUE_COLLATION "ledger_value"
#define TIME_COLLATION "ledger_time"
#define HASH_COLLATION "ledger_hash"

#define ADDRESS_TYPE "TEXT COLLATE " ADDRESS_COLLATION
#define VALUE_TYPE "TEXT COLLATE " VALUE_COLLATION
#define TIME_TYPE "TEXT COLLATE " TIME_COLLATION
#define HASH_TYPE "TEXT COLLATE " HASH_COLLATION

int collations_register(sqlite3 *db);
/* Whether all that an equality under this collation matches has one canonical key. */
bool collation_finds_addresses(const char *collation);
