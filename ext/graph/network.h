/* An undirected weighted graph whose nodes stand for groups of another graph's nodes. */
#pragma once

#include "graph/digraph.h"

typedef struct {
    Digraph graph;    /* each edge in both directions; no self-loops */
    double *weights;  /* by edge; NULL if each is 1 */
    double *strength; /* by node: the weighted degrees of its members, summed */
    double total;     /* of the strengths: twice the weight of all edges */
} Network;

static inline double network_weight(const Network *network, uint32_t edge) {
    return network->weights ? network->weights[edge] : 1;
}

/* Forgets directions and self-loops. A pair's two weights are added; without `weights` each pair
 * has weight 1. With `fold_leaves`, a node that has one neighbour joins it. Returns each node's
 * number in the network, or NULL on failure. O(nodes + edges), as are the functions below. */
uint32_t *network_build(Context *cx, const Digraph *graph, const double *weights, bool fold_leaves,
                        Network *network);
/* One node for each of the `count` groups. */
bool network_contract(Context *cx, const Network *network, const uint32_t *group, uint32_t count,
                      Network *contracted);
/* With each node a community of its own. NaN if no edge has weight. */
double network_modularity(const Network *network, double resolution);

/* One thread's list. Start it as `{cx}`. */
typedef struct {
    Context *cx;
    uint32_t *groups;
    size_t size, capacity;
} Neighbours;

/* The group at the far end of each edge of these nodes in turn, then PREFETCH_ROWS zeros. Fetching
 * many at once is several times quicker than node by node. NULL on failure. */
const uint32_t *network_neighbours(const Network *network, const uint32_t *nodes, size_t count,
                                   const uint32_t *group, Neighbours *list);
