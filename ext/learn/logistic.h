/* Logistic regression with balanced classes. It minimises
 *
 *     |w|^2 / 2  +  sum over rows of  n / (2 n_class) * log loss
 *
 * with a free intercept, by Newton's method. */
#pragma once

#include "learn/points.h"

/* Returns the coefficients, then the intercept, or NULL on failure. Fits the rows for which `used`
 * is true, or all if it is NULL; both classes must be among them. O(rows * width^2) a step. */
double *logistic_fit(Context *cx, Points points, const bool *positive, const bool *used);
/* The log odds that a row is positive. */
double logistic_score(const double *coefficients, Points points, uint32_t row);
/* Fits all rows and sets their scores. */
bool logistic_scores(Context *cx, Points points, const bool *positive, double *scores);
