/* Louvain (Blondel and others, 2008) moves nodes between communities, contracts each community to
 * a node, and repeats. Leiden (Traag and others, 2019) contracts connected parts of them instead.
 */
#include "graph/communities.h"

#include "base/random.h"
#include "graph/network.h"

#include <string.h>

enum { LEIDEN_ROUNDS = 2, EDGES_PER_POLL = 1 << 16, LOOK_AHEAD = 4 };
/* A move must gain this part of the node's strength, so that rounding cannot cause a cycle. */
static const double LEAST_GAIN = 1e-10;

/* The arrays are sized for the first level, and serve every later one. */
typedef struct {
    Context *cx;
    const CommunityOptions *options;
    Random random;
    Network network;
    double penalty;               /* resolution / total strength */
    uint32_t *community;          /* by node */
    double *strength;             /* by community */
    uint32_t *size;               /* likewise */
    uint32_t *empty, empty_count; /* communities that have no node */
    uint32_t *queue;
    bool *queued;
    /* By group: the weight of one node's edges to it, or -1. `touched` lists the former. */
    double *link;
    uint32_t *touched;
    size_t work;
} Optimiser;

static void shuffle_nodes(Optimiser *optimiser) {
    uint32_t *queue = optimiser->queue;
    for (uint32_t node = 0; node < optimiser->network.graph.node_count; node++) {
        uint32_t place = (uint32_t)random_below(&optimiser->random, node + 1);
        queue[node] = place < node ? queue[place] : node;
        queue[place] = node;
    }
}

static bool account_for(Optimiser *optimiser, uint32_t node) {
    optimiser->work += out_degree(&optimiser->network.graph, node) + 1;
    if (optimiser->work < EDGES_PER_POLL) return true;
    optimiser->work = 0;
    return keep_going(optimiser->cx);
}

/* Sums the node's edges by the group at their other end, and returns how many groups there are. */
static uint32_t gather_links(Optimiser *optimiser, uint32_t node, const uint32_t *group) {
    const Digraph *graph = &optimiser->network.graph;
    const double *weights = optimiser->network.weights;
    double *link = optimiser->link;
    uint32_t count = 0, *touched = optimiser->touched;
    for (uint32_t edge = graph->first[node], end = graph->first[node + 1]; edge < end; edge++) {
        uint32_t other = touched[count] = group[graph->target[edge]];
        count += link[other] < 0;
        link[other] = MAX(link[other], 0) + (weights ? weights[edge] : 1);
    }
    return count;
}

/* The community where the node, now in none, adds most; NO_ID if it is best alone. */
static uint32_t best_community(Optimiser *optimiser, uint32_t node, uint32_t home) {
    double strength = optimiser->network.strength[node], cost = optimiser->penalty * strength;
    uint32_t count = gather_links(optimiser, node, optimiser->community), best = home;
    double most = MAX(optimiser->link[home], 0) - cost * optimiser->strength[home];
    most += LEAST_GAIN * strength;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = optimiser->touched[i];
        double gain = optimiser->link[other] - cost * optimiser->strength[other];
        optimiser->link[other] = -1;
        best = gain > most ? other : best;
        most = MAX(most, gain);
    }
    return most < 0 && optimiser->size[home] ? NO_ID : best;
}

static bool move_node(Optimiser *optimiser, uint32_t node) {
    uint32_t home = optimiser->community[node];
    double strength = optimiser->network.strength[node];
    optimiser->strength[home] = --optimiser->size[home] ? optimiser->strength[home] - strength : 0;
    uint32_t best = best_community(optimiser, node, home);
    if (best == NO_ID) best = optimiser->empty[--optimiser->empty_count];
    optimiser->community[node] = best;
    optimiser->strength[best] += strength;
    optimiser->size[best]++;
    if (!optimiser->size[home]) optimiser->empty[optimiser->empty_count++] = home;
    return best != home;
}

