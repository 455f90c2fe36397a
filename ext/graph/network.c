#include "graph/network.h"

#include "base/cpu.h"
#include "graph/ranges.h"

#include <math.h>
#include <string.h>

#define SEVERAL (NO_ID - 1)

/* Writes the rows of one range in order, with one edge for each neighbour. */
typedef struct {
    uint32_t *target;
    double *weights; /* may be NULL */
    uint32_t *slot;  /* by neighbour: the latest edge to it, plus one */
    uint32_t begin, end;
} RowWriter;

static inline void write_edge(RowWriter *row, uint32_t to, double weight) {
    uint32_t slot = row->slot[to], is_new = slot <= row->begin;
    row->target[row->end] = to;
    if (row->weights) row->weights[row->end] = 0;
    row->end += is_new;
    row->slot[to] = slot = MAX(slot, row->end & -is_new);
    if (row->weights) row->weights[slot - 1] += weight;
}

/* A network whose rows are written on all threads, each range of them where there is room. */
typedef struct {
    Context *cx;
    Network *network;
    Digraph room; /* for each row; no targets */
    uint32_t *slots[MAX_THREADS];
} Draft;

static RowWriter begin_rows(Draft *draft, Range range) {
    uint32_t **slot = &draft->slots[range.worker], begin = draft->room.first[range.begin];
    if (!*slot) *slot = NEW_ZEROED(draft->cx, uint32_t, draft->room.node_count);
    return (RowWriter){draft->network->graph.target, draft->network->weights, *slot, begin, begin};
}

static inline void end_row(const Draft *draft, RowWriter *row, uint32_t node) {
    draft->network->graph.first[node + 1] = row->end - row->begin;
    row->begin = row->end;
}

/* Moves the ranges together. Until now, `first` has held the rows' lengths. */
static bool close_gaps(const Draft *draft) {
    Digraph *graph = &draft->network->graph;
    uint32_t *first = graph->first;
    double *weights = draft->network->weights;
    first[0] = 0;
    for (size_t i = 0; i < row_range_count(&draft->room) && keep_going(draft->cx); i++) {
        Range range = row_range(&draft->room, i);
        for (size_t node = range.begin; node < range.end; node++) first[node + 1] += first[node];
        size_t from = draft->room.first[range.begin], to = first[range.begin];
        size_t count = first[range.end] - to;
        memmove(graph->target + to, graph->target + from, count * sizeof *graph->target);
        if (weights) memmove(weights + to, weights + from, count * sizeof *weights);
    }
    graph->edge_count = first[graph->node_count];
    return !failed(draft->cx);
}

static inline uint32_t meet(uint32_t neighbour, uint32_t other) {
    uint32_t alone = -(uint32_t)((neighbour == NO_ID) | (neighbour == other));
    return (other & alone) | (SEVERAL & ~alone);
}

/* By node: the neighbour that it joins, or SEVERAL if it stays. Of two that have only each other,
 * the lower stays. */
static uint32_t *find_hosts(Context *cx, const Digraph *graph, const uint32_t *tails,
                            bool fold_leaves) {
    uint32_t *host = NEW(cx, uint32_t, graph->node_count);
    if (!host) return NULL;
    memset(host, 0xff, graph->node_count * sizeof *host);
    for (uint32_t edge = 0, count = graph->edge_count;
         fold_leaves && edge < count && still_going(cx, edge); edge++) {
        uint32_t from = tails[edge], to = graph->target[edge];
        PREFETCH_TARGET(host, graph, edge, count);
        if (from == to) continue;
        host[from] = meet(host[from], to);
        host[to] = meet(host[to], from);
    }
    for (uint32_t node = 0; node < graph->node_count && still_going(cx, node); node++)
        if (host[node] >= SEVERAL || (host[host[node]] == node && host[node] > node))
            host[node] = SEVERAL;
    return host;
}

static uint32_t number_hosts(Context *cx, const uint32_t *host, uint32_t node_count,
                             uint32_t *number) {
    uint32_t count = 0;
    for (uint32_t node = 0; node < node_count && still_going(cx, node); node++) {
        number[node] = count;
        count += host[node] == SEVERAL;
    }
    if (failed(cx)) return 0;
    for (uint32_t node = 0; node < node_count && still_going(cx, node); node++)
        number[node] = number[host[node] == SEVERAL ? node : host[node]];
    return count;
}

/* The edges between two hosts, each in one direction. */
typedef struct {
    uint32_t count, *from, *to;
    double *weights;
} Crossings;

/* `from` holds the graph's tails at first. An edge to a leaf only adds strength. */
static bool list_crossings(Context *cx, const Digraph *graph, const double *weights,
                           const uint32_t *number, double *strength, Crossings *crossings) {
    uint32_t *tails = crossings->from,
             *heads = crossings->to = NEW(cx, uint32_t, graph->edge_count);
    double *kept = crossings->weights = weights ? NEW(cx, double, graph->edge_count) : NULL;
    if (failed(cx)) return false;
    uint32_t count = 0;
    for (uint32_t edge = 0, all = graph->edge_count; edge < all && still_going(cx, edge); edge++) {
        PREFETCH_TARGET(number, graph, edge, all);
        uint32_t from = number[tails[edge]], to = number[graph->target[edge]];
        if (weights && from == to && tails[edge] != graph->target[edge])
            strength[from] += 2 * weights[edge];
        if (weights) kept[count] = weights[edge];
        tails[count] = from;
        heads[count] = to;
        count += from != to;
    }
    crossings->count = count;
    return !failed(cx);
}

