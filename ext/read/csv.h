/* Delimited text. A quote is special only at the start of a cell, padding aside. */
#pragma once

#include "read/record.h"

typedef struct {
    char delimiter, newline; /* a run of spaces is one delimiter */
    int width;               /* cells past this many must be empty */
    int least_width;
    bool has_hex; /* a row without any 0x... is then unlike the others */
} Dialect;

/* Finds the cells in the first `size` bytes, and cuts the block after its last whole record, which
 * may leave it empty. Returns the number of lines in it. */
int64_t csv_index(TextBlock *block, size_t size, const Dialect *dialect);

/* Goes through an indexed block. Start one as `CsvRows rows = {block, dialect}`. */
typedef struct {
    const TextBlock *block;
    const Dialect *dialect;
    size_t next_end;
    size_t start, offset; /* of this row and of the next */
    int64_t lines_before, lines_after;
    int count;
    Cell cells[MAX_COLUMNS]; /* as written */
} CsvRows;

/* False at the end, or with the block failed if there are too many cells. */
bool csv_next_row(CsvRows *rows);
/* Takes padding and quotes off a cell, which may change the block. */
Cell csv_unquote(const TextBlock *block, Cell cell);
/* Leaves out blank rows, comments and repeats of the header. */
bool csv_scan(const TextBlock *block, const Dialect *dialect, const Mapping *mapping,
              RecordVisitor *visit, void *arg);

typedef struct {
    Dialect dialect;
    Header header;
    size_t offset; /* of the first row */
    int64_t line;
} CsvStart;

/* Finds the delimiter, and the header under any title, in the text that a file starts with. */
bool csv_find_start(Context *cx, const char *file, const Text *head, Subject subject,
                    const char *const choices[FIELD_COUNT], CsvStart *start);
