/* A source's transfers, summed for each ordered pair of addresses. */
#pragma once

#include "graph/digraph.h"
#include "source/source.h"

/* What to keep besides the graph. */
enum { EDGE_COUNTS = 1, EDGE_SUMS = 2, EDGE_LASTS = 4, EDGE_TALLIES = 7 };
/* One of those three, as `weights`. */
#define EDGE_WEIGHTS(tally) ((tally) << 3)

/* So that 16 bytes for each fit in one array. */
enum { MAX_EDGES = 130 * 1000 * 1000 };

typedef struct {
    Digraph graph; /* nodes are address ids; a node's edges are in order of their first rows */
    int limbs;
    int64_t *counts; /* transfers; a row that stands for several counts as that many */
    uint64_t *sums;  /* exact, `limbs` words each */
    uint64_t *lasts; /* likewise: the value of the pair's last row in stored order */
    double *weights; /* the nearest to the exact figure */
} Edges;

/* The WITH_ flags to open a source with, for these EDGE_ flags. */
unsigned edge_columns(unsigned parts);
/* One scan. `id_count` is at least the source's transfer_ids. Parts that were not asked for are
 * NULL. Meanwhile it holds 8 to 56 bytes for each transfer, until there are so many that it
 * sums them on the way. */
bool edges_build(Context *cx, Source *source, const Selection *selection, uint32_t id_count,
                 unsigned parts, Edges *edges);

/* The same in steps, for rows that come from elsewhere. These may run on any thread. */
typedef struct EdgeSummer EdgeSummer;
/* For about this many rows, whose ids are below `id_count`. NULL on failure. */
EdgeSummer *edges_begin(Context *cx, uint32_t id_count, size_t rows, int limbs, unsigned parts);
/* Fits source_scan. Either every batch has counts or none has. */
void edges_add(void *summer, const Transfers *batch);
/* Frees the summer. */
bool edges_end(EdgeSummer *summer, Edges *edges);
