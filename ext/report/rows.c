#include "report/rows.h"

#include <math.h>
#include <string.h>

static Datum datum_at(const Rows *rows, size_t row, const char *column) {
    for (int i = 0; row < rows->count && i < rows->width; i++)
        if (strcmp(rows->columns[i], column) == 0) return rows->data[row * rows->width + i];
    return (Datum){NULL, NAN};
}

const char *rows_text(const Rows *rows, size_t row, const char *column) {
    return datum_at(rows, row, column).text;
}

double rows_number(const Rows *rows, size_t row, const char *column) {
    return datum_at(rows, row, column).number;
}

bool rows_match(const Rows *rows, size_t row, const char *column, const char *text) {
    const char *found = rows_text(rows, row, column);
    return found && strcmp(found, text) == 0;
}

size_t rows_find(const Rows *rows, const char *column, const char *text) {
    size_t row = 0;
    while (row < rows->count && !rows_match(rows, row, column, text)) row++;
    return row;
}

static double fold(const Rows *rows, const char *column, double (*keep)(double, double)) {
    double kept = NAN;
    for (size_t row = 0; row < rows->count; row++)
        kept = keep(kept, rows_number(rows, row, column));
    return kept;
}

double rows_min(const Rows *rows, const char *column) {
    return fold(rows, column, fmin);
}

double rows_max(const Rows *rows, const char *column) {
    return fold(rows, column, fmax);
}
