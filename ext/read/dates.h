/* Times as people and spreadsheets write them. */
#pragma once

#include "read/numbers.h"
#include "read/options.h"

typedef enum {
    NUMBERS_UNIX,
    NUMBERS_SPREADSHEET_DAYS, /* since 1899-12-30 */
    NUMBERS_YYYYMMDD
} TimeNumbers;

/* How one file writes its times. */
typedef struct {
    DateOrder order;
    TimeNumbers numbers;
} DateStyle;

/* The order that the cell must have, if any. `ambiguous` if it is a different date in each. */
DateOrder date_order_of(Cell cell, bool *ambiguous);
/* What the cell would be as a number; NUMBERS_UNIX for any other text. */
TimeNumbers date_numbers_of(Cell cell);
/* Returns NULL, or what is wrong with the cell, to follow it in a message. */
const char *date_read(const DateStyle *style, const NumberStyle *numbers, Cell cell, int64_t *time);
