#include "graph/structure.h"

#include "base/sort.h"
#include "graph/components.h"
#include "graph/partners.h"
#include "graph/ranges.h"

unsigned structure_parts(const StructureOptions *options) {
    unsigned parts = options->parts;
    if (options->keep_last && parts & EDGE_SUMS) parts = (parts & ~EDGE_SUMS) | EDGE_LASTS;
    if (options->keep_last && parts & EDGE_WEIGHTS(EDGE_SUMS))
        parts = (parts & EDGE_TALLIES) | EDGE_WEIGHTS(EDGE_LASTS);
    if (options->top_n && options->top_n != LARGEST_COMPONENT) parts |= EDGE_COUNTS;
    return parts;
}

unsigned structure_columns(const StructureOptions *options) {
    return edge_columns(structure_parts(options));
}

static void move_edge(Structure *structure, size_t to, size_t from) {
    int limbs = structure->limbs;
    uint64_t *values = structure->values, *lasts = structure->lasts;
    if (structure->counts) structure->counts[to] = structure->counts[from];
    if (structure->weights) structure->weights[to] = structure->weights[from];
    if (values) sum_copy(values + to * limbs, values + from * limbs, limbs);
    if (lasts) sum_copy(lasts + to * limbs, lasts + from * limbs, limbs);
}

/* Keeps the marked nodes and the edges among them, in place and in order. */
static bool keep_nodes(Context *cx, Structure *structure, const bool *keep) {
    Digraph *graph = &structure->graph;
    uint32_t *number = NEW(cx, uint32_t, graph->node_count), nodes = 0, edges = 0;
    if (!number) return false;
    for (uint32_t node = 0; node < graph->node_count; nodes += keep[node++]) number[node] = nodes;
    for (uint32_t node = 0; node < graph->node_count && still_going(cx, node); node++) {
        if (!keep[node]) continue;
        uint32_t edge = graph->first[node], end = graph->first[node + 1];
        graph->first[number[node]] = edges;
        structure->ids[number[node]] = structure->ids[node];
        for (; edge < end; edge++) {
            if (!keep[graph->target[edge]]) continue;
            move_edge(structure, edges, edge);
            graph->target[edges++] = number[graph->target[edge]];
        }
    }
    graph->first[nodes] = edges;
    graph->node_count = nodes;
    graph->edge_count = edges;
    memory_free(number);
    return keep_going(cx);
}

/* The activity of the `top_n`th most active node. Most nodes are nearly idle, so only those that
 * a histogram cannot tell apart are sorted. */
static uint64_t activity_at_cut(Context *cx, const uint64_t *activity, uint32_t count,
                                uint32_t top_n) {
    enum { BUSY = 1024 };
    uint32_t histogram[BUSY + 1] = {0}, busy = 0;
    for (uint32_t node = 0; node < count; node++) histogram[MIN(activity[node], BUSY)]++;
    uint32_t level = BUSY;
    for (uint32_t seen = histogram[BUSY]; seen < top_n;) seen += histogram[--level];
    if (level < BUSY) return level;
    uint64_t *keys = NEW(cx, uint64_t, histogram[BUSY]);
    for (uint32_t node = 0; keys && node < count; node++)
        if (activity[node] >= BUSY) keys[busy++] = activity[node];
    return keys && sort_keys(cx, keys, busy) ? keys[busy - top_n] : 0;
}

static bool keep_most_active(Context *cx, Source *source, Structure *structure, uint32_t top_n) {
    const Digraph *graph = &structure->graph;
    uint32_t count = graph->node_count, above = 0, tie_count = 0;
    if (top_n >= count) return true;
    uint64_t *activity = (uint64_t *)node_totals(cx, graph, structure->counts, false);
    const int64_t *received = node_totals(cx, graph, structure->counts, true);
    uint32_t *tied = NEW(cx, uint32_t, count);
    bool *keep = NEW(cx, bool, count);
    if (failed(cx)) return false;
    for (uint32_t node = 0; node < count; node++) activity[node] += received[node];
    uint64_t cut = activity_at_cut(cx, activity, count, top_n);
    for (uint32_t node = 0; node < count; node++) {
        above += keep[node] = activity[node] > cut;
        if (activity[node] == cut) tied[tie_count++] = node;
    }
    if (failed(cx) || (above + tie_count > top_n &&
                       !source_sort_by_address(source, tied, tie_count, structure->ids)))
        return false;
    for (uint32_t i = 0; i < top_n - above; i++) keep[tied[i]] = true;
    return keep_nodes(cx, structure, keep);
}

