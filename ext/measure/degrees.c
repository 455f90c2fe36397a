#include "measure/degrees.h"

#include "base/sort.h"
#include "graph/partners.h"
#include "graph/window_graphs.h"
#include "measure/summary.h"

#include <math.h>

typedef struct {
    Context *cx;
    Degrees *degrees;
} Work;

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

static void count_transfers(void *arg, Context *cx, size_t window, const Structure *structure) {
    const Work *work = arg;
    for (Direction side = FLOW_OUT; side <= FLOW_IN; side++) {
        int64_t *totals = node_totals(cx, &structure->graph, structure->counts, side == FLOW_IN);
        if (!totals) return;
        tabulate(work->cx, (uint64_t *)totals, structure->graph.node_count,
                 &work->degrees[2 * window + side]);
    }
}

static void count_partners(void *arg, Context *cx, size_t window, const Structure *structure) {
    const Work *work = arg;
    uint32_t count = structure->graph.node_count;
    uint64_t *values = NEW(cx, uint64_t, count);
    Partners partners;
    if (!values || !partners_count(cx, &structure->graph, false, &partners)) return;
    for (Direction side = FLOW_OUT; side <= FLOW_IN; side++) {
        const uint32_t *degrees = side == FLOW_OUT ? partners.paid : partners.payers;
        for (uint32_t node = 0; node < count; node++) values[node] = degrees[node];
        tabulate(work->cx, values, count, &work->degrees[2 * window + side]);
    }
}

Degrees *degrees_count(Source *source, const Selection *selection, const Windows *windows,
                       bool by_transfers) {
    Work work = {source->cx, NEW_ZEROED(source->cx, Degrees, 2 * windows->count)};
    bool done = work.degrees &&
                visit_window_graphs(source, selection, windows, by_transfers ? EDGE_COUNTS : 0,
                                    by_transfers ? count_transfers : count_partners, &work);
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
