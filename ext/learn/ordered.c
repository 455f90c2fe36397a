#include "learn/ordered.h"

#include "learn/sorted_graph.h"

enum { PIVOT_SEED = 42 };

bool ordered_build(Context *cx, Source *source, const Structure *structure, Ordered *ordered) {
    const Digraph *graph = &structure->graph;
    uint32_t count = graph->node_count;
    uint32_t *ids = NEW(cx, uint32_t, count), *node_of = NEW(cx, uint32_t, count);
    uint32_t *from = digraph_tails(cx, graph), *to = NEW(cx, uint32_t, graph->edge_count);
    if (failed(cx)) return false;
    for (uint32_t node = 0; node < count; node++) ids[node] = node;
    if (!source_sort_by_address(source, ids, count, structure->ids)) return false;
    for (uint32_t node = 0; node < count; node++) {
        node_of[ids[node]] = node;
        ids[node] = structure->ids[ids[node]];
    }
    for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
        from[edge] = node_of[from[edge]];
        to[edge] = node_of[graph->target[edge]];
    }
    *ordered = (Ordered){.ids = ids, .node_of = node_of};
    sorted_graph(cx, count, graph->edge_count, from, to, &ordered->graph);
    memory_free(from);
    memory_free(to);
    return keep_going(cx);
}

bool ordered_values(Context *cx, const Ordered *ordered, double *values) {
    uint32_t count = ordered->graph.node_count;
    double *copy = NEW(cx, double, count);
    if (!copy) return false;
    memcpy(copy, values, count * sizeof *copy);
    for (uint32_t node = 0; node < count; node++) values[ordered->node_of[node]] = copy[node];
    memory_free(copy);
    return keep_going(cx);
}

bool ordered_features(Context *cx, const Structure *structure, unsigned wanted, uint32_t pivots,
                      Ordered *ordered) {
    Features fresh;
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (ordered->features[feature]) wanted &= ~FEATURE_BIT(feature);
    if (!features_compute(cx, structure, wanted, pivots, PIVOT_SEED, &fresh)) return false;
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (fresh.of[feature] && ordered_values(cx, ordered, fresh.of[feature]))
            ordered->features[feature] = fresh.of[feature];
    return !failed(cx);
}

Points ordered_inputs(Context *cx, const Ordered *ordered, unsigned mask) {
    const double *columns[FEATURE_COUNT];
    uint32_t count = ordered->graph.node_count;
    int width = 0;
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (mask & FEATURE_BIT(feature)) columns[width++] = ordered->features[feature];
    if (width) return points_from_features(cx, columns, width, count);
    Points ones = points_new(cx, count, 1);
    for (uint32_t node = 0; ones.cells && node < count; node++) *point(ones, node) = 1;
    return ones;
}
