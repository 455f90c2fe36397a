/* Adds the labels of files to a ledger's label table. */
#pragma once

#include "ledger/writer.h"
#include "read/reader.h"

typedef struct LabelImport LabelImport;

/* With `own_scope`, the labels hold for this ledger alone. */
LabelImport *label_import_start(Context *cx, LedgerWriter *ledger, bool own_scope);
/* An address keeps one imported row: what a file leaves out stays as it was, and tags add up. An
 * entity or a kind that was given is not replaced by one worked out from a name or a tag. */
bool label_import_add(LabelImport *import, const LabelRow *row, const char *origin);

/* Of addresses. */
typedef struct {
    int64_t added, updated, unchanged;
    int64_t kept; /* as the user wrote them */
} LabelCounts;

bool label_import_finish(LabelImport *import, LabelCounts *counts);
