/* PageRank with uniform teleport. A node with no outgoing weight spreads its rank uniformly. */
#pragma once

#include "graph/digraph.h"

#define DEFAULT_DAMPING 0.85
#define DEFAULT_TOLERANCE 1e-10

/* By node; the scores sum to 1 and lie within `tolerance` of the true ones in the L1 norm.
 * `weights` is by edge, or NULL for equal ones. `damping` is below 1. */
double *pagerank(Context *cx, const Digraph *graph, const double *weights, double damping,
                 double tolerance);
