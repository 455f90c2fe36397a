/* Where a chain spends its time in the long run: the limit of the mean of its first T steps, which
 * exists for every chain, periodic or reducible. */
#pragma once

#include "graph/chain.h"
#include "graph/components.h"

typedef struct {
    /* Of the states that the start reaches. The absorbing ones are not listed: they all share the
     * number `classes.count`. Transient ones that were solved together share the next. */
    Components classes;
    uint32_t *period; /* by class; 0 if it is transient */
    double *mass;     /* by state: expected visits if it is transient, else its probability */
} LongRun;

/* Pushes the start's mass through the classes in topological order. The probabilities are within
 * 1e-9 of the truth in L1, or the call fails. */
bool long_run(Context *cx, const Chain *chain, const Start *start, LongRun *run);
