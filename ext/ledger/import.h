/* Adds the rows of files to a ledger, all or nothing. */
#pragma once

#include "ledger/file_survey.h"
#include "ledger/writer.h"

typedef struct Importer Importer;

typedef enum { DUPLICATES_AUTO, DUPLICATES_KEEP, DUPLICATES_SKIP } DuplicateRule;

/* The files of one call, which share what has been learnt of the ledger. Nothing is complete until
 * import_end. */
typedef struct ImportRun ImportRun;
ImportRun *import_begin(Context *cx, LedgerWriter *ledger);

/* One importer for each file of transfers; `file` is its name in messages and ledger_imports. */
Importer *importer_for_transfers(ImportRun *run, const char *file, DuplicateRule duplicates);
/* One importer, alone in its run, for a whole snapshot, which replaces any with the same date. Give
 * a time, a block or neither (NO_NUMBER). An address listed twice with the same balance counts
 * once; with another it is an error. */
Importer *importer_for_balances(ImportRun *run, const char *file, int64_t as_of_time,
                                int64_t as_of_block);

/* Each batch goes through both, in file order, under the same pipeline slot and with the rows still
 * valid: `prepare` suits a STAGE_ORDERED and `store` needs a STAGE_OWNER. */
bool importer_prepare(Importer *importer, int slot, const Transfer *rows, size_t count);
bool importer_store(Importer *importer, int slot);

bool importer_finish(Importer *importer, const FileFacts *facts);

typedef struct {
    int64_t added, duplicates;
    const char *note; /* a row cap, a gap between files, one wallet in every row */
} ImportCounts;

bool import_end(ImportRun *run, ImportCounts *counts);
