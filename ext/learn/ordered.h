/* A structure's graph with its nodes in the order of their addresses, and its targets ascending.
 * Training on it cannot depend on how the transfers were stored, and ties fall by address. */
#pragma once

#include "graph/features.h"
#include "learn/points.h"

typedef struct {
    Digraph graph;
    uint32_t *ids;                   /* by node: the source's address id */
    uint32_t *node_of;               /* by node of the structure */
    double *features[FEATURE_COUNT]; /* by node; NULL until ordered_features sets it */
} Ordered;

/* Call it on the source's thread. */
bool ordered_build(Context *cx, Source *source, const Structure *structure, Ordered *ordered);
/* Moves `values` from the order of the structure to this one, in place. */
bool ordered_values(Context *cx, const Ordered *ordered, double *values);
/* Adds the features in the mask `wanted`. Pivots always come from one seed, so that a model's
 * own seed is all that tells its runs apart. */
bool ordered_features(Context *cx, const Structure *structure, unsigned wanted, uint32_t pivots,
                      Ordered *ordered);
/* The features in `mask` as the inputs of a model; with none, a column of ones. */
Points ordered_inputs(Context *cx, const Ordered *ordered, unsigned mask);
