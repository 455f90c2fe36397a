/* Reads a ledger's rows in rowid order, skipping what a filter rules out. */
#pragma once

#include "base/span.h"
#include "ledger/chunk.h"

/* Inclusive. A row without the number fails any range but the whole one. */
typedef struct {
    int64_t low, high;
} Range;

#define WHOLE_RANGE ((Range){INT64_MIN, INT64_MAX})

typedef struct {
    Range rowid, time, block;
    Key from, to, hash; /* empty: any. They must outlive the scan */
    unsigned fields;    /* FIELD_BITs of what will be read */
} RowFilter;

typedef struct Scanner Scanner;

/* Valid until the ledger's chunks change. It holds the rows with rowids in `rowids`. */
Scanner *scanner_open(Store *store, Range rowids);
/* The highest rowid that it could give. */
int64_t scanner_last_rowid(const Scanner *scanner);
/* A scanner that is started many times, as in a join, keeps what it reads and indexes it. */
bool scanner_start(Scanner *scanner, const RowFilter *filter);
/* Moves to the next row and returns its rowid; 0 at the end or on failure. */
int64_t scanner_next(Scanner *scanner);
/* The fields of the current row. A key may lie in `buffer`. */
int64_t scanner_number(Scanner *scanner, Field field);
const Amount *scanner_value(Scanner *scanner);
Key scanner_address(Scanner *scanner, Field field);
Key scanner_hash(const Scanner *scanner, uint8_t buffer[HASH_WIDTH]);
