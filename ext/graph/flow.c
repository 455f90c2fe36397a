#include "graph/flow.h"

bool flow_build(Flow *flow, unsigned parts) {
    Context *cx = flow->source->cx;
    Edges *edges = &flow->edges;
    unsigned basis = flow->by_amount ? EDGE_SUMS : EDGE_COUNTS;
    return edges_build(cx, flow->source, &flow->selection, flow->address_count,
                       parts | EDGE_WEIGHTS(basis), edges) &&
           chain_make(cx, &edges->graph, edges->weights, &flow->chain);
}
