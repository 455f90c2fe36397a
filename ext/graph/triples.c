#include "graph/triples.h"

#include "base/cpu.h"
#include "graph/edge_index.h"
#include "graph/partners.h"
#include "graph/ranges.h"
#include "graph/timeline.h"

#include <math.h>
#include <string.h>

/* A receipt that waits for a payment is a record: these words, then its value if that is the
 * triple's. The first word has its edge, or NO_ID, and above that the one before it that waits. */
enum { RECEIPT_EDGE, RECEIPT_TIME, RECEIPT_VALUE };
#define NO_RECEIPT UINT64_MAX

typedef struct {
    Context *cx;
    TripleRule rule;
    int64_t max_gap; /* NO_NUMBER if times play no part */
    int limbs;       /* 0 if values play none */
    size_t stride;
    EdgeIndex index;
    EdgeSummer *summer;
    /* First each address's latest; then earlier ones, which only TRIPLES_NEXT_OUT keeps. */
    uint64_t *receipts;
    size_t receipt_count, capacity;
    uint32_t unused; /* a list of records to use again */
    /* Triples are added in batches. */
    uint32_t in[MAX_BATCH], out[MAX_BATCH];
    uint64_t values[MAX_BATCH * WIDE_LIMBS];
    size_t pending;
} Counter;

static void flush_triples(Counter *counter) {
    edges_add(counter->summer,
              &(Transfers){counter->pending, counter->in, counter->out, .value = counter->values});
    counter->pending = 0;
}

static inline uint64_t *receipt_at(const Counter *counter, uint32_t number) {
    return counter->receipts + number * counter->stride;
}

/* Pairs the receipt, if it is one, with the payment in this row. A triple weighs as much as the
 * transfer that the rule counts once. */
static inline void add_triple(Counter *counter, const uint64_t *receipt, const Transfers *batch,
                              size_t row, uint32_t edge) {
    size_t at = counter->pending, limbs = counter->limbs;
    bool counts = receipt[RECEIPT_EDGE] != NO_RECEIPT;
    if (counter->max_gap != NO_NUMBER)
        counts &= batch->time[row] - (int64_t)receipt[RECEIPT_TIME] <= counter->max_gap;
    counter->in[at] = (uint32_t)receipt[RECEIPT_EDGE];
    counter->out[at] = edge;
    if (limbs)
        sum_copy(counter->values + at * limbs,
                 counter->rule == TRIPLES_NEXT_OUT ? receipt + RECEIPT_VALUE
                                                   : batch->value + row * limbs,
                 counter->limbs);
    if ((counter->pending = at + counts) == MAX_BATCH) flush_triples(counter);
}

static inline void pay(Counter *counter, const Transfers *batch, size_t row, uint32_t edge) {
    uint64_t *latest = receipt_at(counter, batch->from[row]);
    add_triple(counter, latest, batch, row, edge);
    if (counter->rule == TRIPLES_LAST_IN) return;
    for (uint32_t number = latest[RECEIPT_EDGE] >> 32; number != NO_ID;) {
        uint64_t *receipt = receipt_at(counter, number);
        uint32_t earlier = receipt[RECEIPT_EDGE] >> 32;
        add_triple(counter, receipt, batch, row, edge);
        receipt[RECEIPT_EDGE] = counter->unused;
        counter->unused = number;
        number = earlier;
    }
    latest[RECEIPT_EDGE] = NO_RECEIPT;
}

static inline void receive(Counter *counter, const Transfers *batch, size_t row, uint32_t edge) {
    uint64_t *latest = receipt_at(counter, batch->to[row]);
    uint32_t earlier = NO_ID;
    if (counter->rule == TRIPLES_NEXT_OUT) {
        if (!out_degree(counter->index.graph, batch->to[row])) return;
        if (latest[RECEIPT_EDGE] != NO_RECEIPT) {
            earlier = counter->unused == NO_ID ? counter->receipt_count++ : counter->unused;
            if (earlier == counter->unused)
                counter->unused = (uint32_t)*receipt_at(counter, earlier);
            memcpy(receipt_at(counter, earlier), latest, counter->stride * sizeof *latest);
        }
        if (counter->limbs)
            sum_copy(latest + RECEIPT_VALUE, batch->value + row * counter->limbs, counter->limbs);
    }
    latest[RECEIPT_EDGE] = (uint64_t)earlier << 32 | edge;
    if (counter->max_gap != NO_NUMBER) latest[RECEIPT_TIME] = batch->time[row];
}

