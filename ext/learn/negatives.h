/* Ordered pairs of different nodes that are not edges, drawn afresh for each epoch.
 *
 * The cells of the adjacency matrix are cut, row by row, into runs of equal length, and one is
 * drawn from each run. So every pair is equally likely, none comes twice, and they come out sorted.
 */
#pragma once

#include "base/random.h"
#include "learn/sorted_graph.h"

typedef struct {
    Digraph edges;       /* targets ascending */
    uint64_t run;        /* cells for each draw */
    double expected;     /* pairs that a draw over all rows gives on average */
    uint64_t *near_edge; /* a bit for every 2^shift cells: whether an edge is among them */
    int shift;
} Negatives;

/* Prepares to draw about `wanted` pairs, or all if there are fewer. The targets of `edges` must be
 * ascending and distinct. */
bool negatives_init(Context *cx, const Digraph *edges, size_t wanted, Negatives *negatives);
/* The most that a draw from this many rows can give. */
size_t negatives_room(const Negatives *negatives, uint32_t rows);
/* Draws the pairs that start at nodes from `begin` up to `end`, and returns their number. */
size_t negatives_draw(const Negatives *negatives, uint32_t begin, uint32_t end, Random random,
                      uint32_t *from, uint32_t *to);
