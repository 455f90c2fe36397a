/* The quick way through most of a ledger's chain. Every state that can reach an absorbing one is
 * transient, so those are solved together, without finding their classes. */
#pragma once

#include "graph/chain.h"

typedef enum {
    STATE_UNREACHED,
    STATE_ABSORBS,
    STATE_DRAINS, /* it can reach a state that absorbs */
    STATE_HOLDS,  /* it cannot, and nor can any that it reaches */
} Drainage;

/* Passes the start's `mass` through the states that drain. It becomes their visits, and what
 * arrives at the others, within `tolerance` in L1. Returns each state's Drainage. NULL without an
 * error, and with the mass as it was, if the chain is too slow for this. */
uint8_t *drain(Context *cx, const Chain *chain, const Start *start, double tolerance, double *mass);
