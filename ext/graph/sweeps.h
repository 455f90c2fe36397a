/* Solves x = supply + x P by Gauss-Seidel sweeps, sped up by BiCGSTAB, on all threads. No row of P
 * sums to more than 1. */
#pragma once

#include "graph/digraph.h"

typedef struct {
    Digraph senders; /* by state, those that step to it; best with rows of one length together */
    double *chances; /* by edge */
    double *supply;  /* not negative */
} Inflows;

/* The L1 norm of the residual must come down to `tolerance` times the greater of `least_total` and
 * the sum of x, or to `tolerance` itself if `least_total` is 0. */
typedef struct {
    double tolerance, least_total;
    int plain_sweeps; /* how many to go on with when BiCGSTAB stops helping */
} SweepGoal;

/* Spoils the senders. NULL without an error if the goal is not reached. */
double *sweeps_solve(Context *cx, const Inflows *inflows, SweepGoal goal);
