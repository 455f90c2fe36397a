#include "measure/ranks.h"

#include "base/sort.h"
#include "measure/probability.h"

#include <float.h>
#include <math.h>

double quantile_position(size_t count, double p, size_t *index) {
    double position = p * (double)(count - 1), nearest = round(position);
    /* 0.29 * 100 is a hair short of 29, and `value >= quantile` must still take in a tie. */
    if (fabs(position - nearest) <= 2 * DBL_EPSILON * position) position = nearest;
    *index = (size_t)position;
    return position - (double)*index;
}

double interpolate(double low, double high, double fraction) {
    return (double)(low + ((long double)high - low) * fraction);
}

double sorted_quantile(const double *ascending, size_t count, double p) {
    if (count == 0) return NAN;
    size_t index;
    double fraction = quantile_position(count, p, &index);
    return interpolate(ascending[index], ascending[index + (fraction > 0)], fraction);
}

double quantile(Context *cx, const double *values, size_t count, double p) {
    double *copy = count ? NEW(cx, double, count) : NULL;
    if (!copy) return NAN;
    memcpy(copy, values, count * sizeof *copy);
    double result = sort_reals(cx, copy, count) ? sorted_quantile(copy, count, p) : NAN;
    memory_free(copy);
    return result;
}

/* Adding zero makes -0 tie with 0. */
static uint64_t tie_key(double value) {
    return real_key(value + 0.0);
}

bool average_ranks(Context *cx, const double *values, size_t count, double *ranks) {
    uint64_t *keys = NEW(cx, uint64_t, count);
    uint32_t *rows = NEW(cx, uint32_t, count);
    if (!keys || !rows) return false;
    for (size_t i = 0; i < count; i++) {
        keys[i] = tie_key(values[i]);
        rows[i] = (uint32_t)i;
    }
    bool sorted = sort_items(cx, keys, rows, count);
    for (size_t first = 0, end = 0; sorted && first < count; first = end) {
        while (end < count && keys[end] == keys[first]) end++;
        for (size_t i = first; i < end; i++) ranks[rows[i]] = (double)(first + end + 1) / 2;
    }
    memory_free(keys);
    memory_free(rows);
    return sorted && keep_going(cx);
}

double mean_of(const double *values, size_t count) {
    if (count == 0) return NAN;
    long double excess = 0;
    for (size_t i = 0; i < count; i++) excess += (long double)values[i] - values[0];
    return (double)(values[0] + excess / count);
}

double deviation_of(const double *values, size_t count, size_t divisor) {
    long double mean = mean_of(values, count), squares = 0;
    for (size_t i = 0; i < count; i++) squares += (values[i] - mean) * (values[i] - mean);
    return (double)sqrtl(squares / divisor);
}

double pearson(const double *x, const double *y, size_t count) {
    long double x_mean = mean_of(x, count), y_mean = mean_of(y, count), xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < count; i++) {
        long double dx = x[i] - x_mean, dy = y[i] - y_mean;
        xx += dx * dx;
        yy += dy * dy;
        xy += dx * dy;
    }
    if (xx == 0 || yy == 0) return NAN;
    return fmax(-1, fmin(1, (double)(xy / (sqrtl(xx) * sqrtl(yy)))));
}

double spearman(Context *cx, const double *x, const double *y, size_t count) {
    double *x_ranks = NEW(cx, double, count), *y_ranks = NEW(cx, double, count);
    bool ranked = x_ranks && y_ranks && average_ranks(cx, x, count, x_ranks) &&
                  average_ranks(cx, y, count, y_ranks);
    double result = ranked ? pearson(x_ranks, y_ranks, count) : NAN;
    memory_free(x_ranks);
    memory_free(y_ranks);
    return result;
}

/* What one sweep of a threshold, from the highest score down, finds. */
typedef struct {
    size_t positives, negatives;
    double auc, average_precision, distance;
} Sweep;

/* Both lists hold complemented keys in ascending order. */
static void sweep_sorted(const uint64_t *positive, const uint64_t *negative, Sweep *sweep) {
    size_t positives = sweep->positives, negatives = sweep->negatives;
    int64_t hits = 0, misses = 0, twice_area = 0, widest = 0;
    long double precisions = 0;
    while ((size_t)(hits + misses) < positives + negatives) {
        /* Each list ends with a key that no score has. */
        uint64_t threshold = MIN(positive[hits], negative[misses]);
        int64_t earlier_hits = hits, earlier_misses = misses;
        while (positive[hits] == threshold) hits++;
        while (negative[misses] == threshold) misses++;
        twice_area += (misses - earlier_misses) * (hits + earlier_hits);
        precisions += (double)((hits - earlier_hits) * hits) / (double)(hits + misses);
        int64_t gap = hits * (int64_t)negatives - misses * (int64_t)positives;
        widest = MAX(widest, MAX(gap, -gap));
    }
    double pairs = (double)positives * (double)negatives;
    sweep->auc = (double)twice_area / (2 * pairs);
    sweep->average_precision = (double)(precisions / positives);
    sweep->distance = (double)widest / pairs;
}

static Sweep sweep_scores(Context *cx, const bool *positive, const double *scores, size_t count) {
    size_t positives = 0;
    for (size_t i = 0; i < count; i++) positives += positive[i];
    Sweep sweep = {positives, count - positives, NAN, NAN, NAN};
    uint64_t *keys = positives && sweep.negatives ? NEW(cx, uint64_t, count + 2) : NULL;
    if (!keys) return sweep;
    uint64_t *negative = keys + positives + 1, *next[2] = {negative, keys};
    for (size_t i = 0; i < count; i++) *next[positive[i]]++ = ~tie_key(scores[i]);
    *next[0] = *next[1] = UINT64_MAX;
    if (sort_keys(cx, keys, positives) && sort_keys(cx, negative, sweep.negatives))
        sweep_sorted(keys, negative, &sweep);
    memory_free(keys);
    return sweep;
}

double auc(Context *cx, const bool *positive, const double *scores, size_t count) {
    return sweep_scores(cx, positive, scores, count).auc;
}

double average_precision(Context *cx, const bool *positive, const double *scores, size_t count) {
    return sweep_scores(cx, positive, scores, count).average_precision;
}

Ranking ranking_of(Context *cx, const bool *positive, const double *scores, size_t count) {
    Sweep sweep = sweep_scores(cx, positive, scores, count);
    return (Ranking){sweep.auc, sweep.average_precision};
}

KsTest ks_test(Context *cx, const bool *positive, const double *scores, size_t count) {
    Sweep sweep = sweep_scores(cx, positive, scores, count);
    double effective_size = (double)sweep.positives * (double)sweep.negatives / (double)count;
    double p = kolmogorov_tail(sqrt(effective_size) * sweep.distance);
    return (KsTest){sweep.distance, p, sweep.positives, sweep.negatives};
}
