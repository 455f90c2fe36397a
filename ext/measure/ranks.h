/* Quantiles, correlations and other statistics of order. Inputs hold no NaN.
 *
 * A statistic that the data cannot support is NaN, and so is one that ran out of memory: check
 * failed(cx). Whatever takes a context sorts a copy, in about linear time. */
#pragma once

#include "base/context.h"

/* Quantile `p`, from 0 to 1, lies this far from the value at `index` (from 0, ascending) to the
 * next one: linear interpolation at position p * (count - 1). */
double quantile_position(size_t count, double p, size_t *index);
/* Exact at both ends, and free of overflow. */
double interpolate(double low, double high, double fraction);
double sorted_quantile(const double *ascending, size_t count, double p);
double quantile(Context *cx, const double *values, size_t count, double p);

/* Ranks from 1, ascending; ties share their average. `ranks` may be `values`. */
bool average_ranks(Context *cx, const double *values, size_t count, double *ranks);

/* Exact for a constant column. */
double mean_of(const double *values, size_t count);
/* The root of the summed squares around the mean, over `divisor`: the count, or one less. */
double deviation_of(const double *values, size_t count, size_t divisor);
/* NaN if either column is constant. */
double pearson(const double *x, const double *y, size_t count);
double spearman(Context *cx, const double *x, const double *y, size_t count);

/* The rest compare the scores of the `positive` rows with the others', and need both kinds. */

/* The chance that a positive outscores a negative; a tie counts half. */
double auc(Context *cx, const bool *positive, const double *scores, size_t count);
/* The sum over distinct thresholds of the step in recall times the precision. */
double average_precision(Context *cx, const bool *positive, const double *scores, size_t count);

/* Both of those, from one sort. */
typedef struct {
    double auc, average_precision;
} Ranking;
Ranking ranking_of(Context *cx, const bool *positive, const double *scores, size_t count);

typedef struct {
    double distance; /* the largest gap between the two distribution functions */
    double p;        /* from Kolmogorov's limit; conservative under ties */
    size_t positives, negatives;
} KsTest;
KsTest ks_test(Context *cx, const bool *positive, const double *scores, size_t count);
