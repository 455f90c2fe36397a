/* Strongly and weakly connected components. */
#pragma once

#include "graph/digraph.h"

typedef struct {
    uint32_t count;
    uint32_t *of;      /* by node; NO_ID for one that was not reached */
    uint32_t *first;   /* component c is members[first[c]] up to members[first[c + 1]] */
    uint32_t *members; /* in the order in which a depth-first search met them */
} Components;

static inline uint32_t component_size(const Components *components, uint32_t component) {
    return components->first[component + 1] - components->first[component];
}

/* The components that can be reached from `roots`, or all if that is NULL. An edge between two of
 * them leads to the lower number. Tarjan's method without recursion: O(nodes + edges). */
bool strong_components(Context *cx, const Digraph *graph, const uint32_t *roots,
                       uint32_t root_count, Components *components);
/* For each node the lowest node of its weak component. Union-find: about O(nodes + edges). */
uint32_t *weak_components(Context *cx, const Digraph *graph);
