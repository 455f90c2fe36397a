#include "graph/digraph.h"

uint32_t *digraph_build(Context *cx, uint32_t node_count, uint32_t edge_count, const uint32_t *from,
                        const uint32_t *to, Digraph *graph) {
    uint32_t *first = NEW_ZEROED(cx, uint32_t, (size_t)node_count + 1);
    uint32_t *target = NEW(cx, uint32_t, edge_count);
    uint32_t *place = NEW(cx, uint32_t, edge_count);
    if (!first || !target || !place) return NULL;
    for (uint32_t i = 0; i < edge_count; i++) {
        __builtin_prefetch(&first[from[MIN(i + 32, edge_count - 1)] + 1], 1);
        place[i] = first[from[i] + 1]++;
    }
    for (uint32_t node = 0; node < node_count; node++) first[node + 1] += first[node];
    for (uint32_t i = 0; i < edge_count; i++) {
        place[i] += first[from[i]];
        target[place[i]] = to[i];
    }
    *graph = (Digraph){node_count, edge_count, first, target};
    return keep_going(cx) ? place : NULL;
}

bool digraph_group(Context *cx, uint32_t group_count, uint32_t item_count, const uint32_t *group,
                   Digraph *members) {
    uint32_t *items = NEW(cx, uint32_t, item_count);
    if (!items) return false;
    for (uint32_t i = 0; i < item_count; i++) items[i] = i;
    memory_free(digraph_build(cx, group_count, item_count, group, items, members));
    memory_free(items);
    return !failed(cx);
}

uint32_t *digraph_reverse(Context *cx, const Digraph *graph, Digraph *reversed) {
    uint32_t *tails = digraph_tails(cx, graph);
    if (!tails) return NULL;
    uint32_t *place =
        digraph_build(cx, graph->node_count, graph->edge_count, graph->target, tails, reversed);
    memory_free(tails);
    return place;
}

bool digraph_filter(Context *cx, const Digraph *graph, const bool *keep, Digraph *kept) {
    uint32_t *first = NEW(cx, uint32_t, (size_t)graph->node_count + 1);
    uint32_t *target = NEW(cx, uint32_t, (size_t)graph->edge_count + 1);
    if (!first || !target) return false;
    uint32_t count = first[0] = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            target[count] = graph->target[edge];
            count += keep[edge];
        }
        first[node + 1] = count;
    }
    *kept = (Digraph){graph->node_count, count, first, target};
    return true;
}

uint32_t *digraph_tails(Context *cx, const Digraph *graph) {
    uint32_t *tails = NEW(cx, uint32_t, graph->edge_count);
    if (!tails) return NULL;
    for (uint32_t node = 0; node < graph->node_count; node++)
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++)
            tails[edge] = node;
    return tails;
}

uint32_t *digraph_linked_nodes(Context *cx, const Digraph *graph, uint32_t *count) {
    bool *reached = NEW_ZEROED(cx, bool, graph->node_count);
    uint32_t *nodes = NEW(cx, uint32_t, graph->node_count);
    if (!reached || !nodes) return NULL;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++) reached[graph->target[edge]] = true;
    uint32_t found = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        nodes[found] = node;
        found += reached[node] | (out_degree(graph, node) > 0);
    }
    memory_free(reached);
    *count = found;
    return nodes;
}
