/* How the cursor reads a result. */
#pragma once

#include "api/result.h"
#include "base/key_table.h"

typedef enum {
    CELLS_NULL,
    CELLS_REALS,
    CELLS_INTEGERS,
    CELLS_IDS,
    CELLS_TEXTS,
    CELLS_WORDS,
    CELLS_SUMS,
    CELLS_RANKS,
    CELLS_COMPUTED,
} CellForm;

typedef struct {
    CellForm form;
    const void *values;
    const char *const *words;
    CellReader *read;
    size_t capacity; /* of `values` when the column grows row by row */
    /* Chains of the rows whose integers fall in each bucket, once the column has been searched. */
    uint32_t *first_row, *next_row;
    int bucket_bits;
    unsigned searches;
} Cells;

/* Of CELLS_INTEGERS or CELLS_IDS. */
static inline int64_t cell_integer(const Cells *cells, size_t row) {
    if (cells->form == CELLS_INTEGERS) return ((const int64_t *)cells->values)[row];
    uint32_t id = ((const uint32_t *)cells->values)[row];
    return id == NO_ID ? NO_NUMBER : id;
}

typedef struct {
    uint32_t *rows;
    size_t count, capacity;
} RowList;

struct Result {
    const Column *columns;
    int column_count;
    uint64_t wanted; /* a bit for each column */
    Cells *cells;
    size_t rows;
    void (*refill)(Call *call, void *arg);
    void *refill_arg;
    const Labels *labels; /* if address columns have entities */

    int rank_column;        /* -1: rows come as they were given */
    const uint32_t *groups; /* NULL: there is one */
    uint32_t *order;        /* the rows sorted so far, by key */
    uint64_t *keys;         /* theirs */
    size_t sorted, untied;  /* how many are in `order`, and how many of those in their last place */
    size_t order_capacity, key_capacity;
    size_t latest_place;
    uint32_t *places; /* by row, once a rank has been read out of order */

    RowList found;
    unsigned wrong_guesses; /* in a row */
    KeyTable entity_keys;   /* in the order of the labels' entities, once one has been sought */
};

bool result_begin(Call *call, const Column *columns, uint64_t wanted);
void result_read(Call *call, sqlite3_context *sql, int column, size_t row);

/* The row at a place in the result's order; places must be asked for from 0 up. NO_ID on failure.
 */
uint32_t result_row_at(Call *call, size_t place);
/* Within its group, from 1. */
int64_t result_rank_of(Call *call, uint32_t row);
/* Puts ascending rows in the result's order. */
bool result_sort_rows(Call *call, uint32_t *rows, size_t count);

/* In order, at least the rows that have this address or integer; valid until the next search. NULL
 * if all rows must be looked at. */
const RowList *result_find_rows(Call *call, int column, sqlite3_value *sought);