static void count_batch(void *arg, const Transfers *batch) {
    Counter *counter = arg;
    uint32_t edges[MAX_BATCH];
    if (!RESERVE(counter->cx, counter->receipts, counter->capacity,
                 (counter->receipt_count + MAX_BATCH) * counter->stride))
        return;
    edge_index_find_all(&counter->index, batch->from, batch->to, batch->size, edges);
    for (size_t row = 0; row < batch->size; row++) {
        size_t ahead = MIN(row + PREFETCH_ROWS, batch->size - 1);
        __builtin_prefetch(receipt_at(counter, batch->from[ahead]));
        __builtin_prefetch(receipt_at(counter, batch->to[ahead]), 1);
        pay(counter, batch, row, edges[row]);
        receive(counter, batch, row, edges[row]);
    }
}

static bool scan_triples(const Flow *flow, TripleRule rule, int64_t max_gap, EdgeSummer *summer) {
    Source *source = flow->source;
    bool timed = max_gap != NO_NUMBER;
    if (!timeline_require(source, "the second-order chain") ||
        (timed && !source_require(source, WITH_TIME, "max_gap")))
        return false;
    Context *cx = context_child(source->cx);
    Counter *counter = cx ? NEW(cx, Counter, 1) : NULL;
    if (!counter) return false;
    counter->cx = cx;
    counter->rule = rule;
    counter->max_gap = max_gap;
    counter->limbs = flow->by_amount ? source->limbs : 0;
    counter->stride =
        rule == TRIPLES_NEXT_OUT && flow->by_amount ? RECEIPT_VALUE + source->limbs : 1 + timed;
    counter->summer = summer;
    counter->receipt_count = flow->address_count;
    counter->capacity = (counter->receipt_count + MAX_BATCH) * counter->stride;
    counter->unused = NO_ID;
    counter->pending = 0;
    if (!(counter->receipts = zeroed_in_ranges(cx, counter->capacity, sizeof(uint64_t))))
        return false;
    for (uint32_t id = 0; id < flow->address_count; id++) *receipt_at(counter, id) = NO_RECEIPT;
    unsigned columns = (flow->by_amount ? WITH_VALUE : 0) | (timed ? WITH_TIME : 0);
    if (edge_index_build(cx, &flow->edges.graph, &counter->index) &&
        timeline_scan(source, &flow->selection, columns, count_batch, counter))
        flush_triples(counter);
    context_free(cx);
    return !failed(source->cx);
}

bool triples_count(const Flow *flow, TripleRule rule, int64_t max_gap, unsigned parts,
                   Edges *triples) {
    Source *source = flow->source;
    parts |= EDGE_WEIGHTS(flow->by_amount ? EDGE_SUMS : EDGE_COUNTS);
    EdgeSummer *summer =
        edges_begin(source->cx, flow->edges.graph.edge_count, source->rows, source->limbs, parts);
    return summer && (rule == TRIPLES_PRODUCT || scan_triples(flow, rule, max_gap, summer)) &&
           edges_end(summer, triples);
}

/* Gives each pair that has a triple of some weight its own state, in the order of the edges. The
 * rows of the others join the row before, and are dropped with their zero weights. */
