#include "graph/network.h"

#include <math.h>
#include <string.h>

/* Writes a network's rows in order, with one edge for each neighbour. */
typedef struct {
    uint32_t *target;
    double *weights; /* may be NULL */
    uint32_t *slot;  /* by neighbour: the latest edge to it, plus one */
    uint32_t begin, end;
} RowWriter;

static inline void write_edge(RowWriter *row, uint32_t to, double weight) {
    if (row->slot[to] <= row->begin) {
        row->target[row->end] = to;
        if (row->weights) row->weights[row->end] = weight;
        row->slot[to] = ++row->end;
    } else if (row->weights) {
        row->weights[row->slot[to] - 1] += weight;
    }
}

#define SEVERAL (NO_ID - 1)

static inline void meet(uint32_t *neighbour, uint32_t other) {
    *neighbour = *neighbour == NO_ID || *neighbour == other ? other : SEVERAL;
}

/* By node: the neighbour that it joins, or SEVERAL if it stays. Of two that have only each other,
 * the lower stays. */
static uint32_t *find_hosts(Context *cx, const Digraph *graph, bool fold_leaves) {
    uint32_t *host = NEW(cx, uint32_t, graph->node_count);
    if (!host) return NULL;
    memset(host, 0xff, graph->node_count * sizeof *host);
    for (uint32_t node = 0; fold_leaves && node < graph->node_count; node++)
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            if (graph->target[edge] == node) continue;
            meet(&host[node], graph->target[edge]);
            meet(&host[graph->target[edge]], node);
        }
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (host[node] >= SEVERAL || (host[node] > node && host[host[node]] == node))
            host[node] = SEVERAL;
    return host;
}

static uint32_t number_hosts(const uint32_t *host, uint32_t node_count, uint32_t *number) {
    uint32_t count = 0;
    for (uint32_t node = 0; node < node_count; node++) {
        number[node] = count;
        count += host[node] == SEVERAL;
    }
    for (uint32_t node = 0; node < node_count; node++)
        if (host[node] != SEVERAL) number[node] = number[host[node]];
    return count;
}

/* Lists each edge between two hosts at both its ends. An edge to a leaf only adds strength. */
static bool list_both_ways(Context *cx, const Digraph *graph, const double *weights,
                           const uint32_t *number, Network *network) {
    uint32_t count = network->graph.node_count;
    uint32_t *first = network->graph.first = NEW_ZEROED(cx, uint32_t, (size_t)count + 2);
    if (!first) return false;
    for (uint32_t node = 0; node < graph->node_count; node++)
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            uint32_t from = number[node], to = number[graph->target[edge]];
            if (from != to) {
                first[from + 2]++;
                first[to + 2]++;
            } else if (weights && graph->target[edge] != node) {
                network->strength[from] += 2 * weights[edge];
            }
        }
    for (uint32_t node = 0; node < count; node++) first[node + 2] += first[node + 1];
    uint32_t *target = network->graph.target = NEW(cx, uint32_t, first[count + 1]);
    if (weights) network->weights = NEW(cx, double, first[count + 1]);
    if (!keep_going(cx)) return false;
    for (uint32_t node = 0; node < graph->node_count; node++)
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            uint32_t from = number[node], to = number[graph->target[edge]];
            if (from == to) continue;
            uint32_t there = first[from + 1]++, back = first[to + 1]++;
            target[there] = to;
            target[back] = from;
            if (weights) network->weights[there] = network->weights[back] = weights[edge];
        }
    return keep_going(cx);
}

/* In place. Completes the strengths, too. */
static bool merge_repeats(Context *cx, Network *network) {
    Digraph *graph = &network->graph;
    RowWriter row = {graph->target, network->weights,
                     .slot = NEW_ZEROED(cx, uint32_t, graph->node_count)};
    if (!row.slot) return false;
    for (uint32_t node = 0, edge = 0; node < graph->node_count; node++) {
        graph->first[node] = row.begin = row.end;
        for (; edge < graph->first[node + 1]; edge++)
            write_edge(&row, graph->target[edge], network_weight(network, edge));
        for (uint32_t kept = row.begin; kept < row.end; kept++)
            network->strength[node] += network_weight(network, kept);
        network->total += network->strength[node];
    }
    graph->first[graph->node_count] = graph->edge_count = row.end;
    memory_free(row.slot);
    return keep_going(cx);
}

uint32_t *network_build(Context *cx, const Digraph *graph, const double *weights, bool fold_leaves,
                        Network *network) {
    uint32_t *host = find_hosts(cx, graph, fold_leaves);
    uint32_t *number = NEW(cx, uint32_t, graph->node_count);
    if (!keep_going(cx)) return NULL;
    uint32_t count = number_hosts(host, graph->node_count, number);
    *network = (Network){.graph.node_count = count, .strength = NEW_ZEROED(cx, double, count)};
    if (!network->strength) return NULL;
    for (uint32_t node = 0; !weights && node < graph->node_count; node++)
        if (host[node] != SEVERAL) network->strength[number[node]] += 2;
    memory_free(host);
    return list_both_ways(cx, graph, weights, number, network) && merge_repeats(cx, network)
               ? number
               : NULL;
}

bool network_contract(Context *cx, const Network *network, const uint32_t *group, uint32_t count,
                      Network *contracted) {
    const Digraph *graph = &network->graph;
    size_t most = MIN(graph->edge_count, (size_t)count * count);
    uint32_t *first = NEW(cx, uint32_t, (size_t)count + 1);
    double *strength = NEW_ZEROED(cx, double, count);
    RowWriter row = {NEW(cx, uint32_t, most), NEW(cx, double, most),
                     .slot = NEW_ZEROED(cx, uint32_t, count)};
    Digraph members;
    if (failed(cx) || !digraph_group(cx, count, graph->node_count, group, &members)) return false;
    for (uint32_t from = 0; from < count; from++) {
        first[from] = row.begin = row.end;
        for (uint32_t i = members.first[from]; i < members.first[from + 1]; i++) {
            uint32_t node = members.target[i];
            if ((uint16_t)i == 0 && !keep_going(cx)) return false;
            strength[from] += network->strength[node];
            for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++)
                if (group[graph->target[edge]] != from)
                    write_edge(&row, group[graph->target[edge]], network_weight(network, edge));
        }
    }
    first[count] = row.end;
    *contracted =
        (Network){{count, row.end, first, row.target}, row.weights, strength, network->total};
    return true;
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
