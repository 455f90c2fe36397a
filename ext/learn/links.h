/* Link prediction on the simple undirected graph. */
#pragma once

#include "learn/training.h"
#include "measure/ranks.h"

enum { FEWEST_LINKS = 10 };

typedef struct {
    Digraph once;      /* each edge from its lower node */
    Digraph both_ways; /* in both, targets are ascending */
} Undirected;

/* Drops directions and self-loops. The targets of `graph` must be ascending. */
bool undirected_from(Context *cx, const Digraph *graph, Undirected *undirected);

static inline double degree_product(const Undirected *graph, uint32_t a, uint32_t b) {
    return (double)out_degree(&graph->both_ways, a) * out_degree(&graph->both_ways, b);
}

typedef struct {
    Undirected training; /* all that a model may see */
    size_t count;        /* the held-out edges, then as many pairs that are no edge at all */
    uint32_t *from, *to;
    bool *is_edge;
} Split;

/* Holds out `fraction` of the edges: at random, or with `times`, by edge of `once`, the latest and
 * any that tie with them. Too few edges on either side, or too few other pairs, is an error. */
bool split_edges(Context *cx, const Undirected *graph, double fraction, const int64_t *times,
                 uint64_t seed, Split *split);

/* How well the dot products of `embedding` rank the held-out pairs. */
bool split_score(Context *cx, const Split *split, Points embedding, Ranking *score);
/* The same for the product of the degrees among the training edges. */
bool split_baseline(Context *cx, const Split *split, Ranking *score);

typedef struct {
    uint32_t a, b; /* a < b */
    float score;
} Link;

/* Up to `*count` pairs that are not edges, with the largest dot products, descending. Pairs whose
 * lengths cannot give that much are never tried. */
Link *likeliest_links(Context *cx, const Undirected *graph, Points embedding, size_t *count);
