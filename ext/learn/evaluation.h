/* How much a representation knows about a class of nodes. */
#pragma once

#include "learn/representation.h"

enum { FOLDS = 5, PURITY_NEIGHBOURS = 10, MOST_PURITY_QUERIES = 1000 };

/* The class, and the draws that every representation shares. */
typedef struct {
    uint32_t count, positives, query_count;
    const bool *positive;
    uint8_t *folds;    /* by node */
    uint32_t *queries; /* the positives whose neighbours count: all, or a sample */
    uint64_t seed;
    /* What to measure besides the AUC. */
    bool wants_purity, in_sample;
    int resamples;
} Target;

/* Cuts stratified folds. Each class must have at least FOLDS members. */
bool target_init(Context *cx, const bool *positive, uint32_t count, uint64_t seed, Target *target);

/* Means over the runs. What was not measured is NaN. */
typedef struct {
    double auc, fold_sd, seed_sd, purity;
    double low, high; /* of the 95% interval; the runs take turns to be resampled */
} Evaluation;

bool evaluate_representation(Context *cx, const Target *target,
                             const Representation *representation, Evaluation *evaluation);
