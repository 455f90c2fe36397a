/* A source's transfers, summed for each ordered pair of addresses. */
#pragma once

#include "graph/digraph.h"
#include "graph/pair_table.h"
#include "source/source.h"

/* What to keep besides the graph. */
enum { EDGE_COUNTS = 1, EDGE_SUMS = 2, EDGE_LASTS = 4, EDGE_LOOKUP = 8 };

typedef struct {
    Digraph graph; /* nodes are address ids; a node's edges are not sorted */
    int limbs;
    int64_t *counts; /* transfers; a row that stands for several counts as that many */
    uint64_t *sums;  /* exact, `limbs` words each */
    uint64_t *lasts; /* likewise: the value of the pair's last row in stored order */
    PairTable pairs; /* these two serve edges_find */
    uint32_t *edge_of_pair;
} Edges;

/* The WITH_ flags to open a source with, for these EDGE_ flags. */
unsigned edge_columns(unsigned parts);
/* One scan, with memory in `cx` that follows addresses and pairs, not transfers. Parts that were
 * not asked for are NULL. */
bool edges_build(Context *cx, Source *source, const Selection *selection, unsigned parts,
                 Edges *edges);
/* The same from transfers in memory, whose ids are below `id_count`. May run on any thread. */
bool edges_of_transfers(Context *cx, const Transfers *transfers, uint32_t id_count, int limbs,
                        unsigned parts, Edges *edges);
/* The edge's number, or NO_ID. O(1); needs EDGE_LOOKUP. */
uint32_t edges_find(const Edges *edges, uint32_t from, uint32_t to);
/* The edges of a batch of the transfers that they were built from. */
void edges_of_batch(const Edges *edges, const Transfers *batch, uint32_t numbers[MAX_BATCH]);
/* Frees what EDGE_LOOKUP kept. */
void edges_drop_lookup(Edges *edges);
/* For each edge the nearest double to `values`, which are its sums or lasts; its count if NULL. */
double *edge_weights(Context *cx, const Edges *edges, const uint64_t *values);
