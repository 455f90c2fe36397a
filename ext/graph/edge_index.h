/* Finds an edge by its two ends. A short row is searched, and a long one has a hash table. */
#pragma once

#include "graph/digraph.h"

typedef struct {
    const Digraph *graph; /* no pair has two edges */
    uint32_t *slots;      /* two for each edge, in the same order: an edge of the row, or NO_ID */
} EdgeIndex;

bool edge_index_build(Context *cx, const Digraph *graph, EdgeIndex *index);
/* NO_ID if there is none. O(1). */
uint32_t edge_index_find(const EdgeIndex *index, uint32_t from, uint32_t to);
/* The same for many, which wait for memory together. */
void edge_index_find_all(const EdgeIndex *index, const uint32_t *from, const uint32_t *to,
                         size_t count, uint32_t *edges);
