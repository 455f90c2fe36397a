/* The graph on which centrality, communities and learned roles are measured: summed transfers
 * between densely numbered nodes. Self-loops and pairs whose amounts sum to zero are edges. */
#pragma once

#include "graph/edges.h"

/* As `top_n`: no cut by activity, but only the largest weak component. */
#define LARGEST_COMPONENT UINT32_MAX

typedef struct {
    unsigned parts; /* EDGE_ flags: what is needed besides the graph */
    bool keep_last; /* a pair's value is that of its last row, not the sum */
    /* Keep the largest weak component among this many most active addresses, ties by address;
     * 0 keeps the whole graph. */
    uint32_t top_n;
} StructureOptions;

typedef struct {
    Digraph graph; /* no pair has two edges; a node's targets are in no particular order */
    uint32_t *ids; /* by node, ascending: the source's address id */
    int limbs, decimals;
    int64_t *counts;  /* by edge, with EDGE_COUNTS */
    uint64_t *values; /* by edge, with EDGE_SUMS: exact, and merged as the options say */
    uint64_t *lasts;  /* by edge, with EDGE_LASTS */
    double *weights;  /* by edge, with EDGE_WEIGHTS */
} Structure;

/* The EDGE_ flags that these options need, and the WITH_ flags. */
unsigned structure_parts(const StructureOptions *options);
unsigned structure_columns(const StructureOptions *options);
/* One scan of the selected transfers. */
bool structure_build(Context *cx, Source *source, const Selection *selection,
                     const StructureOptions *options, Structure *structure);
/* From edges that were summed with structure_parts, among nodes that all have one. */
bool structure_of_edges(Context *cx, Source *source, const Edges *edges, uint32_t *ids,
                        const StructureOptions *options, Structure *structure);

/* The node of an address id, or NO_ID. O(log nodes). */
uint32_t structure_node(const Structure *structure, uint32_t id);
/* By edge, in tokens: `values` is the structure's values or lasts. */
double *structure_amounts(Context *cx, const Structure *structure, const uint64_t *values);