static void tally_communities(Optimiser *optimiser) {
    uint32_t count = optimiser->network.graph.node_count;
    memset(optimiser->strength, 0, count * sizeof *optimiser->strength);
    memset(optimiser->size, 0, count * sizeof *optimiser->size);
    for (uint32_t node = 0; node < count; node++) {
        optimiser->strength[optimiser->community[node]] += optimiser->network.strength[node];
        optimiser->size[optimiser->community[node]]++;
    }
    optimiser->empty_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!optimiser->size[i]) optimiser->empty[optimiser->empty_count++] = i;
}

static inline void prefetch_nodes(const Network *network, const uint32_t *coming) {
    uint32_t soon = coming[LOOK_AHEAD], edge = network->graph.first[soon];
    __builtin_prefetch(&network->graph.first[coming[2 * LOOK_AHEAD]]);
    __builtin_prefetch(&network->strength[soon]);
    __builtin_prefetch(&network->graph.target[edge]);
    __builtin_prefetch(&network->graph.target[edge] + 15);
    if (network->weights) __builtin_prefetch(&network->weights[edge]);
}

/* Visits every node in random order, and again whenever a neighbour moves elsewhere. */
static bool move_nodes(Optimiser *optimiser) {
    const Digraph *graph = &optimiser->network.graph;
    uint32_t count = graph->node_count, *queue = optimiser->queue; /* a ring of count + 1 */
    const uint32_t *community = optimiser->community;
    bool *queued = memset(optimiser->queued, true, count);
    tally_communities(optimiser);
    shuffle_nodes(optimiser);
    for (uint32_t head = 0, tail = count; head != tail; head = head == count ? 0 : head + 1) {
        uint32_t node = queue[head];
        queued[node] = false;
        if (head + 2 * LOOK_AHEAD < count) prefetch_nodes(&optimiser->network, queue + head);
        if (!account_for(optimiser, node)) return false;
        if (!move_node(optimiser, node)) continue;
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            uint32_t other = graph->target[edge];
            bool joins = !queued[other] & (community[other] != community[node]);
            queued[other] |= joins;
            queue[tail] = other;
            tail += joins;
            if (tail > count) tail = 0;
        }
    }
    return true;
}

/* The parts of communities that Leiden grows, each named after the node that it began with. */
typedef struct {
    uint32_t *of;
    double *strength;
    double *outward; /* the weight of its edges to the rest of its community */
    bool *grown;
} Parts;

static bool well_connected(const Optimiser *optimiser, const Parts *parts, uint32_t part) {
    double rest = optimiser->strength[optimiser->community[part]] - parts->strength[part];
    return parts->outward[part] >= optimiser->penalty * parts->strength[part] * rest;
}

static void join_best_part(Optimiser *optimiser, Parts *parts, uint32_t node) {
    uint32_t count = gather_links(optimiser, node, parts->of), best = node;
    double cost = optimiser->penalty * parts->strength[node], most = 0, shared = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t part = optimiser->touched[i];
        double link = optimiser->link[part], gain = link - cost * parts->strength[part];
        optimiser->link[part] = -1;
        if (gain < most || optimiser->community[part] != optimiser->community[node] ||
            !well_connected(optimiser, parts, part))
            continue;
        best = part;
        most = gain;
        shared = link;
    }
    if (best == node) return;
    parts->of[node] = best;
    parts->grown[best] = true;
    parts->strength[best] += parts->strength[node];
    parts->outward[best] += parts->outward[node] - 2 * shared;
}

/* Gives each node a part: a connected set within its community. */
static bool refine(Optimiser *optimiser, Parts *parts) {
    const Network *network = &optimiser->network;
    const Digraph *graph = &network->graph;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        double inside = 0;
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++)
            if (optimiser->community[graph->target[edge]] == optimiser->community[node])
                inside += network_weight(network, edge);
        parts->of[node] = node;
        parts->strength[node] = network->strength[node];
        parts->outward[node] = inside;
        parts->grown[node] = false;
    }
    shuffle_nodes(optimiser);
    for (uint32_t i = 0; i < graph->node_count; i++) {
        uint32_t node = optimiser->queue[i];
        if (!account_for(optimiser, node)) return false;
        if (!parts->grown[node] && well_connected(optimiser, parts, node))
            join_best_part(optimiser, parts, node);
    }
    return true;
}

