#include "graph/partners.h"

#include "graph/edge_index.h"
#include "graph/ranges.h"

typedef struct {
    const Digraph *graph;
    const uint32_t *tails;
    EdgeIndex index;
    Partners partners;
} Count;

static void add_sides(void *arg, Range range) {
    enum { STEP = 1024 };
    const Count *count = arg;
    const Digraph *graph = count->graph;
    const Partners partners = count->partners;
    for (size_t node = range.begin; node < range.end; node++)
        partners.all[node] = partners.paid[node] + partners.payers[node];
    uint32_t from[STEP] = {0}, to[STEP], back[STEP];
    for (size_t edge = graph->first[range.begin], end = graph->first[range.end]; edge < end;) {
        uint32_t size = 0;
        for (; edge < end && size < STEP; edge++) {
            PREFETCH_TARGET(partners.paid, graph, edge, end);
            uint32_t tail = from[size] = count->tails[edge], head = to[size] = graph->target[edge];
            size += (tail != head) & (partners.payers[tail] > 0) & (partners.paid[head] > 0);
        }
        edge_index_find_all(&count->index, to, from, size, back);
        for (uint32_t i = 0; i < size; i++) partners.all[from[i]] -= back[i] != NO_ID;
    }
}

bool partners_count(Context *cx, const Digraph *graph, bool with_all, Partners *partners) {
    uint32_t nodes = graph->node_count, edges = graph->edge_count;
    *partners = (Partners){NEW(cx, uint32_t, nodes), zeroed_in_ranges(cx, nodes, sizeof(uint32_t)),
                           with_all ? NEW(cx, uint32_t, nodes) : NULL};
    Context *scratch = context_child(cx);
    Count count = {graph, scratch ? digraph_tails(scratch, graph) : NULL, .partners = *partners};
    if (!count.tails || failed(cx)) return false;
    for (uint32_t node = 0; node < nodes; node++) partners->paid[node] = out_degree(graph, node);
    for (uint32_t edge = 0; edge < edges && still_going(cx, edge); edge++) {
        PREFETCH_TARGET(partners->payers, graph, edge, edges);
        uint32_t to = graph->target[edge];
        if (to == count.tails[edge])
            partners->paid[to]--;
        else
            partners->payers[to]++;
    }
    if (with_all && edge_index_build(scratch, graph, &count.index))
        parallel_rows(cx, graph, add_sides, &count);
    context_free(scratch);
    return !failed(cx);
}

int64_t *node_totals(Context *cx, const Digraph *graph, const int64_t *counts, bool incoming) {
    int64_t *totals = zeroed_in_ranges(cx, graph->node_count, sizeof *totals);
    uint32_t *tails = incoming ? NULL : digraph_tails(cx, graph), edges = graph->edge_count;
    if (failed(cx)) return NULL;
    const Digraph ends = {.target = incoming ? graph->target : tails};
    for (uint32_t edge = 0; edge < edges && still_going(cx, edge); edge++) {
        PREFETCH_TARGET(totals, &ends, edge, edges);
        totals[ends.target[edge]] += counts[edge];
    }
    memory_free(tails);
    return failed(cx) ? NULL : totals;
}
