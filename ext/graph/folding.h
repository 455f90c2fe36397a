/* A graph made smaller for searches of shortest paths.
 *
 * Twins, nodes with the same senders and the same recipients, become one class. Classes with the
 * same recipients share a search, and one that pays a single node shares that node's search. */
#pragma once

#include "graph/digraph.h"
#include "graph/forest.h"

typedef struct {
    uint32_t *class_of; /* by node */
    Digraph graph;      /* of the classes, without self-loops */
    uint32_t *twins;    /* by class: its nodes */
    Forest forest;      /* of the classes that pay a single node */
    uint32_t *leader;   /* by class: the root whose recipients its search starts from */
} Folding;

/* O(nodes + edges). */
bool folding_build(Context *cx, const Digraph *graph, Folding *folding);
