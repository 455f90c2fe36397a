/* The expected visits of a walk that ends sooner or later: x = supply + x Q. PageRank is this, and
 * so is the passage of funds through the addresses that do not keep them. */
#pragma once

#include "graph/sweeps.h"

typedef struct {
    const Digraph *graph;
    const double *weights; /* by edge; NULL if equal */
    /* By node: whether the walk goes on from there. Such a node has an edge of some weight. */
    const bool *passes;
    double damping; /* the chance that it then does; if 1, it must end from every node */
} Walk;

/* Replaces `mass`, the supply at each node, with its visits. False without an error, and with the
 * mass as it was, if the goal is not reached. */
bool walk_visits(Context *cx, const Walk *walk, SweepGoal goal, double *mass);
