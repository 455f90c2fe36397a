/* Fits p(x) ~ x^-alpha to the tail of a sample, after Clauset, Shalizi and Newman (2009). */
#pragma once

#include "base/context.h"

enum { SMALLEST_TAIL = 10 };

typedef struct {
    double alpha; /* by maximum likelihood; NaN if there is no fit */
    double x_min;
    double distance; /* Kolmogorov-Smirnov, between the tail and the fitted law */
    size_t tail_count;
    bool discrete; /* every value is a whole number, so the law is over whole numbers too */
} PowerLaw;

/* Sorts the positive `values`. If `x_min` is NaN, it is the value that gives the smallest distance.
 * A tail needs SMALLEST_TAIL values, not all equal. */
PowerLaw power_law_fit(Context *cx, double *values, size_t count, double x_min);