/* Fills the room with each crossing at both its ends. */
static bool list_both_ways(Context *cx, Crossings crossings, Draft *draft) {
    Network *network = draft->network;
    uint32_t nodes = network->graph.node_count, count = crossings.count;
    uint32_t *first = NEW_ZEROED(draft->cx, uint32_t, (size_t)nodes + 2);
    uint32_t *target = network->graph.target = NEW(cx, uint32_t, 2 * (size_t)count);
    double *weights = network->weights =
        crossings.weights ? NEW(cx, double, 2 * (size_t)count) : NULL;
    if (failed(cx)) return false;
    for (uint32_t i = 0; i < count && still_going(cx, i); i++) {
        __builtin_prefetch(&first[crossings.to[MIN(i + PREFETCH_ROWS, count - 1)] + 2], 1);
        first[crossings.from[i] + 2]++;
        first[crossings.to[i] + 2]++;
    }
    for (uint32_t node = 0; node < nodes; node++) first[node + 2] += first[node + 1];
    for (uint32_t i = 0; i < count && !failed(cx) && still_going(cx, i); i++) {
        uint32_t soon = first[crossings.to[MIN(i + PREFETCH_ROWS, count - 1)] + 1];
        __builtin_prefetch(&first[crossings.to[MIN(i + 2 * PREFETCH_ROWS, count - 1)] + 1], 1);
        __builtin_prefetch(&target[soon], 1);
        if (weights) __builtin_prefetch(&weights[soon], 1);
        uint32_t from = crossings.from[i], to = crossings.to[i];
        uint32_t there = first[from + 1]++, back = first[to + 1]++;
        target[there] = to;
        target[back] = from;
        if (weights) weights[there] = weights[back] = crossings.weights[i];
    }
    draft->room = (Digraph){nodes, 2 * count, .first = first};
    return !failed(cx);
}

/* In place. Completes the strengths, too. */
static void merge_repeats(void *arg, Range range) {
    Draft *draft = arg;
    const Network network = *draft->network;
    const uint32_t *first = draft->room.first;
    RowWriter row = begin_rows(draft, range);
    for (uint32_t node = range.begin, edge = row.begin; row.slot && node < range.end; node++) {
        for (uint32_t end = first[node + 1]; edge < end; edge++) {
            PREFETCH_TARGET(row.slot, &network.graph, edge, first[range.end]);
            write_edge(&row, row.target[edge], network_weight(&network, edge));
        }
        if (!row.weights) network.strength[node] += row.end - row.begin;
        for (uint32_t kept = row.begin; row.weights && kept < row.end; kept++)
            network.strength[node] += row.weights[kept];
        end_row(draft, &row, node);
    }
}

uint32_t *network_build(Context *cx, const Digraph *graph, const double *weights, bool fold_leaves,
                        Network *network) {
    Draft draft = {context_child(cx), .network = network};
    Crossings crossings = {.from = draft.cx ? digraph_tails(draft.cx, graph) : NULL};
    uint32_t *host =
        crossings.from ? find_hosts(draft.cx, graph, crossings.from, fold_leaves) : NULL;
    uint32_t *number = NEW(cx, uint32_t, graph->node_count);
    if (!host || !keep_going(cx)) return NULL;
    uint32_t count = number_hosts(cx, host, graph->node_count, number);
    *network = (Network){{count, .first = NEW(cx, uint32_t, count + 1)},
                         .strength = zeroed_in_ranges(cx, count, sizeof(double))};
    if (!keep_going(cx)) return NULL;
    for (uint32_t node = 0; !weights && node < graph->node_count && still_going(cx, node); node++)
        network->strength[number[node]] += 2 * (host[node] != SEVERAL);
    bool done = list_crossings(draft.cx, graph, weights, number, network->strength, &crossings) &&
                list_both_ways(cx, crossings, &draft) &&
                parallel_rows(cx, &draft.room, merge_repeats, &draft) && close_gaps(&draft);
    for (uint32_t node = 0; node < count; node++) network->total += network->strength[node];
    context_free(draft.cx);
    return done ? number : NULL;
}

