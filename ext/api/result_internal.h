/* How the cursor reads a result. */
#pragma once

#include "api/result.h"

typedef enum {
    CELLS_NULL,
    CELLS_REALS,
    CELLS_INTEGERS,
    CELLS_IDS,
    CELLS_TEXTS,
    CELLS_WORDS,
    CELLS_SUMS,
    CELLS_COMPUTED,
} CellForm;

typedef struct {
    CellForm form;
    const void *values;
    const char *const *words;
    CellReader *read;
    size_t capacity;                /* of `values` when the column grows row by row */
    uint32_t *first_row, *next_row; /* chains of the rows that have each address id */
} Cells;

struct Result {
    const Column *columns;
    int column_count;
    uint64_t wanted; /* a bit for each column */
    Cells *cells;
    size_t rows;
    void (*refill)(Call *call, void *arg);
    void *refill_arg;

    int rank_column;       /* -1: rows come as they were given */
    uint32_t *order;       /* the rows sorted so far, by key */
    uint64_t *keys;        /* theirs */
    size_t sorted, untied; /* how many are in `order`, and how many of those in their last place */
};

bool result_begin(Call *call, const Column *columns, uint64_t wanted);
void result_read(Call *call, sqlite3_context *sql, int column, size_t row);

/* The row at a place in the result's order; places must be asked for from 0 up. NO_ID on failure.
 */
uint32_t result_row_at(Call *call, size_t place);

typedef struct {
    uint32_t *rows;
    size_t count, capacity;
} RowList;

/* Lists in order the rows that have this address. False if the column cannot be searched. */
bool result_find_rows(Call *call, int column, sqlite3_value *address, RowList *found);
