/* Finds the rows of a file that the ledger already has.
 *
 * The file's rows come in waves. Each wave is indexed, and the ledger is scanned past it, reading
 * only the narrow columns that could show a match and only in chunks whose bounds allow one. */
#pragma once

#include "ledger/import.h"
#include "ledger/stager.h"

/* What is compared of a row. */
typedef struct {
    Amount value;
    uint64_t hash; /* a digest of the transaction's; 0 if it has none */
    int64_t time, block, log_index, count, line;
    StagedRow staged;
    uint32_t tag;
    uint8_t rounding;
    bool duplicate; /* the answer */
} Arrival;

Arrival arrival_of(const Transfer *transfer, StagedRow staged);

typedef struct Duplicates Duplicates;

/* Rows from `first_rowid` on come from the same call's earlier files. */
Duplicates *duplicates_open(Context *cx, Store *store, DuplicateRule rule, int64_t first_rowid);
/* The file is compared with the chunks that are stored now. */
bool duplicates_start_file(Duplicates *duplicates, const char *file);
/* Marks the duplicates in a wave, whose ids must be the ledger's. Across all waves, a stored row
 * without a log index accounts for one row of the file. */
bool duplicates_mark(Duplicates *duplicates, Arrival *wave, size_t count);
