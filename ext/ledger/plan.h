/* Turns the constraints that ledger_best_index chose into a filter. */
#pragma once

#include "ledger/scanner.h"

typedef struct {
    RowFilter filter;
    uint8_t keys[3][KEY_BUFFER_SIZE];
} QueryPlan;

/* The filter passes at least the rows that the query wants; SQLite checks each again. False if no
 * row can match. */
bool plan_read(const char *text, sqlite3_value **values, QueryPlan *plan);
