#include "measure/probability.h"

#include "base/amount.h"
#include "base/sort.h"

#include <float.h>
#include <math.h>

/* Series and fractions need about the root of their parameters in terms, so this is never met. */
enum { MAX_TERMS = 100000000 };

/* ln(mean^k e^-mean / k!) for any positive k. Large k avoids the difference of huge logarithms. */
static double log_poisson(double k, double mean) {
    int sign;
    if (k < 30) return k * log(mean) - mean - lgamma_r(k + 1, &sign);
    double s = 1 / (k * k);
    double stirling_error = (1.0 / 12 - s * (1.0 / 360 - s * (1.0 / 1260 - s / 1680))) / k;
    double log_ratio = mean < k / 2 ? log(mean / k) : log1p((mean - k) / k);
    return k * log_ratio - (mean - k) - stirling_error - log(2 * M_PI * k) / 2;
}

/* A continued fraction b0 + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method. */
typedef struct {
    long double value, upper, lower;
} Fraction;

static Fraction fraction_start(long double b0) {
    return (Fraction){b0, b0, 0};
}

/* False once a further term changes nothing. */
static bool fraction_extend(Fraction *fraction, long double a, long double b) {
    long double lower = b + a * fraction->lower, upper = b + a / fraction->upper;
    fraction->lower = 1 / (lower == 0 ? DBL_MIN : lower);
    fraction->upper = upper == 0 ? DBL_MIN : upper;
    long double change = fraction->upper * fraction->lower;
    fraction->value *= change;
    return fabsl(change - 1) > 8 * LDBL_EPSILON;
}

/* Converges quickly below the mean. */
static double beta_lower_tail(long double x, long double rest, double a, double b) {
    Fraction fraction = fraction_start(1);
    for (int term = 0; term < MAX_TERMS; term++) {
        long double m = term, at = a + 2 * m;
        bool odd = fraction_extend(&fraction, -(a + m) * (a + b + m) * x / (at * (at + 1)), 1);
        bool even =
            fraction_extend(&fraction, (m + 1) * (b - m - 1) * x / ((at + 1) * (at + 2)), 1);
        if (!odd && !even) break;
    }
    double n = a + b;
    double log_binomial =
        log_poisson(a, (double)(n * x)) + log_poisson(b, (double)(n * rest)) - log_poisson(n, n);
    return (double)(exp(log_binomial) * b / n / fraction.value);
}

/* `rest` is 1 - x, which the caller may know better than a subtraction would. */
static double beta_split(long double x, long double rest, double a, double b) {
    if (isnan(x) || !(a > 0 && b > 0)) return NAN;
    if (x <= 0 || rest <= 0) return x > 0;
    return x < (a + 1) / (a + b + 2) ? beta_lower_tail(x, rest, a, b)
                                     : 1 - beta_lower_tail(rest, x, b, a);
}

double beta_cdf(double x, double a, double b) {
    return beta_split(x, 1.0L - x, a, b);
}

double beta_quantile(double p, double a, double b) {
    if (isnan(p) || !(a > 0 && b > 0)) return NAN;
    if (p <= 0 || p >= 1) return p > 0;
    /* Bisecting the doubles themselves ends within 62 steps, however small the answer. */
    uint64_t low = real_key(0), high = real_key(1);
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        *(beta_cdf(real_from_key(middle), a, b) < p ? &low : &high) = middle;
    }
    return real_from_key(high);
}

double t_two_sided(double t, double degrees) {
    long double square = (long double)t * t, sum = degrees + square;
    return beta_split(degrees / sum, square / sum, degrees / 2, 0.5);
}

double chi_squared_tail(double x, double degrees) {
    if (isnan(x) || !(degrees > 0)) return NAN;
    if (x <= 0 || isinf(x)) return x <= 0;
    double shape = degrees / 2, half = x / 2, density = exp(log_poisson(shape, half));
    if (half < shape + 1) {
        double term = 1, sum = 1;
        for (int n = 1; n < MAX_TERMS && term > sum * DBL_EPSILON; n++) {
            term *= half / (shape + n);
            sum += term;
        }
        return 1 - density * sum;
    }
    Fraction fraction = fraction_start(half + 1 - shape);
    for (int n = 1; n < MAX_TERMS; n++)
        if (!fraction_extend(&fraction, n * (shape - n), half + 1 - shape + 2 * n)) break;
    return (double)(shape * density / fraction.value);
}

double kolmogorov_tail(double x) {
    if (x < 0.15) return 1; /* to the last digit */
    double sum = 0;
    for (int k = 32; k > 0; k--) sum = exp(-2.0 * k * k * x * x) - sum;
    return 2 * sum > 1 ? 1 : 2 * sum;
}

/* Tables with the same margins differ by a shift: (a + shift, b - shift, c - shift, d + shift). */
typedef struct {
    double a, b, c, d;
    Alternative alternative;
    double likeliest; /* the shift of the most probable table, whose weight is 1 */
    double observed;  /* the weight at shift 0, once a walk has passed it */
    long double total, extreme;
} Tables;

static void count_table(Tables *tables, double shift, double weight) {
    const double tie = 1 + 1e-7;
    if (shift == 0) tables->observed = weight;
    bool extreme = tables->alternative == GREATER ? shift >= 0
                   : tables->alternative == LESS  ? shift <= 0
                                                  : weight <= tables->observed * tie;
    tables->total += weight;
    if (extreme) tables->extreme += weight;
}

/* Walks outwards from the likeliest table until the weights vanish. */
static void walk_tables(Tables *t) {
    t->total = t->extreme = 0;
    double shift = t->likeliest, weight = 1;
    while (weight >= DBL_MIN) {
        count_table(t, shift, weight);
        weight *= (t->b - shift) * (t->c - shift) / ((t->a + shift + 1) * (t->d + shift + 1));
        shift++;
    }
    shift = t->likeliest, weight = 1;
    while (weight >= DBL_MIN) {
        if (shift != t->likeliest) count_table(t, shift, weight);
        weight *= (t->a + shift) * (t->d + shift) / ((t->b - shift + 1) * (t->c - shift + 1));
        shift--;
    }
}

double fisher_exact(int64_t a, int64_t b, int64_t c, int64_t d, Alternative alternative) {
    Int128 mode = (Int128)(a + b + 1) * (a + c + 1) / (a + b + c + d + 2);
    Tables tables = {(double)a,          (double)b, (double)c, (double)d, alternative,
                     (double)(mode - a), 0,         0,         0};
    if (alternative == TWO_SIDED) walk_tables(&tables); /* finds the observed weight */
    walk_tables(&tables);
    return (double)(tables.extreme / tables.total);
}

Interval clopper_pearson(int64_t successes, int64_t trials, double level) {
    double tail = (1 - level) / 2, k = (double)successes, n = (double)trials;
    return (Interval){k == 0 ? 0 : beta_quantile(tail, k, n - k + 1),
                      k == n ? 1 : beta_quantile(1 - tail, k + 1, n - k)};
}
