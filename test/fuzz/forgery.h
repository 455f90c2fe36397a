/* Changes to a ledger's shadow tables, spelt as bytes. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

enum { EDIT_SIZE = 8 };

/* Changes one row of the ledger `sample`. A forger, unlike an accident, sets its checksum right. */
void shadow_edit(sqlite3 *db, const uint8_t edit[EDIT_SIZE], bool forged);
