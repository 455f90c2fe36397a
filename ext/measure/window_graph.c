#include "measure/window_graph.h"

#include "graph/pair_table.h"

static void file_pairs(void *pairs, const Transfers *batch) {
    uint16_t rows[MAX_BATCH];
    uint64_t counts[MAX_BATCH * NARROW_LIMBS];
    for (size_t i = 0; i < batch->size; i++) {
        rows[i] = (uint16_t)i;
        narrow_store(counts + i * NARROW_LIMBS, batch->count ? batch->count[i] : 1);
    }
    Transfers counted = *batch;
    counted.value = counts;
    flows_add(pairs, &counted, rows, batch->size);
}

bool pairs_file(Context *cx, Source *source, const Selection *selection, const Windows *windows,
                Flows *pairs) {
    return flows_begin(cx, windows, NARROW_LIMBS, pairs) &&
           source_scan(source, selection, period_columns(windows->period) | WITH_COUNT, file_pairs,
                       pairs);
}

/* Without a branch, since whether an address is new to the window cannot be predicted. */
static inline uint32_t node_of(uint32_t *places, uint32_t *ids, uint32_t *count, uint32_t id) {
    uint32_t place = places[id], is_new = place == 0;
    ids[*count] = id;
    *count += is_new;
    places[id] = place |= *count & -is_new;
    return place - 1;
}

static void add_page(const FlowPage *page, size_t stride, bool counted, uint32_t *places,
                     PairTable *table, WindowGraph *graph) {
    uint32_t from[MAX_BATCH], to[MAX_BATCH], edges[MAX_BATCH], nodes = graph->node_count;
    int64_t *sent = graph->counts[FLOW_OUT], *received = graph->counts[FLOW_IN], transfers = 0;
    size_t size = page->count;
    for (size_t i = 0; i < size; i++) {
        uint64_t ends = page->records[i * stride];
        from[i] = node_of(places, graph->ids, &nodes, (uint32_t)ends);
        to[i] = node_of(places, graph->ids, &nodes, ends >> 32);
    }
    for (uint32_t node = graph->node_count; node < nodes; node++) sent[node] = received[node] = 0;
    for (size_t i = 0; i < size; i++) {
        int64_t count = counted ? (int64_t)page->records[i * stride + 1] : 1;
        sent[from[i]] += count;
        received[to[i]] += count;
        transfers += count;
    }
    graph->node_count = nodes;
    graph->transfers += transfers;
    pair_table_add(table, from, to, size, edges);
}

bool window_graph_build(Context *cx, const Source *source, const Flows *pairs, size_t window,
                        FlowSummer *summer, WindowGraph *graph) {
    size_t rows = flows_rows(pairs, window), most = MIN(2 * rows, summer->address_count) + 1;
    if (!summer->places) summer->places = NEW_ZEROED(summer->cx, uint32_t, summer->address_count);
    *graph = (WindowGraph){.ids = NEW(cx, uint32_t, most),
                           .counts = {NEW(cx, int64_t, most), NEW(cx, int64_t, most)}};
    PairTable table;
    if (!summer->places || failed(cx) || !pair_table_init(&table, cx, (uint32_t)most, rows))
        return false;
    for (const FlowPage *page = pairs->pages[window]; page && keep_going(cx); page = page->next)
        add_page(page, 1 + pairs->limbs, source->has_counts, summer->places, &table, graph);
    for (uint32_t node = 0; node < graph->node_count; node++) summer->places[graph->ids[node]] = 0;
    graph->edge_count = table.count;
    graph->from = table.from;
    graph->to = table.to;
    return !failed(cx);
}
