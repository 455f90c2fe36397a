/* The rows that a table function returns. Columns go by their declared names; one that is never set
 * is NULL, as are NaN, NO_NUMBER, NO_ID and a NULL string. Arrays and strings are not copied: keep
 * them in the call's context. */
#pragma once

#include "api/call.h"
#include "base/text.h"
#include "source/labels.h"

/* Whether the query reads the column, so that a costly one can be skipped. */
bool result_wants(const Call *call, const char *column);

/* Long results: set the row count, then hand over whole columns. */
void result_rows(Call *call, size_t rows);
void result_reals(Call *call, const char *column, const double *values);
void result_integers(Call *call, const char *column, const int64_t *values); /* also times */
/* Small numbers, or the source's address ids in a COLUMN_ADDRESS, spelt only when read. */
void result_ids(Call *call, const char *column, const uint32_t *values);
void result_texts(Call *call, const char *column, const char *const *values);
/* words[codes[row]]. */
void result_words(Call *call, const char *column, const uint8_t *codes, const char *const *words);
/* The source's sums: exact text in a COLUMN_VALUE, tokens in a COLUMN_REAL. */
void result_sums(Call *call, const char *column, const uint64_t *values);
/* Anything else, computed when read. */
typedef void CellReader(sqlite3_context *sql, const void *data, size_t row);
void result_computed(Call *call, const char *column, CellReader *read, const void *data);
/* Sets the `note` of every row to these notes and the source's. */
void result_notes(Call *call, Text *notes);

/* Returns rows by descending `column`, set with result_reals, result_integers, result_ids or
 * result_sums, and ties by the address columns in turn. Sorting is lazy, so LIMIT 10 is cheap. */
void result_rank_by(Call *call, const char *column);

/* Ranks rows within groups, given each row's ascending group number, and fills the column `rank`.
 */
void result_rank_within(Call *call, const uint32_t *groups);
/* Lets address columns hold these labels' entities too. */
void result_entities(Call *call, const Labels *labels);

/* Short results: add a row, then set its cells. */
void result_add_row(Call *call);
void put_real(Call *call, const char *column, double value);
void put_integer(Call *call, const char *column, int64_t value); /* also times and address ids */
void put_text(Call *call, const char *column, const char *value);

/* Results too long to keep: `refill` is called whenever the rows run out, and sets the next ones
 * with the functions for long results. It ends the result by setting no rows. */
void result_stream(Call *call, void (*refill)(Call *call, void *arg), void *arg);
