/* Distribution functions, and exact tests on counts. Small tails keep their relative accuracy.
 * NaN gives NaN, as do degrees of freedom that are not positive. */
#pragma once

#include <stdint.h>

/* P(X <= x) for X ~ Beta(a, b), and its inverse. */
double beta_cdf(double x, double a, double b);
double beta_quantile(double p, double a, double b);
/* P(|T| >= |t|) for Student's t. */
double t_two_sided(double t, double degrees);
/* P(X >= x). */
double chi_squared_tail(double x, double degrees);
double kolmogorov_tail(double x);

typedef enum { TWO_SIDED, GREATER, LESS } Alternative;

/* Fisher's p for the table with rows (a, b) and (c, d). GREATER means that `a` is too large. Two
 * sides take in every table that is no more probable. Time grows as the root of the counts. */
double fisher_exact(int64_t a, int64_t b, int64_t c, int64_t d, Alternative alternative);

typedef struct {
    double low, high;
} Interval;

/* The exact interval of a proportion, with 0 <= successes <= trials, at a `level` such as 0.95. */
Interval clopper_pearson(int64_t successes, int64_t trials, double level);
