#include "graph/flow.h"

bool flow_build(Flow *flow, unsigned parts) {
    Context *cx = flow->source->cx;
    Edges *edges = &flow->edges;
    unsigned basis = flow->by_amount ? EDGE_SUMS : EDGE_COUNTS;
    if (!edges_build(cx, flow->source, &flow->selection, parts | basis, edges)) return false;
    double *weights = edge_weights(cx, edges, flow->by_amount ? edges->sums : NULL);
    if (!(parts & basis)) {
        memory_free(flow->by_amount ? (void *)edges->sums : (void *)edges->counts);
        edges->sums = NULL;
        if (!flow->by_amount) edges->counts = NULL;
    }
    flow->weights = weights;
    return weights && chain_make(cx, &edges->graph, weights, &flow->chain);
}
