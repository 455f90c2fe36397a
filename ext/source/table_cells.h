/* From the cells of a row of a table or view to a transfer. */
#pragma once

#include "base/sql_value.h"
#include "base/transfer.h"
#include "read/columns.h"

/* What a column is read for. The guards of TransferColumns follow these. */
enum { TO, VALUE, FROM, TIME, BLOCK, LOG_INDEX, TRANSFERS, DATE, VALUE_OUT, FIRST_GUARD };
enum { ROLES = FIRST_GUARD + MOST_GUARDS };

/* Without a ledger, values are scaled until they keep every digit, or by this much. */
enum { LARGEST_SCALE = 54 };

typedef struct {
    Context *cx;
    const char *table;
    const char *names[ROLES]; /* NULL: not read */
    int places[ROLES];        /* among the cells of a row */
    const ColumnGuard *guards;
    int guard_count;
    bool in_tokens, has_ledger;
    int decimals;
    bool times_are_unix;  /* the column's name says so */
    bool times_are_dates; /* whole numbers are day numbers or YYYYMMDD */

    /* What the rows so far have shown. */
    bool needs_decimals; /* a value has more than `decimals` */
    bool has_date_number;
    int64_t date_lead; /* how many more times look like dates than are odd as Unix seconds */
    char first_cells[MOST_GUARDS][KEY_BUFFER_SIZE];
} TableCells;

/* The power of ten by which values are multiplied. */
static inline int table_cells_shift(const TableCells *table) {
    return table->in_tokens || !table->has_ledger ? table->decimals : 0;
}

/* Rows are numbered from 1, and must come in order. Keys replace the bytes of their cells, or lie
 * in `keys`. False on an error, or if it sets `needs_decimals`. */
bool table_cells_read(TableCells *table, int64_t number, const SqlValue *cells,
                      uint8_t keys[2][REAL_TEXT_SIZE], Transfer *transfer);
