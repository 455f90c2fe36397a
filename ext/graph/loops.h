/* Cycles in which each step is likelier than not. Mass goes round them many times, so each would
 * cost an iteration several steps, and a large ledger has thousands. */
#pragma once

#include "graph/digraph.h"

typedef struct {
    Digraph states;  /* from each loop to its states, in order */
    double *chances; /* of the step from each of those to the next */
} Loops;

/* `senders` leads from each state to those that step to it, and `chances` is by its edges. */
bool loops_find(Context *cx, const Digraph *senders, const double *chances, Loops *loops);
/* Turns what enters at each of their states into the visits to it, counting those steps alone. */
void loops_go_round(const Loops *loops, double *mass);
