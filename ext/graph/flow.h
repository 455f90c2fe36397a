/* The transfers that move someone's funds, and the first-order chain that they make. */
#pragma once

#include "graph/chain.h"
#include "graph/edges.h"

typedef struct {
    Source *source;
    Selection selection;
    Selection uncut;    /* the same without the dates and `inside` */
    const bool *inside; /* by address; NULL if the flow is not restricted to a set */
    bool keeps_exits;   /* transfers that leave that set count, and end there */
    bool by_amount;
    uint32_t address_count; /* the source's transfer_ids, or more if later ones matter */
    /* These are set by flow_build. */
    Edges edges; /* unlike the chain's, some of its weights may be zero */
    Chain chain; /* its states are address ids */
} Flow;

/* `parts` are the EDGE_ flags that the caller needs itself. */
bool flow_build(Flow *flow, unsigned parts);

static inline bool flow_is_cut(const Flow *flow) {
    return flow->inside || flow->selection.since != NO_NUMBER || flow->selection.until != NO_NUMBER;
}
