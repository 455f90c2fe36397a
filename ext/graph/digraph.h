/* A directed graph in compressed rows. Whatever else an edge has lies in arrays beside it. */
#pragma once

#include "base/context.h"

typedef struct {
    uint32_t node_count, edge_count;
    uint32_t *first; /* node v has the edges first[v] up to first[v + 1] */
    uint32_t *target;
} Digraph;

static inline uint32_t out_degree(const Digraph *graph, uint32_t node) {
    return graph->first[node + 1] - graph->first[node];
}

/* For a pass over the edges in order: starts to fetch the item of `array`, indexed by node, that an
 * edge a little further on leads to. Any graph with `target` and this many edges will do. */
#define PREFETCH_TARGET(array, graph, edge, edge_count)                                            \
    __builtin_prefetch(&(array)[(graph)->target[MIN((size_t)(edge) + 24, (size_t)(edge_count)-1)]])

/* Groups the edges from[i] -> to[i] by their tail, keeping their order. Returns the number that
 * each has in `graph`, or NULL on failure. O(nodes + edges), as are the functions below. */
uint32_t *digraph_build(Context *cx, uint32_t node_count, uint32_t edge_count, const uint32_t *from,
                        const uint32_t *to, Digraph *graph);
/* From each of the groups to the items, ascending, that `group` puts in it. */
bool digraph_group(Context *cx, uint32_t group_count, uint32_t item_count, const uint32_t *group,
                   Digraph *members);
/* Turns every edge round, which leaves targets ascending. Returns the same as digraph_build. */
uint32_t *digraph_reverse(Context *cx, const Digraph *graph, Digraph *reversed);
/* The same nodes with the edges that `keep` marks, in their order. */
bool digraph_filter(Context *cx, const Digraph *graph, const bool *keep, Digraph *kept);
/* The node that each edge leaves. */
uint32_t *digraph_tails(Context *cx, const Digraph *graph);
/* The nodes that have an edge, in or out, ascending. */
uint32_t *digraph_linked_nodes(Context *cx, const Digraph *graph, uint32_t *count);
