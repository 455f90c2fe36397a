#include "measure/degrees.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "measure/summary.h"
#include "measure/window_graph.h"

#include <math.h>

typedef struct {
    Context *scratch;
    Source *source;
    Flows pairs;
    bool by_transfers;
    Degrees *degrees;
    FlowSummer summers[MAX_THREADS];
} Work;

static void count_neighbours(WindowGraph *graph) {
    int64_t *paid = graph->counts[FLOW_OUT], *payers = graph->counts[FLOW_IN];
    memset(paid, 0, graph->node_count * sizeof *paid);
    memset(payers, 0, graph->node_count * sizeof *payers);
    for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
        paid[graph->from[edge]] += graph->from[edge] != graph->to[edge];
        payers[graph->to[edge]] += graph->from[edge] != graph->to[edge];
    }
}

/* Nearly all degrees are small, and only the others are sorted. Overwrites `values`. */
static void tabulate(Context *cx, uint64_t *values, size_t count, Degrees *degrees) {
    enum { SMALL = 64 };
    int64_t small[SMALL] = {0};
    size_t large = 0, distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i] < SMALL)
            distinct += !small[values[i]]++;
        else
            values[large++] = values[i];
    }
    if (!sort_keys(cx, values, large)) return;
    for (size_t i = 0; i < large; i++) distinct += !i || values[i] != values[i - 1];
    DegreeCount *items = NEW(cx, DegreeCount, distinct), *next = items;
    if (!items) return;
    for (int64_t degree = 0; degree < SMALL; degree++)
        if (small[degree]) *next++ = (DegreeCount){degree, small[degree]};
    for (size_t start = 0, end; start < large; start = end) {
        for (end = start + 1; end < large && values[end] == values[start];) end++;
        *next++ = (DegreeCount){(int64_t)values[start], (int64_t)(end - start)};
    }
    *degrees = (Degrees){distinct, items, (int64_t)count};
}

static void count_window(void *arg, size_t window, int worker) {
    Work *work = arg;
    if (!work->pairs.pages[window]) return;
    Context *cx = context_child(work->scratch);
    WindowGraph graph;
    if (cx && window_graph_build(cx, work->source, &work->pairs, window, &work->summers[worker],
                                 &graph)) {
        if (!work->by_transfers) count_neighbours(&graph);
        for (Direction side = FLOW_OUT; side <= FLOW_IN; side++)
            tabulate(work->source->cx, (uint64_t *)graph.counts[side], graph.node_count,
                     &work->degrees[2 * window + side]);
    }
    context_free(cx);
}

Degrees *degrees_count(Source *source, const Selection *selection, const Windows *windows,
                       bool by_transfers) {
    Work work = {context_child(source->cx), source, .by_transfers = by_transfers,
                 .degrees = NEW_ZEROED(source->cx, Degrees, 2 * windows->count)};
    for (int i = 0; i < MAX_THREADS; i++)
        work.summers[i] = (FlowSummer){work.scratch, .address_count = source->transfer_ids};
    bool done = !failed(source->cx) &&
                pairs_file(work.scratch, source, selection, windows, &work.pairs) &&
                parallel_for(source->cx, windows->count, count_window, &work);
    context_free(work.scratch);
    return done ? work.degrees : NULL;
}

DegreeSpread degrees_spread(const Degrees *degrees, bool with_zeros) {
    Summary all = {0};
    for (const DegreeCount *item = degrees->items; item < degrees->items + degrees->count; item++) {
        if (!item->degree && !with_zeros) continue;
        Summary copies = summary_of_copies((double)item->degree, 0, item->addresses);
        if (all.count)
            summary_append(&all, &copies);
        else
            all = copies;
    }
    if (all.total == 0) return (DegreeSpread){NAN, NAN, NAN};
    return (DegreeSpread){summary_gini(&all), (double)(all.total / all.count), all.most};
}
