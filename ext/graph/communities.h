/* Communities of high modularity, on the graph without directions and self-loops. */
#pragma once

#include "graph/digraph.h"

typedef struct {
    bool leiden; /* else Louvain. Leiden's communities are connected */
    double resolution;
    uint64_t seed;
} CommunityOptions;

typedef struct {
    uint32_t count;
    uint32_t *of;      /* by node */
    double modularity; /* at the resolution; NaN if no edge has weight */
} Communities;

/* `weights` is by edge, or NULL to give each linked pair weight 1. About O(edges) in practice. */
bool find_communities(Context *cx, const Digraph *graph, const double *weights,
                      const CommunityOptions *options, Communities *communities);
