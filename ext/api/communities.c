/* graph_communities and graph_components: the graph's addresses in groups. */
#include "graph/communities.h"
#include "api/structure_call.h"
#include "base/sort.h"
#include "graph/components.h"
#include "graph/ranges.h"

/* `group` gives each node a number below `count`; not all of them need be in use. */
typedef struct {
    const Structure *structure;
    const uint32_t *group;
    uint32_t count;
    uint32_t *size; /* by group */
} Grouping;

/* Lists the groups, of which those that share their size with another come in order of their
 * lowest addresses. The addresses of the others, which are often huge, are never read. */
static uint32_t *list_groups(Call *call, const Grouping *grouping, uint32_t *listed) {
    const uint32_t *group = grouping->group, *size = grouping->size;
    uint32_t node_count = grouping->structure->graph.node_count, tied = 0, count = 0;
    uint32_t *as_large = zeroed_in_ranges(call->cx, node_count + 1, sizeof *as_large);
    uint32_t *nodes = NEW(call->cx, uint32_t, node_count);
    uint32_t *groups = NEW(call->cx, uint32_t, grouping->count);
    bool *seen = NEW_ZEROED(call->cx, bool, grouping->count);
    if (failed(call->cx)) return NULL;
    for (uint32_t i = 0; i < grouping->count; i++) as_large[size[i]]++;
    for (uint32_t i = 0; i < grouping->count; i++)
        if (size[i] && as_large[size[i]] == 1) groups[count++] = i;
    for (uint32_t node = 0; node < node_count && still_going(call->cx, node); node++)
        if (as_large[size[group[node]]] > 1) nodes[tied++] = node;
    if (failed(call->cx) ||
        !source_sort_by_address(call->source, nodes, tied, grouping->structure->ids))
        return NULL;
    for (uint32_t i = 0; i < tied && still_going(call->cx, i); i++) {
        if (!seen[group[nodes[i]]]) groups[count++] = group[nodes[i]];
        seen[group[nodes[i]]] = true;
    }
    *listed = count;
    return groups;
}

/* By group: its rank from 1, largest first. */
static uint32_t *rank_groups(Call *call, const Grouping *grouping) {
    uint32_t count = 0, *groups = list_groups(call, grouping, &count);
    uint64_t *keys = NEW(call->cx, uint64_t, count);
    uint32_t *rank = NEW(call->cx, uint32_t, grouping->count);
    if (failed(call->cx)) return NULL;
    for (uint32_t i = 0; i < count; i++) keys[i] = ~grouping->size[groups[i]];
    if (!sort_items(call->cx, keys, groups, count)) return NULL;
    for (uint32_t i = 0; i < count; i++) rank[groups[i]] = i + 1;
    return rank;
}

static void result_by_group(Call *call, const char *column, const Grouping *grouping,
                            const uint32_t *values) {
    uint32_t count = grouping->structure->graph.node_count;
    uint32_t *cells = NEW(call->cx, uint32_t, count);
    if (!values || !cells) return;
    if (copy_in_ranges(call->cx, cells, grouping->group, count * sizeof *cells) &&
        look_up_all(call->cx, cells, count, values))
        result_ids(call, column, cells);
}

static void list_members(Call *call, const char *column, Grouping grouping) {
    if (!(grouping.size = NEW_ZEROED(call->cx, uint32_t, grouping.count))) return;
    for (uint32_t node = 0;
         node < grouping.structure->graph.node_count && still_going(call->cx, node); node++)
        grouping.size[grouping.group[node]]++;
    if (failed(call->cx)) return;
    result_nodes(call, grouping.structure);
    if (result_wants(call, column))
        result_by_group(call, column, &grouping, rank_groups(call, &grouping));
    result_by_group(call, "size", &grouping, grouping.size);
    if (!failed(call->cx)) result_rank_by(call, "size");
    result_notes(call, &(Text){.cx = call->cx});
}

static void read_modularity(sqlite3_context *sql, const void *communities, size_t row) {
    (void)row;
    sqlite3_result_double(sql, ((const Communities *)communities)->modularity);
}

static void graph_communities(Call *call) {
    const GraphCall *graph = graph_open_weighted(call);
    if (!graph) return;
    const Structure *structure = &graph->structure;
    CommunityOptions options = {argument_is(call, "method", "leiden"),
                                argument_real(call, "resolution"), argument_integer(call, "seed")};
    Communities *found = NEW(call->cx, Communities, 1);
    if (failed(call->cx) ||
        !find_communities(call->cx, &structure->graph, structure->weights, &options, found))
        return;
    list_members(call, "community", (Grouping){structure, found->of, .count = found->count});
    result_computed(call, "modularity", read_modularity, found);
}

static void graph_components(Call *call) {
    const GraphCall *graph = graph_open(call, 0);
    if (!graph) return;
    const Structure *structure = &graph->structure;
    Components found = {.count = structure->graph.node_count};
    if (argument_is(call, "kind", "strong"))
        strong_components(call->cx, &structure->graph, NULL, 0, &found);
    else
        found.of = weak_components(call->cx, &structure->graph);
    if (!failed(call->cx))
        list_members(call, "component", (Grouping){structure, found.of, .count = found.count});
}

static const Argument COMMUNITY_ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"method", ARGUMENT_CHOICE, "Leiden's communities are connected", .choices = "louvain|leiden"},
    {"weight", ARGUMENT_CHOICE, "what a pair of addresses weighs", .choices = "none|count|amount"},
    {"resolution", ARGUMENT_REAL, "higher gives smaller communities", .fallback = "1", .high = 1e9},
    SEED_ARGUMENT,
    STRUCTURE_ARGUMENTS,
    {NULL},
};

static const Column COMMUNITY_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "each address in the graph"},
    {"community", COLUMN_INTEGER, "from 1, largest first"},
    {"size", COLUMN_INTEGER, "the community's addresses"},
    {"modularity", COLUMN_REAL, "of the whole division, at the resolution"},
    NOTE_COLUMN,
    {NULL},
};

static const Argument COMPONENT_ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"kind", ARGUMENT_CHOICE, "linked either way, or each able to reach every other",
     .choices = "weak|strong"},
    STRUCTURE_ARGUMENTS,
    {NULL},
};

static const Column COMPONENT_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "each address in the graph"},
    {"component", COLUMN_INTEGER, "from 1, largest first"},
    {"size", COLUMN_INTEGER, "the component's addresses"},
    NOTE_COLUMN,
    {NULL},
};

static const TableFunction TABLES[] = {
    {"graph_communities", "Groups of addresses that deal mostly with each other, largest first.",
     "SELECT DISTINCT community, size, modularity FROM graph_communities('sample') LIMIT 10",
     COMMUNITY_ARGUMENTS, COMMUNITY_COLUMNS, .run = graph_communities},
    {"graph_components", "The connected components of the graph, largest first.",
     "SELECT DISTINCT component, size FROM graph_components('sample') LIMIT 10",
     COMPONENT_ARGUMENTS, COMPONENT_COLUMNS, .run = graph_components},
    {NULL},
};

const FunctionGroup COMMUNITY_FUNCTIONS = {STRUCTURE_TOPIC, .tables = TABLES};
