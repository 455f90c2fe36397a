/* A time of day in a column of its own. It is a part of dates.c. */
#pragma once

#include "read/cell.h"

/* `13:26`, a spreadsheet's fraction of a day, or too few digits for a date. */
bool date_is_clock(Cell cell);
/* Adds it to a date, unless that has its own. Returns NULL, or what is wrong with the cell. */
const char *date_add_clock(Cell clock, int64_t *time);
