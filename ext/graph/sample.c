#include "graph/sample.h"

#include "base/cpu.h"
#include "base/sort.h"
#include "graph/ranges.h"
#include "graph/timeline.h"

/* Transfers that the order cannot tell apart share a moment. Moments count from 1. */
typedef struct {
    Source *source;
    Context *cx;
    uint32_t count, moment_count;
    uint32_t *from, *to, *moments;
    int64_t *times, *blocks, last_log_index; /* the first two by moment */
    Digraph graph;                           /* an edge for each transfer, in order */
} History;

typedef struct {
    uint32_t arrival; /* a moment; 0 for a seed */
    uint32_t parent;
    uint32_t followed;  /* its transfers from this edge on have been followed */
    uint32_t queued_in; /* the last round that improved its arrival */
    bool seen;
} Wallet;

typedef struct {
    History history;
    Wallet *wallets;
    uint32_t *frontier, frontier_size;
    uint32_t *since; /* the frontier's arrivals as the round began */
    uint32_t *improved;
    Sample *sample;
} Search;

static void record_batch(void *arg, const Transfers *batch) {
    History *h = arg;
    for (size_t i = 0; i < batch->size; i++, h->count++) {
        uint32_t last = h->moment_count;
        if (!last || batch->time[i] != h->times[last] || batch->block[i] != h->blocks[last] ||
            batch->log_index[i] != h->last_log_index) {
            h->times[++h->moment_count] = batch->time[i];
            h->blocks[h->moment_count] = batch->block[i];
            h->last_log_index = batch->log_index[i];
        }
        h->from[h->count] = batch->from[i];
        h->to[h->count] = batch->to[i];
        h->moments[h->count] = h->moment_count;
    }
}

static bool read_history(History *h, const Selection *selection) {
    size_t rows = h->source->rows;
    h->from = NEW(h->cx, uint32_t, rows);
    h->to = NEW(h->cx, uint32_t, rows);
    h->moments = NEW(h->cx, uint32_t, rows);
    h->times = NEW(h->cx, int64_t, rows + 1);
    h->blocks = NEW(h->cx, int64_t, rows + 1);
    if (failed(h->cx) || !timeline_scan(h->source, selection,
                                        WITH_TIME | WITH_BLOCK | WITH_LOG_INDEX, record_batch, h))
        return false;
    h->times[0] = h->blocks[0] = NO_NUMBER;
    uint32_t *place =
        digraph_build(h->cx, h->source->address_count, h->count, h->from, h->to, &h->graph);
    if (!place) return false;
    for (uint32_t i = 0; i < h->count && still_going(h->cx, i); i++)
        h->from[place[i]] = h->moments[i];
    h->moments = h->from; /* now by edge */
    return !failed(h->cx);
}

/* Adds what it discovers to the sample, and makes all that arrive earlier than before the frontier.
 */
static void expand(Search *s, uint32_t round) {
    const Digraph *graph = &s->history.graph;
    const uint32_t *moments = s->history.moments;
    uint32_t improved = 0;
    for (uint32_t i = 0; i < s->frontier_size; i++)
        s->since[i] = s->wallets[s->frontier[i]].arrival;
    size_t work = 0;
    for (uint32_t i = 0; i < s->frontier_size; i++) {
        uint32_t sender = s->frontier[i], edge = s->wallets[sender].followed;
        if (!worked_on(s->history.cx, &work, out_degree(graph, sender) + 1)) break;
        for (; edge > graph->first[sender] && moments[edge - 1] > s->since[i]; edge--) {
            uint32_t address = graph->target[edge - 1];
            __builtin_prefetch(&s->wallets[graph->target[edge - 1 - MIN(edge - 1, PREFETCH_ROWS)]]);
            Wallet *wallet = &s->wallets[address];
            if (wallet->seen && wallet->arrival <= moments[edge - 1]) continue;
            if (!wallet->seen) {
                *wallet = (Wallet){.followed = graph->first[address + 1], .seen = true};
                s->sample->addresses[s->sample->count++] = address;
            }
            wallet->arrival = moments[edge - 1];
            wallet->parent = sender;
            if (wallet->queued_in != round) s->improved[improved++] = address;
            wallet->queued_in = round;
        }
        s->wallets[sender].followed = edge;
    }
    memcpy(s->frontier, s->improved, improved * sizeof *s->frontier);
    s->frontier_size = improved;
}

