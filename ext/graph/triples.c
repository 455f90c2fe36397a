#include "graph/triples.h"

#include "graph/edge_index.h"
#include "graph/timeline.h"

#include <math.h>

#define NEVER_PAYS (NO_ID - 1)
enum { LOOK_AHEAD = 16 };

/* One that waits for a payment. */
typedef struct {
    uint32_t edge, earlier; /* the receipt before it that also waits, or NO_ID */
    int64_t time;
    double amount;
} Receipt;

typedef struct {
    const Flow *flow;
    Triples *triples;
    Context *scratch;
    TripleRule rule;
    int64_t max_gap;
    uint32_t *latest; /* by address: its latest waiting receipt, NO_ID or NEVER_PAYS */
    Receipt *receipts;
    size_t receipt_count, receipt_capacity;
    uint32_t unused; /* a list of receipts to use again */
    EdgeIndex index;
    /* Triples are added in batches. */
    uint32_t in[MAX_BATCH], out[MAX_BATCH], pending;
    double amounts[MAX_BATCH];
} Counter;

static void flush_triples(Counter *counter) {
    Triples *triples = counter->triples;
    PairTable *pairs = &triples->pairs;
    uint32_t numbers[MAX_BATCH], old_count = pairs->count, size = counter->pending;
    counter->pending = 0;
    if (!pair_table_add(pairs, counter->in, counter->out, size, numbers) ||
        !RESERVE(pairs->cx, triples->counts, triples->count_capacity, pairs->capacity) ||
        !RESERVE(pairs->cx, triples->amounts, triples->amount_capacity, pairs->capacity))
        return;
    for (uint32_t i = old_count; i < pairs->count; i++)
        triples->counts[i] = triples->amounts[i] = 0;
    for (uint32_t i = 0; i < size; i++) {
        triples->counts[numbers[i]]++;
        triples->amounts[numbers[i]] += counter->amounts[i];
    }
}

static inline void add_triple(Counter *counter, uint32_t in, uint32_t out, double amount) {
    counter->in[counter->pending] = in;
    counter->out[counter->pending] = out;
    counter->amounts[counter->pending] = amount;
    if (++counter->pending == MAX_BATCH) flush_triples(counter);
}

/* A triple weighs as much as the transfer that the rule counts once. */
static inline void pay(Counter *counter, uint32_t sender, Receipt payment) {
    for (uint32_t at = counter->latest[sender]; at != NO_ID; at = counter->latest[sender]) {
        Receipt *receipt = &counter->receipts[at];
        if (payment.time - receipt->time <= counter->max_gap)
            add_triple(counter, receipt->edge, payment.edge,
                       counter->rule == TRIPLES_NEXT_OUT ? receipt->amount : payment.amount);
        if (counter->rule == TRIPLES_LAST_IN) return;
        counter->latest[sender] = receipt->earlier;
        receipt->earlier = counter->unused;
        counter->unused = at;
    }
}

static inline void receive(Counter *counter, uint32_t recipient, Receipt receipt) {
    uint32_t at = counter->latest[recipient];
    receipt.earlier = counter->rule == TRIPLES_NEXT_OUT ? at : NO_ID;
    if (counter->rule == TRIPLES_NEXT_OUT || at == NO_ID) {
        at = counter->unused;
        if (at == NO_ID)
            at = counter->receipt_count++;
        else
            counter->unused = counter->receipts[at].earlier;
    }
    counter->receipts[at] = receipt;
    counter->latest[recipient] = at;
}

static void count_batch(void *arg, const Transfers *batch) {
    Counter *counter = arg;
    const Edges *edges = &counter->flow->edges;
    uint32_t edge[MAX_BATCH];
    if (!RESERVE(counter->scratch, counter->receipts, counter->receipt_capacity,
                 counter->receipt_count + batch->size))
        return;
    edge_index_find_all(&counter->index, batch->from, batch->to, batch->size, edge);
    for (size_t i = 0; i < batch->size; i++) {
        size_t ahead = MIN(i + LOOK_AHEAD, batch->size - 1);
        __builtin_prefetch(&counter->latest[batch->from[ahead]]);
        __builtin_prefetch(&counter->latest[batch->to[ahead]]);
        size_t soon = MIN(i + LOOK_AHEAD / 2, ahead), last = counter->receipt_count;
        __builtin_prefetch(&counter->receipts[MIN(counter->latest[batch->from[soon]], last)]);
        __builtin_prefetch(&counter->receipts[MIN(counter->latest[batch->to[soon]], last)], 1);
        Receipt transfer = {
            edge[i], NO_ID, batch->time ? batch->time[i] : 0,
            batch->value ? sum_to_double(batch->value + i * edges->limbs, edges->limbs) : 1};
        pay(counter, batch->from[i], transfer);
        if (counter->latest[batch->to[i]] != NEVER_PAYS) receive(counter, batch->to[i], transfer);
    }
}

