#include "graph/digraph.h"

#include "base/cpu.h"
#include "graph/ranges.h"

#include <string.h>

/* A counting sort of items by their group, which stays stable. `labels` NULL lists the items' own
 * numbers. Sets each item's place, if given `places`. */
static bool sort_into_rows(Context *cx, uint32_t row_count, uint32_t count, const uint32_t *group,
                           const uint32_t *labels, uint32_t *places, Digraph *graph) {
    uint32_t *first = zeroed_in_ranges(cx, (size_t)row_count + 2, sizeof *first);
    uint32_t *target = NEW(cx, uint32_t, count);
    if (failed(cx)) return false;
    for (uint32_t i = 0; i < count && still_going(cx, i); i++) {
        __builtin_prefetch(&first[group[MIN(i + PREFETCH_ROWS, count - 1)] + 2], 1);
        first[group[i] + 2]++;
    }
    if (failed(cx)) return false;
    for (uint32_t row = 0; row < row_count; row++) first[row + 2] += first[row + 1];
    for (uint32_t i = 0; i < count && still_going(cx, i); i++) {
        __builtin_prefetch(&first[group[MIN(i + 2 * PREFETCH_ROWS, count - 1)] + 1], 1);
        __builtin_prefetch(&target[first[group[MIN(i + PREFETCH_ROWS, count - 1)] + 1]], 1);
        uint32_t place = first[group[i] + 1]++;
        target[place] = labels ? labels[i] : i;
        if (places) places[i] = place;
    }
    *graph = (Digraph){row_count, count, first, target};
    return keep_going(cx);
}

uint32_t *digraph_build(Context *cx, uint32_t node_count, uint32_t edge_count, const uint32_t *from,
                        const uint32_t *to, Digraph *graph) {
    uint32_t *places = NEW(cx, uint32_t, edge_count);
    return places && sort_into_rows(cx, node_count, edge_count, from, to, places, graph) ? places
                                                                                         : NULL;
}

bool digraph_group(Context *cx, uint32_t group_count, uint32_t item_count, const uint32_t *group,
                   Digraph *members) {
    return sort_into_rows(cx, group_count, item_count, group, NULL, NULL, members);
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
    for (uint32_t node = 0; node < graph->node_count && still_going(cx, node); node++) {
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            target[count] = graph->target[edge];
            count += keep[edge];
        }
        first[node + 1] = count;
    }
    *kept = (Digraph){graph->node_count, count, first, target};
    return !failed(cx);
}

typedef struct {
    const uint32_t *first;
    uint32_t *tails;
} Tails;

/* Marks where each row begins and carries the marks on, as a loop for each row would often be
 * mispredicted. */
static void write_tails(void *arg, Range range) {
    const Tails job = *(const Tails *)arg;
    uint32_t begin = job.first[range.begin], end = job.first[range.end];
    memset(job.tails + begin, 0, (end - begin) * sizeof *job.tails);
    for (uint32_t node = range.begin; job.first[node] < end; node++)
        job.tails[job.first[node]] = node;
    for (uint32_t edge = begin, tail = 0; edge < end; edge++)
        job.tails[edge] = tail = MAX(tail, job.tails[edge]);
}

uint32_t *digraph_tails(Context *cx, const Digraph *graph) {
    Tails job = {graph->first, NEW(cx, uint32_t, graph->edge_count)};
    return job.tails && parallel_rows(cx, graph, write_tails, &job) ? job.tails : NULL;
}

uint32_t *digraph_linked_nodes(Context *cx, const Digraph *graph, uint32_t *count) {
    bool *reached = NEW_ZEROED(cx, bool, graph->node_count);
    uint32_t *nodes = NEW(cx, uint32_t, graph->node_count);
    if (!reached || !nodes) return NULL;
    for (uint32_t edge = 0, all = graph->edge_count; edge < all && still_going(cx, edge); edge++) {
        PREFETCH_TARGET(reached, graph, edge, all);
        reached[graph->target[edge]] = true;
    }
    uint32_t found = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        nodes[found] = node;
        found += reached[node] | (out_degree(graph, node) > 0);
    }
    memory_free(reached);
    *count = found;
    return keep_going(cx) ? nodes : NULL;
}
