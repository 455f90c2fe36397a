/* Balances the flows of an irreducible chain: finds levels x such that each state's outflow,
 * x[i] times the sum of its rates, equals its inflow, the sum of x[j] times the rate from j to i.
 *
 * States with few neighbours are eliminated as Grassmann, Taksar and Heyman do it, without a
 * subtraction, so that paths, rings and stars come out to rounding however slowly they mix. What
 * remains is iterated on. */
#pragma once

#include "base/context.h"
#include "graph/scaled.h"

typedef struct {
    uint32_t state_count;
    uint32_t *first, *target; /* as in a Chain; an edge to the outside comes last in its row */
    Scaled *rates;            /* positive */
    size_t first_capacity, target_capacity, rate_capacity;
} RateMatrix;

/* A chain of no more states is solved by elimination alone. */
enum { FEW_STATES = 96 };

/* Keeps its buffers from one chain to the next. */
typedef struct Reduction Reduction;
Reduction *reduction_new(Context *cx);
/* The matrix for the caller to fill, with room for this much. */
RateMatrix *reduction_begin(Reduction *reduction, uint32_t state_count, size_t edge_count);
/* The levels, up to a common factor and valid until the next call. Each is within `tolerance` of
 * the truth, relative to itself. If the chain is `open`, its state 0 stands for the world outside,
 * and the promise may instead be about the flows into that state, relative to their total. A chain
 * for which neither can be proved is an error. */
const Scaled *reduction_solve(Reduction *reduction, bool open, double tolerance);
