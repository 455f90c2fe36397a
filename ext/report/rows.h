/* What one query gave, by column name. */
#pragma once

#include "base/context.h"

typedef struct {
    const char *text; /* NULL for NULL, and empty for a real */
    double number;    /* NaN unless it is a number */
} Datum;

typedef struct {
    const char *sql;     /* NULL if the query was not run */
    const char *refusal; /* why the data cannot support it, or NULL */
    int width;
    const char **columns;
    size_t count;
    Datum *data; /* row by row */
} Rows;

/* A row or column that is not there reads as NULL or NaN. */
const char *rows_text(const Rows *rows, size_t row, const char *column);
double rows_number(const Rows *rows, size_t row, const char *column);
bool rows_match(const Rows *rows, size_t row, const char *column, const char *text);
/* The first row that matches, or `count`. */
size_t rows_find(const Rows *rows, const char *column, const char *text);
/* NaN if the column has no number. */
double rows_min(const Rows *rows, const char *column);
double rows_max(const Rows *rows, const char *column);
