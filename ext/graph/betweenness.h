/* Betweenness: directed, unweighted, endpoints excluded, divided by (n - 1)(n - 2). */
#pragma once

#include "graph/digraph.h"

/* By node. Exact if `pivots` is 0 or covers every sender; otherwise an unbiased estimate from that
 * many senders, drawn without replacement. O(pivots * edges) at worst. */
double *betweenness(Context *cx, const Digraph *graph, uint32_t pivots, uint64_t seed);
/* The nodes with an edge to another: only these are drawn. */
uint32_t count_senders(const Digraph *graph);
