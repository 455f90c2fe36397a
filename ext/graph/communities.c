/* Louvain (Blondel and others, 2008) moves nodes between communities, contracts each community to
 * a node, and repeats. Leiden (Traag and others, 2019) contracts connected parts of them instead.
 */
#include "graph/communities.h"

#include "graph/moves.h"
#include "graph/ranges.h"

#include <string.h>

enum { LEIDEN_ROUNDS = 2 };

/* The parts of communities that Leiden grows, each named after the node that it began with. */
typedef struct {
    double strength;
    double outward; /* the weight of its edges to the rest of its community */
    uint32_t community;
    bool grown;
} Part;

typedef struct {
    const Division *division;
    uint32_t *part_of;
    Part *parts;
    Links links;
} Refiner;

static void begin_parts(void *arg, Range range) {
    const Refiner *refiner = arg;
    const Network *network = &refiner->division->network;
    const Digraph *graph = &network->graph;
    const uint32_t *community = refiner->division->community;
    for (uint32_t node = range.begin; node < range.end; node++) {
        double inside = 0;
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            PREFETCH_TARGET(community, graph, edge, graph->edge_count);
            inside +=
                network_weight(network, edge) * (community[graph->target[edge]] == community[node]);
        }
        refiner->part_of[node] = node;
        refiner->parts[node] = (Part){network->strength[node], inside, community[node], false};
    }
}

static bool well_connected(const Division *division, const Part *part) {
    double rest = division->strength[part->community] - part->strength;
    return part->outward >= division->penalty * part->strength * rest;
}

static void join_best_part(const Refiner *refiner, uint32_t node, const uint32_t *neighbours) {
    const Division *division = refiner->division;
    Links links = refiner->links;
    Part *parts = refiner->parts, own = parts[node];
    uint32_t count = links_gather(links, &division->network, node, neighbours), best = node;
    double cost = division->penalty * own.strength, most = 0, shared = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t number = links.touched[i];
        const Part *part = &parts[number];
        double link = links.weight[number], gain = link - cost * part->strength;
        links.weight[number] = UNTOUCHED;
        if (part->community != own.community || gain < most || !well_connected(division, part))
            continue;
        best = number;
        most = gain;
        shared = link;
    }
    if (best == node) return;
    refiner->part_of[node] = best;
    parts[best].grown = true;
    parts[best].strength += own.strength;
    parts[best].outward += own.outward - 2 * shared;
}

/* Gives each node a part: a connected set within its community. */
static bool refine(Context *cx, Division *division, uint32_t *part_of) {
    enum { STEP = 32 };
    const Network *network = &division->network;
    uint32_t count = network->graph.node_count;
    Neighbours list = {.cx = context_child(cx)}, coming = {.cx = list.cx};
    if (!list.cx) return false;
    Refiner refiner = {division, part_of, .parts = NEW(list.cx, Part, count)};
    const uint32_t *order = shuffled_nodes(list.cx, division);
    if (!links_init(list.cx, count, &refiner.links) ||
        !parallel_rows(cx, &network->graph, begin_parts, &refiner))
        return false;
    for (size_t i = 0, work = 0; i < count; i++) {
        uint32_t node = order[i];
        if (i % STEP == 0) { /* these parts may yet change, so they serve only to warm the cache */
            size_t size = MIN(STEP, count - i), edges = 0;
            const uint32_t *parts = network_neighbours(network, order + i, size, part_of, &coming);
            for (size_t j = 0; j < size; j++) edges += out_degree(&network->graph, order[i + j]);
            for (size_t j = 0; parts && j < MIN(edges, RANGE_SIZE / 8); j++) {
                __builtin_prefetch(&refiner.parts[parts[j]]);
                __builtin_prefetch(&refiner.links.weight[parts[j]]);
            }
            if (!parts || !worked_on(cx, &work, size + edges)) return false;
        }
        if (refiner.parts[node].grown || !well_connected(division, &refiner.parts[node])) continue;
        const uint32_t *neighbours = network_neighbours(network, &node, 1, part_of, &list);
        if (!neighbours) return false;
        join_best_part(&refiner, node, neighbours);
    }
    context_free(list.cx);
    return true;
}

/* Numbers the groups from 0 in order of their first nodes, and returns how many there are. */
static uint32_t renumber(Context *cx, uint32_t *group, uint32_t node_count) {
    uint32_t count = 0, *number = NEW(cx, uint32_t, node_count);
    if (!number) return 0;
    memset(number, 0xff, node_count * sizeof *number);
    for (uint32_t node = 0; node < node_count && still_going(cx, node); node++) {
        __builtin_prefetch(&number[group[MIN(node + PREFETCH_ROWS, node_count - 1)]], 1);
        uint32_t known = number[group[node]];
        group[node] = number[group[node]] = MIN(known, count);
        count += known == NO_ID;
    }
    memory_free(number);
    return count;
}

/* Starts from the communities in `found` and replaces them, contracting until nothing merges. */
static bool improve(Context *cx, const CommunityOptions *options, Network network,
                    Division *division, Communities *found) {
    uint32_t node_count = network.graph.node_count, *community = division->community;
    uint32_t *part_of = options->leiden ? NEW(cx, uint32_t, node_count) : community;
    if (!part_of) return false;
    division->network = network;
    memcpy(community, found->of, node_count * sizeof *community);
    for (uint32_t node = 0; node < node_count; node++) found->of[node] = node;
    for (Context *level = NULL;;) {
        uint32_t count = division->network.graph.node_count;
        if (!report_progress(cx, "communities", 1 - count / (node_count + 1.0)) ||
            !move_nodes(cx, division) || (options->leiden && !refine(cx, division, part_of)))
            return false;
        if (options->leiden) renumber(cx, community, count);
        found->count = renumber(cx, part_of, count);
        if (failed(cx) || found->count == count) break;
        Context *next = context_child(cx);
        Network finer = division->network;
        if (!next || !network_contract(next, &finer, part_of, found->count, &division->network) ||
            !look_up_all(cx, found->of, node_count, part_of))
            return false;
        for (uint32_t node = 0; options->leiden && node < count; node++)
            community[part_of[node]] = community[node];
        for (uint32_t node = 0; !options->leiden && node < found->count; node++)
            community[node] = node;
        context_free(level);
        level = next;
    }
    found->modularity = network_modularity(&division->network, options->resolution);
    return !failed(cx);
}

bool find_communities(Context *cx, const Digraph *graph, const double *weights,
                      const CommunityOptions *options, Communities *communities) {
    Context *scratch = context_child(cx);
    if (!scratch) return false;
    /* Up to a resolution of 1, a leaf never loses by joining its neighbour. */
    Network network;
    uint32_t *host = network_build(scratch, graph, weights, options->resolution <= 1, &network);
    if (!host) return false;
    uint32_t count = network.graph.node_count, *of = NEW(cx, uint32_t, graph->node_count);
    Division division = {network, network.total > 0 ? options->resolution / network.total : 0,
                         NEW(scratch, uint32_t, count), NEW(scratch, double, count),
                         random_stream(options->seed, 0)};
    communities->of = NEW(scratch, uint32_t, count);
    if (failed(cx)) return false;
    for (uint32_t node = 0; node < count; node++) communities->of[node] = node;
    for (int round = 0; round < (options->leiden ? LEIDEN_ROUNDS : 1); round++)
        if (!improve(scratch, options, network, &division, communities)) return false;
    memcpy(of, host, graph->node_count * sizeof *of);
    bool done = look_up_all(cx, of, graph->node_count, communities->of);
    communities->of = of;
    context_free(scratch);
    return done;
}