static uint32_t number_states(Context *cx, const Digraph *graph, const Edges *triples,
                              PairChain *result, uint32_t *first) {
    const uint32_t *rows = triples->graph.first;
    uint32_t count = graph->node_count;
    memcpy(first, graph->first, count * sizeof *first);
    for (uint32_t address = 0; address < count; address++) result->address_of[address] = address;
    for (uint32_t edge = 0; edge < graph->edge_count && still_going(cx, edge); edge++) {
        uint32_t at = rows[edge], end = rows[edge + 1];
        while ((at < end) & (triples->weights[at] == 0)) at++;
        result->state_of_edge[edge] = at < end ? count : graph->target[edge];
        result->address_of[count] = graph->target[edge];
        first[count] = graph->edge_count + rows[edge];
        count += at < end;
    }
    first[count] = graph->edge_count + triples->graph.edge_count;
    return count;
}

bool pair_chain_make(const Flow *flow, const Edges *triples, PairChain *result) {
    Context *cx = flow->source->cx;
    const Digraph *graph = &flow->edges.graph;
    size_t pairs = graph->edge_count, steps = triples->graph.edge_count;
    size_t most_states = graph->node_count + MIN(pairs, steps) + 1;
    result->state_of_edge = NEW(cx, uint32_t, pairs);
    result->address_of = NEW(cx, uint32_t, most_states);
    uint32_t *first = NEW(cx, uint32_t, most_states), *target = NEW(cx, uint32_t, pairs + steps);
    double *weights = NEW(cx, double, pairs + steps);
    if (failed(cx)) return false;
    Digraph states = {number_states(cx, graph, triples, result, first), pairs + steps, first,
                      target};
    return copy_in_ranges(cx, target, result->state_of_edge, pairs * sizeof *target) &&
           copy_in_ranges(cx, target + pairs, triples->graph.target, steps * sizeof *target) &&
           look_up_all(cx, target + pairs, steps, result->state_of_edge) &&
           copy_in_ranges(cx, weights, flow->edges.weights, pairs * sizeof *weights) &&
           copy_in_ranges(cx, weights + pairs, triples->weights, steps * sizeof *weights) &&
           chain_make(cx, &states, weights, &result->chain);
}

typedef struct {
    double total;
    uint32_t rows, columns;
} Table;

static double row_statistic(const Edges *triples, uint32_t pair, double row, double total,
                            const int64_t *columns) {
    double statistic = 0;
    for (uint32_t at = triples->graph.first[pair]; at < triples->graph.first[pair + 1]; at++) {
        double seen = (double)triples->counts[at];
        statistic +=
            2 * seen * log(seen * total / (row * (double)columns[triples->graph.target[at]]));
    }
    return statistic;
}

bool order_test(const Flow *flow, const Edges *triples, const bool *counted, OrderTest *test) {
    const Digraph *graph = &flow->edges.graph;
    Context *cx = context_child(flow->source->cx);
    if (!cx) return false;
    const int64_t *rows = node_totals(cx, &triples->graph, triples->counts, false);
    const int64_t *columns = node_totals(cx, &triples->graph, triples->counts, true);
    Table *tables = zeroed_in_ranges(cx, graph->node_count, sizeof *tables);
    if (failed(cx)) return false;
    for (uint32_t from = 0; from < graph->node_count && still_going(cx, from); from++)
        for (uint32_t pair = graph->first[from]; pair < graph->first[from + 1]; pair++) {
            PREFETCH_TARGET(tables, graph, pair, graph->edge_count);
            tables[graph->target[pair]].rows += rows[pair] > 0;
            tables[from].columns += columns[pair] > 0;
            tables[from].total += (double)columns[pair];
        }
    *test = (OrderTest){0};
    for (uint32_t pair = 0; pair < graph->edge_count && !failed(cx) && still_going(cx, pair);
         pair++) {
        uint32_t middle = graph->target[pair];
        if (!rows[pair] || !counted[middle]) continue;
        test->statistic +=
            row_statistic(triples, pair, (double)rows[pair], tables[middle].total, columns);
        test->triples += rows[pair];
    }
    for (uint32_t address = 0; address < graph->node_count; address++)
        if (counted[address] && tables[address].rows)
            test->degrees_of_freedom +=
                (int64_t)(tables[address].rows - 1) * (tables[address].columns - 1);
    test->statistic = MAX(test->statistic, 0);
    context_free(cx);
    return !failed(flow->source->cx);
}