/* Of several as large, the one with the lowest address. */
static bool keep_largest_component(Context *cx, Source *source, Structure *structure) {
    uint32_t count = structure->graph.node_count, largest = 0, member_count = 0;
    uint32_t *root = weak_components(cx, &structure->graph);
    uint32_t *size = NEW_ZEROED(cx, uint32_t, count), *members = NEW(cx, uint32_t, count);
    bool *keep = NEW(cx, bool, count);
    if (failed(cx)) return false;
    for (uint32_t node = 0; node < count; node++) size[root[node]]++;
    for (uint32_t node = 0; node < count; node++) largest = MAX(largest, size[node]);
    if (largest == count) return true;
    for (uint32_t node = 0; node < count; node++)
        if (size[root[node]] == largest) members[member_count++] = node;
    if (member_count > largest &&
        !source_sort_by_address(source, members, member_count, structure->ids))
        return false;
    for (uint32_t node = 0; node < count; node++) keep[node] = root[node] == root[members[0]];
    return keep_nodes(cx, structure, keep);
}

bool structure_of_edges(Context *cx, Source *source, const Edges *edges, uint32_t *ids,
                        const StructureOptions *options, Structure *structure) {
    *structure = (Structure){edges->graph,  ids,
                             edges->limbs,  source->decimals,
                             edges->counts, options->keep_last ? edges->lasts : edges->sums,
                             edges->lasts,  edges->weights};
    if (!options->top_n) return true;
    Context *scratch = context_child(cx);
    if (!scratch) return false;
    bool ok = keep_most_active(scratch, source, structure, options->top_n) &&
              keep_largest_component(scratch, source, structure);
    context_free(scratch);
    return ok;
}

/* Renumbers the nodes that have an edge, in place, and returns their old numbers. */
static uint32_t *drop_unlinked_nodes(Context *cx, Digraph *graph) {
    uint32_t count, *linked = digraph_linked_nodes(cx, graph, &count);
    uint32_t *number = NEW(cx, uint32_t, graph->node_count);
    if (!linked || !number) return NULL;
    for (uint32_t node = 0; node < count; node++) {
        number[linked[node]] = node;
        graph->first[node] = graph->first[linked[node]];
    }
    graph->first[count] = graph->edge_count;
    graph->node_count = count;
    bool in_place = !count || linked[count - 1] == count - 1;
    bool done = in_place || look_up_all(cx, graph->target, graph->edge_count, number);
    memory_free(number);
    return done ? linked : NULL;
}

bool structure_build(Context *cx, Source *source, const Selection *selection,
                     const StructureOptions *options, Structure *structure) {
    Edges edges;
    if (!edges_build(cx, source, selection, source->transfer_ids, structure_parts(options), &edges))
        return false;
    uint32_t *ids = drop_unlinked_nodes(cx, &edges.graph);
    return ids && structure_of_edges(cx, source, &edges, ids, options, structure);
}

uint32_t structure_node(const Structure *structure, uint32_t id) {
    uint32_t low = 0, high = structure->graph.node_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (structure->ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < structure->graph.node_count && structure->ids[low] == id ? low : NO_ID;
}

double *structure_amounts(Context *cx, const Structure *structure, const uint64_t *values) {
    double *amounts = NEW(cx, double, structure->graph.edge_count);
    double unit = power_of_ten(structure->decimals);
    for (size_t edge = 0; amounts && edge < structure->graph.edge_count && still_going(cx, edge);
         edge++)
        amounts[edge] = sum_to_double(values + edge * structure->limbs, structure->limbs) / unit;
    return failed(cx) ? NULL : amounts;
}