/* Numbers the groups from 0 in order of their first nodes, and returns how many there are. */
static uint32_t renumber(Optimiser *optimiser, uint32_t *group) {
    uint32_t node_count = optimiser->network.graph.node_count, count = 0;
    uint32_t *number = memset(optimiser->touched, 0xff, node_count * sizeof *number);
    for (uint32_t node = 0; node < node_count; node++) {
        if (number[group[node]] == NO_ID) number[group[node]] = count++;
        group[node] = number[group[node]];
    }
    return count;
}

/* Starts from the communities in `found` and replaces them, contracting until nothing merges. */
static bool improve(Optimiser *optimiser, const Network *network, Parts *parts,
                    Communities *found) {
    uint32_t node_count = network->graph.node_count, *community = optimiser->community;
    optimiser->network = *network;
    memcpy(community, found->of, node_count * sizeof *community);
    for (uint32_t node = 0; node < node_count; node++) found->of[node] = node;
    for (Context *level = NULL;;) {
        uint32_t count = optimiser->network.graph.node_count;
        if (!report_progress(optimiser->cx, "communities", 1 - count / (node_count + 1.0)) ||
            !move_nodes(optimiser) || (optimiser->options->leiden && !refine(optimiser, parts)))
            return false;
        if (!optimiser->options->leiden) memcpy(parts->of, community, count * sizeof *community);
        renumber(optimiser, community);
        found->count = renumber(optimiser, parts->of);
        if (found->count == count) return true;
        for (uint32_t node = 0; node < node_count; node++)
            found->of[node] = parts->of[found->of[node]];
        for (uint32_t node = 0; node < count; node++) community[parts->of[node]] = community[node];
        Context *next = context_child(optimiser->cx);
        Network finer = optimiser->network;
        if (!next || !network_contract(next, &finer, parts->of, found->count, &optimiser->network))
            return false;
        context_free(level);
        level = next;
    }
}

static bool optimise(Context *cx, const Network *network, const CommunityOptions *options,
                     Communities *found) {
    size_t count = network->graph.node_count, room = count + 1;
    Optimiser optimiser = {cx,
                           options,
                           random_stream(options->seed, 0),
                           .penalty = network->total > 0 ? options->resolution / network->total : 0,
                           .community = NEW(cx, uint32_t, room),
                           .strength = NEW(cx, double, room),
                           .size = NEW(cx, uint32_t, room),
                           .empty = NEW(cx, uint32_t, room),
                           .queue = NEW(cx, uint32_t, room),
                           .queued = NEW(cx, bool, room),
                           .link = NEW(cx, double, room),
                           .touched = NEW(cx, uint32_t, room)};
    Parts parts = {NEW(cx, uint32_t, room), NEW(cx, double, room), NEW(cx, double, room),
                   NEW(cx, bool, room)};
    found->of = NEW(cx, uint32_t, room);
    if (failed(cx)) return false;
    for (uint32_t node = 0; node < count; node++) {
        found->of[node] = node;
        optimiser.link[node] = -1;
    }
    for (int round = 0; round < (options->leiden ? LEIDEN_ROUNDS : 1); round++)
        if (!improve(&optimiser, network, &parts, found)) return false;
    found->modularity = network_modularity(&optimiser.network, options->resolution);
    return !failed(cx);
}

bool find_communities(Context *cx, const Digraph *graph, const double *weights,
                      const CommunityOptions *options, Communities *communities) {
    Context *scratch = context_child(cx);
    uint32_t *of = NEW(cx, uint32_t, graph->node_count);
    if (!scratch || !of) return false;
    /* Up to a resolution of 1, a leaf never loses by joining its neighbour. */
    Network network;
    const uint32_t *host =
        network_build(scratch, graph, weights, options->resolution <= 1, &network);
    if (!host || !optimise(scratch, &network, options, communities)) return false;
    for (uint32_t node = 0; node < graph->node_count; node++)
        of[node] = communities->of[host[node]];
    communities->of = of;
    context_free(scratch);
    return true;
}
