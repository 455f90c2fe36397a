/* Finds the rows of a file that the ledger already has.
 *
 * The file's rows come in waves. Each wave is indexed, and the ledger is scanned past it, reading
 * only the narrow columns that could show a match and only in chunks whose bounds allow one. Once
 * small waves have made many scans, an index of the ledger picks the chunks. */
#pragma once

#include "ledger/arrival.h"
#include "ledger/import.h"

typedef struct Duplicates Duplicates;

/* Rows from `first_rowid` on come from the same call's earlier files. */
Duplicates *duplicates_open(Context *cx, Store *store, DuplicateRule rule, int64_t first_rowid);
/* The file is compared with the chunks that are stored now. */
bool duplicates_start_file(Duplicates *duplicates, const char *file);
/* Marks the duplicates in a wave, whose ids must be the ledger's. Across all waves, a stored row
 * without a log index accounts for one row of the file. */
bool duplicates_mark(Duplicates *duplicates, Arrival *wave, size_t count);
