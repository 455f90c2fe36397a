#include "graph/steady.h"

#include "graph/ranges.h"

static bool sum_by_address(Steady *steady) {
    const LongRun *run = &steady->run;
    Context *cx = steady->flow->source->cx;
    uint32_t count = steady->flow->address_count;
    uint32_t *class_of = NEW(cx, uint32_t, count);
    double *mass = NEW(cx, double, count), *largest = NEW(cx, double, count);
    if (!class_of || !mass || !largest) return false;
    steady->class_of = memcpy(class_of, run->classes.of, count * sizeof *class_of);
    steady->mass = memcpy(mass, run->mass, count * sizeof *mass);
    for (uint32_t state = count;
         state < steady->pairs->chain.graph.node_count && still_going(cx, state); state++)
        largest[steady->pairs->address_of[state]] = mass[steady->pairs->address_of[state]];
    for (uint32_t state = count;
         state < steady->pairs->chain.graph.node_count && still_going(cx, state); state++) {
        uint32_t address = steady->pairs->address_of[state], class = run->classes.of[state];
        if (class == NO_ID) continue;
        bool closed = run->period[class], was_closed = steady_period(steady, address);
        if (was_closed && !closed) continue;
        mass[address] = run->mass[state] + (closed == was_closed ? mass[address] : 0);
        if (was_closed && run->mass[state] <= largest[address]) continue;
        class_of[address] = class;
        largest[address] = run->mass[state];
    }
    memory_free(largest);
    return !failed(cx);
}

bool steady_solve(const Flow *flow, const PairChain *pairs, const Start *start, Steady *steady) {
    *steady = (Steady){.flow = flow, .pairs = pairs};
    Start states = *start;
    states.is_closed &= !pairs; /* it has the addresses, but not the pairs that they lead to */
    if (!long_run(flow->source->cx, pairs ? &pairs->chain : &flow->chain, &states, &steady->run))
        return false;
    steady->class_of = steady->run.classes.of;
    steady->mass = steady->run.mass;
    return !pairs || sum_by_address(steady);
}

ClosedClass *steady_classes(const Steady *steady) {
    Source *source = steady->flow->source;
    const Components *classes = &steady->run.classes;
    ClosedClass *closed = NEW(source->cx, ClosedClass, classes->count);
    uint32_t *counted_in = NEW_ZEROED(source->cx, uint32_t, steady->flow->address_count);
    if (!closed || !counted_in) return NULL;
    for (uint32_t number = 0; number < classes->count; number++) {
        if (!steady->run.period[number]) continue;
        if (!keep_going(source->cx)) return NULL;
        ClosedClass class = {0};
        for (uint32_t at = classes->first[number]; at < classes->first[number + 1]; at++) {
            if (!still_going(source->cx, at)) return NULL;
            uint32_t state = classes->members[at];
            uint32_t address = steady->pairs ? steady->pairs->address_of[state] : state;
            class.probability += steady->run.mass[state];
            if (counted_in[address] == number + 1) continue;
            counted_in[address] = number + 1;
            if (class.size++ == 0 ||
                key_compare(source_address(source, address), source_address(source, class.first),
                            ADDRESS_WIDTH) < 0)
                class.first = address;
        }
        closed[number] = class;
    }
    memory_free(counted_in);
    return failed(source->cx) ? NULL : closed;
}

Predecessors *steady_predecessors(const Steady *steady) {
    const Digraph *graph = &steady->flow->chain.graph;
    Context *cx = steady->flow->source->cx;
    Predecessors *found = zeroed_in_ranges(cx, graph->node_count, sizeof *found);
    uint32_t *senders = NEW(cx, uint32_t, graph->node_count);
    if (!found || !senders) return NULL;
    uint32_t count = 0;
    for (uint32_t address = 0; address < graph->node_count; address++) {
        senders[count] = address;
        count += (out_degree(graph, address) > 0) & steady_reaches(steady, address);
    }
    size_t work = 0;
    for (const uint32_t *sender = senders; sender < senders + count; sender++) {
        if (!worked_on(cx, &work, out_degree(graph, *sender))) return NULL;
        for (uint32_t edge = graph->first[*sender]; edge < graph->first[*sender + 1]; edge++) {
            PREFETCH_TARGET(found, graph, edge, graph->edge_count);
            found[graph->target[edge]].all++;
        }
    }
    for (uint32_t i = 0; i < count && still_going(cx, i); i++)
        found[graph->target[graph->first[senders[i]]]].single_use +=
            (out_degree(graph, senders[i]) == 1) & (found[senders[i]].all == 1);
    memory_free(senders);
    return failed(cx) ? NULL : found;
}

typedef struct {
    const Steady *steady;
    bool *addresses, *classes;
} Censor;

static bool was_cut(const Flow *flow, const Transfers *batch, size_t row) {
    int64_t since = flow->selection.since, until = flow->selection.until;
    if (since != NO_NUMBER && batch->time[row] < since) return true;
    if (until != NO_NUMBER && batch->time[row] >= until) return true;
    const uint8_t *banned = flow->selection.banned;
    return (banned[batch->from[row]] & AS_SENDER) || (banned[batch->to[row]] & AS_RECIPIENT);
}

static void mark_censored(void *arg, const Transfers *batch) {
    const Censor *censor = arg;
    const Steady *steady = censor->steady;
    for (size_t row = 0; row < batch->size; row++) {
        uint32_t from = batch->from[row], class = steady->class_of[from];
        if (!steady_period(steady, from) || !was_cut(steady->flow, batch, row)) continue;
        if (steady_absorbs(steady, from))
            censor->addresses[from] = true;
        else if (steady->class_of[batch->to[row]] != class)
            censor->classes[class] = true;
    }
}

bool *steady_censored(const Steady *steady) {
    const Flow *flow = steady->flow;
    Source *source = flow->source;
    Censor censor = {steady, NEW_ZEROED(source->cx, bool, flow->address_count),
                     NEW_ZEROED(source->cx, bool, steady->run.classes.count + 2)};
    if (!censor.addresses || !censor.classes) return NULL;
    if (!flow_is_cut(flow)) return censor.addresses;
    Selection uncut = flow->uncut;
    uncut.without_zero |= flow->by_amount;
    bool dated = flow->selection.since != NO_NUMBER || flow->selection.until != NO_NUMBER;
    if (!source_scan(source, &uncut, dated ? WITH_TIME : 0, mark_censored, &censor)) return NULL;
    for (uint32_t address = 0; address < flow->address_count; address++)
        if (steady_reaches(steady, address))
            censor.addresses[address] |= censor.classes[steady->class_of[address]];
    return censor.addresses;
}
