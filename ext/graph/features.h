/* The seven structural features of a node. Balance is not among them: no model may see it. */
#pragma once

#include "graph/structure.h"

typedef enum {
    FEATURE_IN_DEGREE, /* distinct edges, a self-loop among them */
    FEATURE_OUT_DEGREE,
    FEATURE_IN_AMOUNT, /* tokens */
    FEATURE_OUT_AMOUNT,
    FEATURE_COUNTERPARTIES, /* distinct neighbours either way; itself too if it has a self-loop */
    FEATURE_PAGERANK,       /* weighted by amount */
    FEATURE_BETWEENNESS,
    FEATURE_COUNT
} Feature;

#define FEATURE_BIT(feature) (1U << (feature))
enum { ALL_FEATURES = FEATURE_BIT(FEATURE_COUNT) - 1 };

/* As the columns of node_features are spelt. */
extern const char *const FEATURE_NAMES[FEATURE_COUNT];

typedef struct {
    uint32_t node_count;
    double *of[FEATURE_COUNT]; /* by node; NULL if it was not wanted */
} Features;

/* The features whose bits are in `wanted`. Amounts and PageRank need a structure with EDGE_SUMS;
 * `pivots` and `seed` are those of betweenness. */
bool features_compute(Context *cx, const Structure *structure, unsigned wanted, uint32_t pivots,
                      uint64_t seed, Features *features);
