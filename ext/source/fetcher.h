/* Copies the rows of a table or view out of SQLite in batches, which other threads may then read.
 */
#pragma once

#include "base/sql_value.h"
#include "source/filter_view.h"

enum { MOST_FETCHED_COLUMNS = 20 };

/* Start one as zeros. */
typedef struct {
    size_t count;
    int64_t rows_before;
    bool has_rows;   /* they came from a ledger as they are, and there are no cells */
    SqlValue *cells; /* row by row, and without their bytes, which follow each other in `bytes` */
    char *bytes;
    size_t used, capacity;
    Transfer *rows; /* their keys replace the cells' bytes, or lie in `keys` */
    uint8_t (*keys)[2][REAL_TEXT_SIZE];
} Batch;

/* What a cell takes of `bytes`. A key may be a byte longer than its text. */
static inline size_t room_for(const SqlValue *cell) {
    return cell->type == SQLITE_INTEGER || cell->type == SQLITE_FLOAT ? 0 : (size_t)cell->size + 1;
}

typedef struct {
    Context *cx;
    int width;
    sqlite3_stmt *select;
    FilterView filter;
    bool is_view, uses_filter, ended;
    bool is_lost; /* the filter's short cut failed: rewind, and start again without it */
    int64_t fetched;
    Batch *filling;
} Fetcher;

/* Once for each connection. */
int fetcher_register(sqlite3 *db);
/* The columns must exist. `meanings` are as for filter_view_open. The fetcher must not move. */
bool fetcher_open(Context *cx, const Relation *relation, const char *const *columns,
                  const int *meanings, int width, Fetcher *fetcher);
/* False if no row is left, or on failure. */
bool fetcher_fill(Fetcher *fetcher, Batch *batch);
void fetcher_rewind(Fetcher *fetcher);
