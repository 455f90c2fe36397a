#include "measure/power_law.h"

#include "base/sort.h"

#include <float.h>
#include <math.h>

/* A distinct value, and the sample from it upwards. */
typedef struct {
    double value, count;
    double log_excess; /* the sum of ln(x / value) */
} Level;

/* The two survival curves are compared at points: point 2i is at level i, counting the values equal
 * to it, and point 2i + 1 is just above it. Both curves fall from each point to the next. */
typedef struct {
    const Level *levels; /* ascending, then one with a count of 0 */
    size_t level_count;
    bool discrete;
    size_t first; /* the level at which the tail starts */
    double x_min, alpha, zeta;
    double distance, enough; /* the search of a tail stops at a distance of `enough` */
    size_t worst_point;
} Tail;

/* The sum over k >= 0 of (1 + k / start)^-alpha, a scaled Hurwitz zeta, and its derivative in
 * alpha. The first terms are added one by one, and the rest by Euler-Maclaurin. */
static double scaled_zeta(double alpha, double start, double *slope) {
    static const double BERNOULLI[] = {1.0 / 12,       -1.0 / 720,     1.0 / 30240,
                                       -1.0 / 1209600, 1.0 / 47900160, -691.0 / 1307674368000};
    double sum = 0, log_ratio = 0, weight = 1;
    int k = 0;
    *slope = 0;
    while (start + k < 2 * alpha + 16) {
        sum += weight;
        *slope -= weight * log_ratio;
        log_ratio = log1p(++k / start);
        weight = exp(-alpha * log_ratio);
        if (weight * log_ratio <= -*slope * DBL_EPSILON / 4) return sum;
    }
    double edge = start + k, rest = edge / (alpha - 1) + 0.5;
    double rest_slope = -edge / ((alpha - 1) * (alpha - 1));
    double rising = alpha / edge, reciprocals = 1 / alpha;
    for (int j = 0; j < (int)COUNT_OF(BERNOULLI); j++) {
        rest += BERNOULLI[j] * rising;
        rest_slope += BERNOULLI[j] * rising * reciprocals;
        double odd = alpha + 2 * j + 1, even = odd + 1;
        rising *= odd * even / (edge * edge);
        reciprocals += (odd + even) / (odd * even);
    }
    *slope += weight * (rest_slope - log_ratio * rest);
    return sum + weight * rest;
}

/* The likelihood peaks where the law's mean of ln(x / x_min) is the sample's. The log of that mean
 * is concave and falling in ln(alpha - 1), with a slope of -1 or steeper, which suits secants. */
static void fit_discrete(Tail *tail, double mean_log) {
    double excess = 1 / (mean_log - log1p(-0.5 / tail->x_min)), step = 0, last_miss = 0;
    for (int round = 0; round < 100; round++) {
        double slope;
        tail->alpha = 1 + excess;
        tail->zeta = scaled_zeta(tail->alpha, tail->x_min, &slope);
        double miss = log(-slope / tail->zeta / mean_log);
        if (fabs(miss) < 1e-13 || miss == last_miss) return;
        step = fmax(-1, fmin(1, round ? miss * step / (last_miss - miss) : miss));
        last_miss = miss;
        excess *= exp(step);
    }
}

static double log_ratio_of(double value, double lower) {
    return value < 2 * lower ? log1p((value - lower) / lower) : log(value) - log(lower);
}

static double fitted_survival(const Tail *tail, size_t point) {
    double value = tail->levels[point / 2].value, slope;
    double log_ratio = log_ratio_of(value, tail->x_min);
    if (!tail->discrete) return exp((1 - tail->alpha) * log_ratio);
    double terms = scaled_zeta(tail->alpha, value, &slope) - (double)(point % 2);
    return exp(-tail->alpha * log_ratio) * terms / tail->zeta;
}

typedef struct {
    size_t point;
    double observed, fitted;
} Probe;

static Probe probe(Tail *tail, size_t point) {
    double observed = tail->levels[(point + 1) / 2].count / tail->levels[tail->first].count;
    double fitted = fitted_survival(tail, point);
    if (fabs(observed - fitted) > tail->distance) {
        tail->distance = fabs(observed - fitted);
        tail->worst_point = point;
    }
    return (Probe){point, observed, fitted};
}

/* Skips each stretch in which falling curves cannot be further apart than they were found to be. */
static void probe_between(Tail *tail, Probe low, Probe high) {
    double bound = fmax(low.observed - high.fitted, low.fitted - high.observed);
    if (high.point - low.point < 2 || bound <= tail->distance || tail->distance > tail->enough)
        return;
    Probe middle = probe(tail, low.point + (high.point - low.point) / 2);
    probe_between(tail, low, middle);
    probe_between(tail, middle, high);
}

/* Replaces `best` if the tail from level `first` fits better. */
static void try_tail(Tail *tail, size_t first, double x_min, PowerLaw *best) {
    const Level *level = &tail->levels[first];
    if (level->count < SMALLEST_TAIL || first + 2 > tail->level_count) return;
    double mean_log = level->log_excess / level->count + log_ratio_of(level->value, x_min);
    tail->first = first;
    tail->x_min = x_min;
    tail->alpha = 1 + 1 / mean_log;
    if (tail->discrete) fit_discrete(tail, mean_log);

    tail->distance = 0;
    tail->enough = best->distance;
    /* Most tails are ruled out where the one before was. */
    if (tail->worst_point >= 2 * first) probe(tail, tail->worst_point);
    if (tail->distance > tail->enough) return;
    Probe low = probe(tail, 2 * first);
    probe_between(tail, low, probe(tail, 2 * tail->level_count - 1));
    if (tail->distance < best->distance ||
        (tail->distance == best->distance && x_min < best->x_min))
        *best =
            (PowerLaw){tail->alpha, x_min, tail->distance, (size_t)level->count, tail->discrete};
}

static bool find_levels(Context *cx, const double *ascending, size_t count, Tail *tail) {
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) distinct += i == 0 || ascending[i] != ascending[i - 1];
    Level *levels = NEW_ZEROED(cx, Level, distinct + 1);
    if (!levels) return false;
    *tail = (Tail){.levels = levels, .level_count = distinct, .discrete = true};
    long double log_excess = 0;
    for (size_t i = count; i-- > 0;) {
        double value = ascending[i];
        if (i > 0 && value == ascending[i - 1]) continue;
        const Level *above = &levels[distinct];
        if (above->count > 0) log_excess += above->count * log_ratio_of(above->value, value);
        levels[--distinct] = (Level){value, (double)(count - i), (double)log_excess};
        tail->discrete &= value == floor(value);
    }
    return true;
}

PowerLaw power_law_fit(Context *cx, double *values, size_t count, double x_min) {
    PowerLaw best = {.alpha = NAN, .distance = INFINITY};
    Tail tail;
    if (!sort_reals(cx, values, count) || !find_levels(cx, values, count, &tail)) return best;
    if (!isnan(x_min)) {
        size_t first = 0;
        while (first < tail.level_count && tail.levels[first].value < x_min) first++;
        try_tail(&tail, first, tail.discrete ? ceil(x_min) : x_min, &best);
        return best;
    }
    /* Coarse passes find a good fit early, which then rules out the others at a glance. */
    for (size_t stride = 1 << 24; stride > 0; stride /= 8)
        for (size_t first = 0; first < tail.level_count; first += stride) {
            if (first / stride % 256 == 0 && !keep_going(cx)) return best;
            try_tail(&tail, first, tail.levels[first].value, &best);
        }
    return best;
}
