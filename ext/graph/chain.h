/* A Markov chain: a state takes each of its edges in proportion to the edge's weight. */
#pragma once

#include "graph/components.h"

typedef struct {
    Digraph graph;   /* no self-loops or repeated edges; a state without edges is absorbing */
    double *weights; /* positive */
} Chain;

/* Where a chain starts. */
typedef struct {
    uint32_t count;
    const uint32_t *states; /* distinct */
    const double *weights;  /* positive; NULL if equal */
    bool is_closed;         /* known to reach no other states */
} Start;

/* Leaves out the edges of weight zero. May share the arrays that it is given. */
bool chain_make(Context *cx, const Digraph *graph, double *weights, Chain *chain);

/* The strong components of the steps that weigh more than `least`. Returns, for each, whether such
 * a step leaves it; NULL on failure. */
bool *chain_groups(Context *cx, const Chain *chain, double least, Components *groups);

static inline double chain_row_total(const Chain *chain, uint32_t state) {
    double total = 0;
    for (uint32_t edge = chain->graph.first[state]; edge < chain->graph.first[state + 1]; edge++)
        total += chain->weights[edge];
    return total;
}
