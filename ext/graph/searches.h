/* Brandes' searches on a folded graph, many at once in vector lanes.
 *
 * A search stands for all the pivots in the classes that share a leader. It starts at the leader's
 * recipients, so those classes can be reached again like any other; a class is then a target only
 * for the pivots that did not pass through it on their way out. */
#pragma once

#include "graph/folding.h"

typedef struct {
    const Folding *folding;
    uint32_t count;
    const uint32_t *leaders; /* of the searches to run */
    const double *pivots;    /* by leader: how many its search stands for */
    const double *passing;   /* by class: the pivots in it and in its tree */
    /* The results, for which the caller gives zeroed arrays. */
    double *dependency; /* by class: each of its nodes' share of the paths from all pivots */
    double *reached;    /* by leader: the nodes that its search reached */
    bool *returned;     /* by class: whether its own search reached it */
} Searches;

/* O(searches * edges), on all threads, with the same bits on any number of them. */
bool searches_run(Context *cx, const Searches *searches);
