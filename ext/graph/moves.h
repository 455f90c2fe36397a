/* The step that Louvain and Leiden share: moving nodes between communities to raise modularity. */
#pragma once

#include "base/cpu.h"
#include "base/random.h"
#include "graph/network.h"

#include <math.h>

/* A network's nodes in communities, whose numbers are below the number of nodes. */
typedef struct {
    Network network;
    double penalty;      /* resolution / total strength */
    uint32_t *community; /* by node */
    double *strength;    /* by community; set by move_nodes */
    Random random;
} Division;

/* Tries every node, and again after a neighbour has moved, until little is gained. The result is
 * the same on any number of threads. */
bool move_nodes(Context *cx, Division *division);

/* The nodes in random order. In a large network, short runs of them stay together. */
uint32_t *shuffled_nodes(Context *cx, Division *division);

/* The weight of one node's edges to each group. */
typedef struct {
    double *weight;    /* by group. The user makes it UNTOUCHED again */
    uint32_t *touched; /* with room for the node's edges */
} Links;

#define UNTOUCHED (-0.0) /* whatever is added to it clears its sign */

bool links_init(Context *cx, uint32_t node_count, Links *links);

/* Sums the node's edges by `groups`, from network_neighbours. Returns how many it touches. */
ALWAYS_INLINE uint32_t links_gather(Links links, const Network *network, uint32_t node,
                                    const uint32_t *groups) {
    uint32_t count = 0, degree = out_degree(&network->graph, node);
    const double *weights = network->weights ? network->weights + network->graph.first[node] : NULL;
    for (uint32_t i = 0; i < degree; i++) {
        __builtin_prefetch(&links.weight[groups[i + PREFETCH_ROWS]], 1);
        uint32_t group = links.touched[count] = groups[i];
        double before = links.weight[group];
        count += signbit(before) != 0;
        links.weight[group] = before + (weights ? weights[i] : 1);
    }
    return count;
}
