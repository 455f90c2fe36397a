/* Ordinary least squares with an intercept. */
#pragma once

#include "base/context.h"

typedef struct {
    const double *y;
    const double *const *x; /* `regressors` columns */
    size_t rows;
    int regressors;
    const uint32_t *clusters; /* a number below cluster_count for each row; NULL for none */
    uint32_t cluster_count;
} Observations;

typedef struct {
    int rank;       /* the coefficients that were estimated; 0 if there is no fit */
    double degrees; /* of the t tests: rows - rank, or clusters - 1 */
    double r2, adjusted_r2;
    /* The intercept, then each regressor. NaN for one that is constant, or a linear combination of
     * those before it. */
    double *coefficients, *errors, *t, *p;
} Regression;

/* With clusters, errors are the sandwich estimate times G / (G - 1) * (N - 1) / (N - rank). There
 * is no fit if y is constant or no degree of freedom is left. O(rows * regressors^2). */
bool regression_fit(Context *cx, const Observations *data, Regression *fit);
