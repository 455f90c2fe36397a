/* Numbers as people and spreadsheets write them. */
#pragma once

#include "base/decimal.h"
#include "read/cell.h"

enum { MARK_UNKNOWN = 0, MARK_EITHER = '?', NUMBER_TEXT_SIZE = 256 };

/* How one file writes its numbers. */
typedef struct {
    char mark; /* '.', ',' or MARK_UNKNOWN */
    /* Where the numbers show that they were rounded, the digits that they kept; otherwise 0. */
    int float_digits, exponent_digits;
} NumberStyle;

enum { FLOAT_DIGITS = 15, LONGEST_FLOAT = 17, SPREADSHEET_DIGITS = 6 };

typedef struct {
    int significant;   /* digits, without zeros at either end */
    int64_t magnitude; /* digits before the point; negative below 0.1 */
    bool has_exponent;
} NumberShape;

/* The decimal mark that the cell must have, MARK_EITHER for `1,234`, or MARK_UNKNOWN for none. */
char number_mark(Cell cell);
/* False unless the cell is a decimal number under `mark`. */
bool number_shape(Cell cell, char mark, NumberShape *shape);

typedef struct {
    Amount *value;    /* where to put it */
    uint8_t rounding; /* as in Transfer */
    bool looks_rounded;
} ReadAmount;

/* The cell times 10^shift. Returns NULL, or what is wrong with it, to follow it in a message. */
const char *number_read_amount(const NumberStyle *style, Cell cell, int shift, ReadAmount *amount);
/* Whether the digits below one base unit are only a float's noise. */
bool is_nearly_whole(double units);
/* A block number, a count or the like. */
bool number_read_whole(const NumberStyle *style, Cell cell, int64_t *number);
/* The number with a point and no separators; empty if those are misplaced. */
Cell number_plain(Cell cell, char mark, char buffer[NUMBER_TEXT_SIZE]);
/* Takes a unit off the end of `1.5 ETH`, and returns it. */
Cell number_take_unit(Cell *cell);
