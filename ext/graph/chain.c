#include "graph/chain.h"

bool chain_make(Context *cx, const Digraph *graph, double *weights, Chain *chain) {
    *chain = (Chain){*graph, weights};
    uint32_t count = 0;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++) count += weights[edge] > 0;
    if (count == graph->edge_count) return true;

    bool *keep = NEW(cx, bool, graph->edge_count);
    chain->weights = NEW(cx, double, count);
    if (!keep || !chain->weights) return false;
    for (uint32_t edge = 0, kept = 0; edge < graph->edge_count; edge++) {
        keep[edge] = weights[edge] > 0;
        if (keep[edge]) chain->weights[kept++] = weights[edge];
    }
    bool ok = digraph_filter(cx, graph, keep, &chain->graph);
    memory_free(keep);
    return ok;
}

bool *chain_groups(Context *cx, const Chain *chain, double least, Components *groups) {
    const Digraph *graph = &chain->graph;
    bool *heavy = NEW(cx, bool, graph->edge_count),
         *leaks = NEW_ZEROED(cx, bool, graph->node_count);
    if (!heavy || !leaks) return NULL;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        heavy[edge] = chain->weights[edge] > least;
    Digraph steps;
    if (!digraph_filter(cx, graph, heavy, &steps) ||
        !strong_components(cx, &steps, NULL, 0, groups))
        return NULL;
    for (uint32_t state = 0; state < graph->node_count; state++)
        for (uint32_t edge = steps.first[state]; edge < steps.first[state + 1]; edge++)
            leaks[groups->of[state]] |= groups->of[steps.target[edge]] != groups->of[state];
    return leaks;
}
