/* A vector of floats for each node: an embedding, or the features that a model reads. */
#pragma once

#include "base/context.h"

typedef struct {
    float *cells;
    uint32_t count;
    int width, stride; /* rows and columns are padded with zeros to a multiple of eight */
} Points;

static inline float *point(Points points, uint32_t row) {
    return points.cells + (size_t)row * points.stride;
}

/* All zeros. Here and below, `cells` is NULL on failure. */
Points points_new(Context *cx, uint32_t count, int width);
Points points_copy(Context *cx, Points points);
/* A copy whose columns have mean 0 and population deviation 1; a constant one becomes 0. */
Points points_standardised(Context *cx, Points points);
/* The inputs of a model: ln(1 + x) of each column, less its mean, over its deviation plus 1e-8. */
Points points_from_features(Context *cx, const double *const *columns, int width, uint32_t count);
/* Whether every number is within +-1e15, so that sums of their products stay finite. */
bool points_are_tame(Points points);

/* Euclidean. */
double point_length(Points points, uint32_t row);
double square_distance(const float *a, const float *b, int width);

/* These two compare `other`, as long as a padded row, with the batch of rows from `start`, a
 * multiple of eight. They return how many rows there were. */
enum { POINT_BATCH = 256 };
uint32_t points_dot(Points points, uint32_t start, const float *other, float dots[POINT_BATCH]);
uint32_t points_square_distance(Points points, uint32_t start, const float *other,
                                float squares[POINT_BATCH]);
