/* The few sums from which the inequality statistics follow. Two summaries join without a
 * subtraction, so one that is kept up to date cannot drift. The sums are long doubles, whose range
 * holds the square of any double. */
#pragma once

#include "base/context.h"

typedef struct {
    size_t count;
    double least, most;
    long double total;
    long double ranked; /* the sum of i * x(i), with the values ascending and i from 1 */
    long double terms;  /* the sum of the Term over the values */
} Summary;

typedef struct {
    enum { TERM_NONE, TERM_SQUARE, TERM_ENTROPY, TERM_ATKINSON } kind;
    double epsilon; /* Atkinson's aversion to inequality */
} Term;

long double term_of(Term term, double value);
/* `ranked` is right only if the values are ascending. */
Summary summarise(const double *values, size_t count, Term term);

static inline Summary summary_of_copies(double value, long double term, size_t copies) {
    long double count = (int64_t)copies, total = count * value;
    return (Summary){copies, value, value, total, total * (count + 1) / 2, count * term};
}

/* Adds values that are no smaller than any in `summary`. Neither may be empty. */
static inline void summary_append(Summary *summary, const Summary *higher) {
    summary->ranked += higher->ranked + (int64_t)summary->count * higher->total;
    summary->count += higher->count;
    summary->most = higher->most;
    summary->total += higher->total;
    summary->terms += higher->terms;
}

/* Each needs a positive total, no negative value, and the Term named. */
double summary_gini(const Summary *summary);
double summary_hhi(const Summary *summary);     /* TERM_SQUARE */
double summary_entropy(const Summary *summary); /* TERM_ENTROPY; in bits */
double summary_theil(const Summary *summary);   /* TERM_ENTROPY */
/* TERM_ATKINSON. NaN if the powers of the values are out of range. */
double summary_atkinson(const Summary *summary, double epsilon);
