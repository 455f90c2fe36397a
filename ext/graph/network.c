#include "graph/network.h"

#include <math.h>
#include <string.h>

/* Edges in no order, some of them between the same two nodes. */
typedef struct {
    uint32_t count, *from, *to;
    double *weights;
} EdgeList;

static bool list_init(Context *cx, size_t room, EdgeList *list) {
    *list = (EdgeList){0, NEW(cx, uint32_t, room), NEW(cx, uint32_t, room), NEW(cx, double, room)};
    return !failed(cx);
}

static inline void list_add(EdgeList *list, uint32_t from, uint32_t to, double weight) {
    list->from[list->count] = from;
    list->to[list->count] = to;
    list->weights[list->count++] = weight;
}

/* Makes the list the network's edges, one for each pair, with the weights summed if `add`. */
static bool adopt_edges(Context *cx, Context *scratch, const EdgeList *list, uint32_t count,
                        bool add, Network *network) {
    Digraph *graph = &network->graph;
    uint32_t *place = digraph_build(cx, count, list->count, list->from, list->to, graph);
    double *weights = network->weights = NEW(cx, double, list->count);
    uint32_t *slot = NEW_ZEROED(scratch, uint32_t, count), kept = 0; /* the latest edge, plus one */
    if (failed(cx)) return false;
    for (uint32_t i = 0; i < list->count; i++) weights[place[i]] = list->weights[i];
    memory_free(place);
    for (uint32_t node = 0, edge = 0; node < count; node++) {
        uint32_t begin = graph->first[node] = kept;
        for (; edge < graph->first[node + 1]; edge++) {
            uint32_t to = graph->target[edge];
            if (slot[to] <= begin) {
                graph->target[kept] = to;
                weights[kept] = weights[edge];
                slot[to] = ++kept;
            } else if (add) {
                weights[slot[to] - 1] += weights[edge];
            }
        }
    }
    graph->first[count] = graph->edge_count = kept;
    return keep_going(cx);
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

/* An edge to a leaf adds to its host's strength, and the others go to the list. */
static void sort_out_edges(const Digraph *graph, const double *weights, const uint32_t *host,
                           const uint32_t *number, double *strength, EdgeList *list) {
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (!weights && host[node] != SEVERAL) strength[number[node]] += 2;
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            uint32_t from = number[node], to = number[graph->target[edge]];
            if (from != to) {
                list_add(list, from, to, weights ? weights[edge] : 1);
                list_add(list, to, from, weights ? weights[edge] : 1);
            } else if (weights && graph->target[edge] != node) {
                strength[from] += 2 * weights[edge];
            }
        }
    }
}

uint32_t *network_build(Context *cx, const Digraph *graph, const double *weights, bool fold_leaves,
                        Network *network) {
    Context *scratch = context_child(cx);
    if (!scratch) return NULL;
    uint32_t *host = find_hosts(scratch, graph, fold_leaves);
    uint32_t *number = NEW(cx, uint32_t, graph->node_count);
    EdgeList list;
    if (!list_init(scratch, 2 * (size_t)graph->edge_count, &list) || !keep_going(cx)) return NULL;
    uint32_t count = number_hosts(host, graph->node_count, number);
    *network = (Network){.strength = NEW_ZEROED(cx, double, count)};
    if (!network->strength) return NULL;
    sort_out_edges(graph, weights, host, number, network->strength, &list);
    if (!adopt_edges(cx, scratch, &list, count, weights != NULL, network)) return NULL;
    const uint32_t *first = network->graph.first;
    for (uint32_t node = 0; node < count; node++) {
        for (uint32_t edge = first[node]; edge < first[node + 1]; edge++)
            network->strength[node] += network->weights[edge];
        network->total += network->strength[node];
    }
    context_free(scratch);
    return number;
}

bool network_contract(Context *cx, const Network *network, const uint32_t *group, uint32_t count,
                      Network *contracted) {
    const Digraph *graph = &network->graph;
    Context *scratch = context_child(cx);
    *contracted = (Network){.strength = NEW_ZEROED(cx, double, count), .total = network->total};
    EdgeList list;
    if (!scratch || !list_init(scratch, graph->edge_count, &list)) return false;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        contracted->strength[group[node]] += network->strength[node];
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++)
            if (group[graph->target[edge]] != group[node])
                list_add(&list, group[node], group[graph->target[edge]], network->weights[edge]);
    }
    bool ok = adopt_edges(cx, scratch, &list, count, true, contracted);
    context_free(scratch);
    return ok;
}

double network_modularity(Context *cx, const Network *network, const uint32_t *group,
                          uint32_t count, double resolution) {
    const Digraph *graph = &network->graph;
    double *strength = NEW_ZEROED(cx, double, count), crossing = 0, expected = 0;
    if (!strength || network->total == 0) return NAN;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        strength[group[node]] += network->strength[node];
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++)
            crossing += group[graph->target[edge]] != group[node] ? network->weights[edge] : 0;
    }
    for (uint32_t i = 0; i < count; i++)
        expected += strength[i] / network->total * (strength[i] / network->total);
    memory_free(strength);
    return 1 - crossing / network->total - resolution * expected;
}
