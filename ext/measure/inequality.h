/* Inequality among non-negative values in ascending order.
 *
 * A population is a long list, summarised once, together with a short one. Specifications that
 * differ in a few participants share the long list, and each then costs only its few. */
#pragma once

#include "base/context.h"

/* Of a block so short that plain doubles lose nothing that matters. */
typedef struct {
    double total, squares;
    double ranked; /* the sum of rank * value, ranks from 1 */
} BlockSums;

void sum_block(const double *values, size_t count, BlockSums *sums);

typedef struct {
    const double *values;
    size_t count;
    double total, squares;
    double by_rank; /* the sum of rank * value, ranks from 1 */
    double *before; /* the total before every 64th value; NULL if made without a context */
} Ranked;

/* O(count). `cx` may be NULL if no short list will be added. */
bool ranked_summarise(Context *cx, const double *ascending, size_t count, Ranked *ranked);

typedef struct {
    const Ranked *many;
    const double *few; /* ascending */
    size_t few_count;
} Population;

static inline size_t population_size(const Population *population) {
    return population->many->count + population->few_count;
}

double population_total(const Population *population);

/* The next three are NaN when the total is zero. */
/* From 0 to 1, without the n / (n - 1) factor. */
double population_gini(const Population *population);
/* From 0 to 10,000. */
double population_hhi(const Population *population);
double population_top_share(const Population *population, size_t count);
/* The least of the `count` largest, or of all. There must be a value. */
double population_least_of_top(const Population *population, size_t count);
/* The fewest values that reach `amount`. Sets `too_close` if rounding could have decided it. */
size_t population_fewest(const Population *population, double amount, bool *too_close);
