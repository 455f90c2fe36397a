/* The second-order chain: where an address pays next, given who paid it. */
#pragma once

#include "graph/flow.h"

/* Which receipt and payment of an address make a triple. */
typedef enum {
    TRIPLES_LAST_IN,  /* each payment, with the latest receipt before it */
    TRIPLES_NEXT_OUT, /* each receipt, with the first payment after it */
    TRIPLES_ADJACENT, /* a receipt directly followed by a payment */
    TRIPLES_PRODUCT,  /* every receipt with every payment, whatever their times */
} TripleRule;

/* Sums the triples, as edges from the flow's edge of the receipt to that of the payment, with
 * weights and these further `parts`. `max_gap` is in seconds, or NO_NUMBER. The product rule gives
 * every pair the row of its second address, as having no triple does, so it lists none. */
bool triples_count(const Flow *flow, TripleRule rule, int64_t max_gap, unsigned parts,
                   Edges *triples);

typedef struct {
    /* The first states are the addresses: they serve the seeds, and the pairs that have no triple.
     * The others are the pairs that have one. */
    Chain chain;
    uint32_t *address_of;    /* by state */
    uint32_t *state_of_edge; /* by edge of the flow */
} PairChain;

bool pair_chain_make(const Flow *flow, const Edges *triples, PairChain *chain);

typedef struct {
    double statistic;
    int64_t degrees_of_freedom, triples;
} OrderTest;

/* Sums the G statistics of the previous-by-next tables of the addresses that `counted` marks. The
 * triples must have counts. */
bool order_test(const Flow *flow, const Edges *triples, const bool *counted, OrderTest *test);
