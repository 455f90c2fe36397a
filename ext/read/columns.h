/* Finds the columns of a table or view by the same names as in files. */
#pragma once

#include "base/context.h"

/* Positions among the names, or -1. */
typedef struct {
    int from, to, value, time, block, log_index, count, token, error, status;
    bool value_in_tokens; /* the name says tokens (`amount`, `Quantity`), not base units */
} TransferColumns;

/* Fails, naming `table` and listing its columns, without a sender and a recipient or if the choice
 * is ambiguous. With both `value` and `amount`, as in a view of a ledger, `value` is taken. */
bool match_transfer_columns(Context *cx, const char *table, const char *const *names, int count,
                            TransferColumns *columns);
