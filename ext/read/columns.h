/* Finds the columns of a table or view by the same names as in files. */
#pragma once

#include "read/cell.h"

/* A column that can show a row to be no transfer of the table's token. */
typedef struct {
    int position;
    bool (*rules_out)(Cell cell); /* NULL: any cell but the first row's does */
    bool is_loose;                /* then blanks and letter case do not matter */
    const char *problem;          /* to follow the cell in a message */
} ColumnGuard;

enum { MOST_GUARDS = 11 };

/* Positions among the names, or -1. */
typedef struct {
    int from, to, value, time, block, log_index, count;
    int value_out; /* the value, where that is zero */
    int date;      /* the day, where the time is only a time of day */
    ColumnGuard guards[MOST_GUARDS];
    int guard_count;
    bool value_in_tokens; /* the name says tokens (`amount`, `Quantity`), not base units */
} TransferColumns;

/* Fails, naming `table` and listing its columns, without a sender and a recipient or if the choice
 * is ambiguous. With both `value` and `amount`, as in a view of a ledger, `value` is taken. */
bool match_transfer_columns(Context *cx, const char *table, const char *const *names, int count,
                            TransferColumns *columns);
/* Sets only the guards, for a table of balances. */
bool match_balance_guards(Context *cx, const char *const *names, int count,
                          TransferColumns *columns);
