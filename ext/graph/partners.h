/* With how many others, and how often, each node of a graph deals. */
#pragma once

#include "graph/digraph.h"

/* By node: distinct other nodes. */
typedef struct {
    uint32_t *paid, *payers;
    uint32_t *all; /* either way; NULL unless it is asked for */
} Partners;

/* No pair may have two edges. */
bool partners_count(Context *cx, const Digraph *graph, bool with_all, Partners *partners);
/* By node: the sum of `counts` over the edges that leave it, or that reach it. */
int64_t *node_totals(Context *cx, const Digraph *graph, const int64_t *counts, bool incoming);