bool triples_count(const Flow *flow, TripleRule rule, int64_t max_gap, Triples *triples) {
    Source *source = flow->source;
    uint32_t edge_count = flow->edges.graph.edge_count;
    *triples = (Triples){0};
    if (rule == TRIPLES_PRODUCT) return true;
    if (!timeline_require(source, "the second-order chain") ||
        (max_gap != NO_NUMBER && !source_require(source, WITH_TIME, "max_gap")))
        return false;
    Context *scratch = context_child(source->cx);
    if (!scratch) return false;
    Counter *counter = NEW(scratch, Counter, 1);
    uint32_t *latest = NEW(scratch, uint32_t, source->address_count);
    if (!counter || !latest ||
        !pair_table_init(&triples->pairs, source->cx, edge_count, edge_count))
        return false;
    for (uint32_t address = 0; address < source->address_count; address++)
        latest[address] = out_degree(&flow->edges.graph, address) ? NO_ID : NEVER_PAYS;
    *counter = (Counter){flow, triples, scratch, rule, MAX(max_gap, 0), latest, .unused = NO_ID};
    unsigned columns = (flow->by_amount ? WITH_VALUE : 0) | (max_gap != NO_NUMBER ? WITH_TIME : 0);
    if (edge_index_build(scratch, &flow->edges.graph, &counter->index) &&
        timeline_scan(source, &flow->selection, columns, count_batch, counter))
        flush_triples(counter);
    pair_table_close(&triples->pairs);
    context_free(scratch);
    return !failed(source->cx);
}

/* Gives each pair that has a triple of some weight its own state, in the order of the edges, which
 * keeps the states that one state leads to together. Sets where each row begins, one place late:
 * filling row s through first[s + 1] then leaves that at its end. Returns the number of states. */
static uint32_t number_states(const Digraph *graph, const Triples *triples, PairChain *result,
                              uint32_t *first) {
    uint32_t *degrees = memset(result->state_of_edge, 0, graph->edge_count * sizeof *degrees);
    for (uint32_t i = 0; i < triples->pairs.count; i++)
        degrees[triples->pairs.from[i]] += triples->amounts[i] > 0;
    uint32_t count = graph->node_count, end = graph->edge_count;
    memcpy(first, graph->first, (count + 1) * sizeof *first);
    for (uint32_t address = 0; address < count; address++) result->address_of[address] = address;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
        uint32_t degree = degrees[edge];
        result->state_of_edge[edge] = degree ? count : graph->target[edge];
        if (!degree) continue;
        result->address_of[count] = graph->target[edge];
        first[++count] = end;
        end += degree;
    }
    return count;
}

bool pair_chain_make(const Flow *flow, const Triples *triples, PairChain *result) {
    Context *cx = flow->source->cx;
    const Digraph *graph = &flow->edges.graph;
    const PairTable *pairs = &triples->pairs;
    size_t most_edges = (size_t)graph->edge_count + pairs->count;
    size_t most_states = (size_t)graph->node_count + pairs->count;
    uint32_t *state_of = result->state_of_edge = NEW(cx, uint32_t, graph->edge_count);
    result->address_of = NEW(cx, uint32_t, most_states);
    uint32_t *first = NEW(cx, uint32_t, most_states + 1), *target = NEW(cx, uint32_t, most_edges);
    double *weights = NEW(cx, double, most_edges);
    if (failed(cx)) return false;
    uint32_t state_count = number_states(graph, triples, result, first);

    memcpy(target, state_of, graph->edge_count * sizeof *target);
    memcpy(weights, flow->edges.weights, graph->edge_count * sizeof *weights);
    for (uint32_t i = 0; i < pairs->count; i++) {
        uint32_t far = MIN(i + 3 * LOOK_AHEAD, pairs->count - 1), near = MIN(i + LOOK_AHEAD, far);
        __builtin_prefetch(&state_of[pairs->from[far]]);
        __builtin_prefetch(&state_of[pairs->to[far]]);
        __builtin_prefetch(&first[state_of[pairs->from[near]] + 1], 1);
        if (triples->amounts[i] == 0) continue;
        uint32_t edge = first[state_of[pairs->from[i]] + 1]++;
        target[edge] = state_of[pairs->to[i]];
        weights[edge] = triples->amounts[i];
    }
    Digraph states = {state_count, first[state_count], first, target};
    return chain_make(cx, &states, weights, &result->chain);
}

typedef struct {
    double total;
    uint32_t rows, columns;
} Table;

bool order_test(const Flow *flow, const Triples *triples, const bool *counted, OrderTest *test) {
    const Digraph *graph = &flow->edges.graph;
    const PairTable *pairs = &triples->pairs;
    Context *scratch = context_child(flow->source->cx);
    if (!scratch) return false;
    double *rows = NEW_ZEROED(scratch, double, graph->edge_count);
    double *columns = NEW_ZEROED(scratch, double, graph->edge_count);
    Table *tables = NEW_ZEROED(scratch, Table, graph->node_count);
    if (!rows || !columns || !tables) return false;
    for (uint32_t i = 0; i < pairs->count; i++) {
        Table *table = &tables[graph->target[pairs->from[i]]];
        table->rows += rows[pairs->from[i]] == 0;
        table->columns += columns[pairs->to[i]] == 0;
        table->total += triples->counts[i];
        rows[pairs->from[i]] += triples->counts[i];
        columns[pairs->to[i]] += triples->counts[i];
    }
    *test = (OrderTest){0};
    for (uint32_t i = 0; i < pairs->count; i++) {
        uint32_t middle = graph->target[pairs->from[i]];
        if (!counted[middle]) continue;
        double seen = triples->counts[i], margins = rows[pairs->from[i]] * columns[pairs->to[i]];
        test->statistic += 2 * seen * log(seen * tables[middle].total / margins);
        test->triples += (int64_t)seen;
    }
    for (uint32_t address = 0; address < graph->node_count; address++)
        if (counted[address] && tables[address].rows)
            test->degrees_of_freedom +=
                (int64_t)(tables[address].rows - 1) * (tables[address].columns - 1);
    test->statistic = MAX(test->statistic, 0);
    context_free(scratch);
    return true;
}