const uint32_t *network_neighbours(const Network *network, const uint32_t *nodes, size_t count,
                                   const uint32_t *group, Neighbours *list) {
    enum { STRIDE = 16, AHEAD = 8 }; /* an array's spare bytes allow for a stride */
    const uint32_t *first = network->graph.first, *target = network->graph.target;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += first[nodes[i] + 1] - first[nodes[i]];
    if (!RESERVE(list->cx, list->groups, list->capacity, size + PREFETCH_ROWS)) return NULL;
    uint32_t *groups = list->groups;
    list->size = size;
    for (size_t i = 0, at = 0; i < count; i++) {
        uint32_t soon = first[nodes[MIN(i + AHEAD, count - 1)]];
        uint32_t begin = first[nodes[i]], degree = first[nodes[i] + 1] - begin;
        __builtin_prefetch(target + soon);
        __builtin_prefetch(target + soon + STRIDE - 1);
        if (network->weights) __builtin_prefetch(network->weights + begin);
        for (uint32_t done = 0; done < degree; done += STRIDE)
            memcpy(groups + at + done, target + begin + done, STRIDE * sizeof *groups);
        at += degree;
    }
    memset(groups + size, 0, PREFETCH_ROWS * sizeof *groups);
    for (size_t i = 0; i < size; i++) {
        __builtin_prefetch(&group[groups[i + PREFETCH_ROWS]]);
        groups[i] = group[groups[i]];
    }
    return groups;
}

typedef struct {
    Draft draft;
    const Network *finer;
    const uint32_t *group;
    Digraph members;
    Neighbours lists[MAX_THREADS];
} Contraction;

/* Dropping the one edge to itself is quicker than testing each. */
static void end_group(const Draft *draft, RowWriter *row, uint32_t group) {
    uint32_t slot = row->slot[group];
    if (slot > row->begin) {
        row->end--;
        row->target[slot - 1] = row->target[row->end];
        row->weights[slot - 1] = row->weights[row->end];
        row->slot[row->target[row->end]] = slot;
        row->slot[group] = 0;
    }
    end_row(draft, row, group);
}

static void contract_groups(void *arg, Range range) {
    enum { STEP = 256 };
    Contraction *job = arg;
    const Network finer = *job->finer;
    const uint32_t *starts = job->members.first, *members = job->members.target;
    RowWriter row = begin_rows(&job->draft, range);
    uint32_t group = range.begin, last = starts[range.end];
    job->lists[range.worker].cx = job->draft.cx;
    for (uint32_t at = starts[group]; row.slot && at < last && keep_going(job->draft.cx);) {
        uint32_t stop = MIN(at + STEP, last);
        const uint32_t *other = network_neighbours(&finer, members + at, stop - at, job->group,
                                                   &job->lists[range.worker]);
        for (; other && at < stop; at++) {
            for (uint32_t edge = finer.graph.first[members[at]],
                          end = finer.graph.first[members[at] + 1];
                 edge < end; edge++, other++) {
                __builtin_prefetch(&row.slot[other[PREFETCH_ROWS]], 1);
                write_edge(&row, *other, network_weight(&finer, edge));
            }
            if (at + 1 == starts[group + 1]) end_group(&job->draft, &row, group++);
        }
    }
}

/* Sums the strengths, and gives each group room for its members' edges or for one to each group. */
static bool size_groups(Contraction *job, uint32_t count) {
    const Network *finer = job->finer;
    uint32_t nodes = finer->graph.node_count,
             *room = NEW_ZEROED(job->draft.cx, uint32_t, count + 1);
    double *strength = job->draft.network->strength;
    for (uint32_t node = 0; room && node < nodes && still_going(job->draft.cx, node); node++) {
        room[job->group[node] + 1] += out_degree(&finer->graph, node);
        strength[job->group[node]] += finer->strength[node];
    }
    if (!room) return false;
    for (uint32_t i = 0; i < count; i++)
        room[i + 1] = room[i] + MIN(room[i + 1], MAX(count + 1, room[i + 1] / 8));
    job->draft.room = (Digraph){count, room[count], .first = room};
    return !failed(job->draft.cx);
}

bool network_contract(Context *cx, const Network *network, const uint32_t *group, uint32_t count,
                      Network *contracted) {
    *contracted = (Network){{count, .first = NEW(cx, uint32_t, count + 1)},
                            .strength = NEW_ZEROED(cx, double, count),
                            network->total};
    Contraction job = {{context_child(cx), .network = contracted}, network, .group = group};
    if (failed(cx) || !size_groups(&job, count) ||
        !digraph_group(job.draft.cx, count, network->graph.node_count, group, &job.members))
        return false;
    contracted->graph.target = NEW(cx, uint32_t, job.draft.room.edge_count);
    contracted->weights = NEW(cx, double, job.draft.room.edge_count);
    bool done = !failed(cx) && parallel_rows(cx, &job.draft.room, contract_groups, &job) &&
                close_gaps(&job.draft);
    context_free(job.draft.cx);
    return done;
}

double network_modularity(const Network *network, double resolution) {
    double crossing = 0, expected = 0;
    if (network->total == 0) return NAN;
    for (uint32_t edge = 0; edge < network->graph.edge_count; edge++)
        crossing += network_weight(network, edge);
    for (uint32_t node = 0; node < network->graph.node_count; node++) {
        double share = network->strength[node] / network->total;
        expected += share * share;
    }
    return 1 - crossing / network->total - resolution * expected;
}
