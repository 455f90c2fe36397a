/* Reduces a large irreducible chain to a few hubs by iteration, with a proof of the accuracy. */
#pragma once

#include "graph/chain.h"

enum { MAX_HUBS = 64 };

typedef struct {
    uint32_t hub_count, hubs[MAX_HUBS];
    const bool *is_hub;
    /* From leaving a hub until reaching any: the expected visits to each state, which at a hub is
     * the chance of ending there. The hubs form an irreducible chain. */
    double *visits[MAX_HUBS];
} Excursions;

/* The chain's weights are probabilities; `open` and `tolerance` are as for reduction_solve. False
 * without an error if solves of `patience` steps prove nothing. */
bool find_excursions(Context *cx, const Chain *chain, bool open, double tolerance, int patience,
                     Excursions *found);
