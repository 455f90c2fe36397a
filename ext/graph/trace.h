/* Replays the transfers in order, to follow the tokens that pass through a set of addresses. */
#pragma once

#include "graph/chain.h"
#include "source/source.h"

typedef enum {
    POLICY_HAIRCUT, /* a payment is traced in the same proportion as the sender's balance */
    POLICY_FIFO,    /* tokens leave in the order in which they came */
} TracePolicy;

typedef struct {
    double *held;        /* by address: traced units */
    uint32_t overspends; /* payments beyond the known receipts of a sender that is no seed */
} Trace;

/* All that a seed holds at the selection's `since`, or holds or sends after it, is traced. Earlier
 * transfers only set the balances. An address that `creates` marks spends nothing of its own: it
 * keeps what it is sent, and its payments are new tokens. */
bool trace_funds(Source *source, const Selection *selection, const uint8_t *creates,
                 const Start *seeds, TracePolicy policy, Trace *trace);
