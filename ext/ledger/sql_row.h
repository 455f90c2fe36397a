/* Reads the values of an INSERT or UPDATE as a transfer. */
#pragma once

#include "base/sqlite.h"
#include "base/transfer.h"

typedef struct {
    Transfer transfer;
    uint8_t keys[3][KEY_BUFFER_SIZE];
} SqlRow;

/* `values` are in the order of LedgerColumn. An error names the column. */
bool sql_row_read(Context *cx, sqlite3_value **values, int decimals, bool is_update, SqlRow *row);