/* Orders the sample's newcomers, from `begin` on, and keeps those that fit. */
static bool admit(Search *s, uint32_t begin, uint32_t depth, uint32_t max_wallets, uint64_t *keys) {
    Sample *sample = s->sample;
    uint32_t *found = sample->addresses + begin, count = sample->count - begin;
    for (uint32_t i = 0; i < count; i++) keys[i] = s->wallets[found[i]].arrival;
    if (!sort_items(s->history.cx, keys, found, count)) return false;
    sample->count = MIN(sample->count, max_wallets);
    for (uint32_t at = 0, end = 0; begin + at < sample->count; at = end) {
        while (end < count && keys[end] == keys[at]) end++;
        if (end - at > 1 && !source_sort_by_address(s->history.source, found + at, end - at, NULL))
            return false;
    }
    for (uint32_t i = begin; i < sample->count; i++) {
        sample->depths[i] = depth;
        sample->parents[i] = s->wallets[sample->addresses[i]].parent;
    }
    return keep_going(s->history.cx);
}

static bool search(Search *s, const Start *seeds, uint32_t max_wallets, uint32_t max_depth) {
    Sample *sample = s->sample;
    uint64_t *keys = NEW(s->history.cx, uint64_t, s->history.graph.node_count);
    if (!keys) return false;
    for (uint32_t i = 0; i < seeds->count; i++) {
        uint32_t seed = sample->addresses[sample->count++] = seeds->states[i];
        s->wallets[seed] = (Wallet){0, NO_ID, s->history.graph.first[seed + 1], 0, true};
    }
    if (!admit(s, 0, 0, UINT32_MAX, keys)) return false;
    s->frontier_size = sample->count;
    memcpy(s->frontier, sample->addresses, sample->count * sizeof *s->frontier);
    for (uint32_t depth = 0;
         depth < max_depth && s->frontier_size && sample->count < max_wallets;) {
        uint32_t begin = sample->count;
        expand(s, ++depth);
        if (!admit(s, begin, depth, max_wallets, keys)) return false;
    }
    for (uint32_t i = 0; i < sample->count; i++) {
        uint32_t moment = s->wallets[sample->addresses[i]].arrival;
        sample->times[i] = s->history.times[moment];
        sample->blocks[i] = s->history.blocks[moment];
    }
    return true;
}

bool sample_wallets(Source *source, const Selection *selection, const Start *seeds,
                    uint32_t max_wallets, uint32_t max_depth, Sample *sample) {
    Context *cx = source->cx, *scratch = context_child(cx);
    if (!scratch || !timeline_require(source, "a chronological sample")) return false;
    size_t count = source->address_count;
    *sample = (Sample){.addresses = NEW(cx, uint32_t, count),
                       .depths = NEW(cx, uint32_t, count),
                       .parents = NEW(cx, uint32_t, count),
                       .times = NEW(cx, int64_t, count),
                       .blocks = NEW(cx, int64_t, count)};
    Search s = {.history = {.source = source, .cx = scratch},
                .wallets = NEW_ZEROED(scratch, Wallet, count),
                .frontier = NEW(scratch, uint32_t, count),
                .since = NEW(scratch, uint32_t, count),
                .improved = NEW(scratch, uint32_t, count),
                .sample = sample};
    bool ok = read_history(&s.history, selection) && search(&s, seeds, max_wallets, max_depth);
    context_free(scratch);
    return ok;
}
