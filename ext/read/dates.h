/* Times as people and spreadsheets write them. */
#pragma once

#include "read/clock.h"
#include "read/numbers.h"
#include "read/options.h"
#include "read/record.h"

/* What a time that is a number counts. A file keeps to one of the first three. */
typedef enum {
    NUMBERS_UNIX,
    NUMBERS_DAYS,    /* a spreadsheet's, or Julian */
    NUMBERS_DIGITS,  /* YYYYMMDD[HHMM[SS]] */
    NUMBERS_ALL_UNIX /* whatever they look like, as the user says */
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
/* FIELD_DATE if the record's FIELD_TIME is at most a time of day, and otherwise FIELD_TIME. */
Field date_field(const Record *record);

/* Returns NULL, or what is wrong with the cell, to follow it in a message. */
const char *date_read(const DateStyle *style, const NumberStyle *numbers, Cell cell, int64_t *time);
