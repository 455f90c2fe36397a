#include "graph/flow.h"

bool flow_build(Flow *flow, unsigned parts) {
    Context *cx = flow->source->cx;
    parts |= flow->by_amount ? EDGE_SUMS : EDGE_COUNTS;
    if (!edges_build(cx, flow->source, &flow->selection, parts, &flow->edges)) return false;
    double *weights = edge_weights(cx, &flow->edges, flow->by_amount ? flow->edges.sums : NULL);
    return weights && chain_make(cx, &flow->edges.graph, weights, &flow->chain);
}
