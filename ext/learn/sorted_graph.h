/* Graphs in which each node's targets ascend, so that an edge can be looked up. */
#pragma once

#include "graph/digraph.h"

/* The graph of these edges. */
bool sorted_graph(Context *cx, uint32_t node_count, uint32_t edge_count, const uint32_t *from,
                  const uint32_t *to, Digraph *graph);
/* The number of an edge, or NO_ID. O(log degree). */
uint32_t sorted_edge(const Digraph *graph, uint32_t from, uint32_t to);
