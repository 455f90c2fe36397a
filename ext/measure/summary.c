#include "measure/summary.h"

#include <math.h>

/* Near a power of 0, x^power is all but 1, so the term is (x^power - 1) / power instead. Its limit
 * is ln x. */
static bool is_near_zero(double power) {
    return fabs(power) < 0.01;
}

long double term_of(Term term, double value) {
    if (term.kind == TERM_NONE) return 0;
    if (term.kind == TERM_SQUARE) return (long double)value * value;
    if (term.kind == TERM_ENTROPY) return value > 0 ? (long double)value * log(value) : 0;
    double power = 1 - term.epsilon;
    if (value == 0) return power > 0 && is_near_zero(power) ? -1 / power : 0;
    if (is_near_zero(power)) return power == 0 ? log(value) : expm1(power * log(value)) / power;
    double quick = pow(value, power);
    return isnormal(quick) ? quick : powl(value, power);
}

Summary summarise(const double *values, size_t count, Term term) {
    double least = INFINITY, most = -INFINITY;
    long double total = 0, ranked = 0, terms = 0;
    for (size_t i = count; i-- > 0;) {
        least = MIN(least, values[i]);
        most = MAX(most, values[i]);
        total += values[i];
        ranked += total;
    }
    for (size_t i = 0; term.kind != TERM_NONE && i < count; i++) terms += term_of(term, values[i]);
    return (Summary){count, least, most, total, ranked, terms};
}

/* Rounding must not make equal holders look unequal, nor any index negative. */
static double inequality(const Summary *summary, long double index) {
    return summary->least == summary->most || index < 0 ? 0 : (double)index;
}

double summary_gini(const Summary *summary) {
    long double count = summary->count, total = summary->total;
    return inequality(summary, (2 * summary->ranked - (count + 1) * total) / (count * total));
}

double summary_hhi(const Summary *summary) {
    if (summary->least == summary->most) return 10000 / (double)summary->count;
    return (double)(10000 * summary->terms / (summary->total * summary->total));
}

/* Taking logarithms as the terms did cancels their rounding where one holder has everything. */
static long double natural_entropy(const Summary *summary) {
    long double log_total = log(summary->most) + logl(summary->total / summary->most);
    return summary->total == summary->most ? 0
                                           : fmaxl(0, log_total - summary->terms / summary->total);
}

double summary_entropy(const Summary *summary) {
    if (summary->least == summary->most) return log2((double)summary->count);
    return (double)(natural_entropy(summary) / logl(2));
}

double summary_theil(const Summary *summary) {
    return inequality(summary, logl(summary->count) - natural_entropy(summary));
}

double summary_atkinson(const Summary *summary, double epsilon) {
    double power = 1 - epsilon;
    if (epsilon == 0) return 0;
    if (power <= 0 && summary->least == 0) return 1;
    long double mean_term = summary->terms / summary->count;
    long double log_equivalent = power == 0            ? mean_term
                                 : is_near_zero(power) ? log1pl(power * mean_term) / power
                                                       : logl(mean_term) / power;
    if (!isfinite(log_equivalent)) return NAN;
    return inequality(summary, -expm1l(log_equivalent - logl(summary->total / summary->count)));
}
