/* Nodes with one edge are substituted away, and what returns to a node through them is summed as a
 * series. That solves trees, rings and a hub's satellites. Only the rest, the core, is iterated. */
#include "graph/visits.h"

#include "base/cpu.h"
#include "graph/forest.h"
#include "graph/ranges.h"

#include <string.h>

/* What a node receives comes to the core node `core`, if that is not NO_ID, after so many steps. */
typedef struct {
    uint32_t core, steps;
} Outlet;

typedef struct {
    uint32_t from, to;
    double chance;
} Link;

typedef struct {
    uint32_t next;   /* first its number of senders, then the place for the next one */
    uint32_t latest; /* sender */
} Inbox;

typedef struct {
    Context *cx;
    Walk walk;
    Forest forest;
    Outlet *outlets;
    double *survival; /* by steps */
    /* The core has the edges of its nodes, but its `target` is not set. */
    Digraph core;
    uint32_t *nodes;
    double *scale;       /* by core node: turns its departures and an edge's weight into a flow */
    Link *links;         /* each range's begin at the number of its first edge */
    uint32_t *link_ends; /* by range */
    uint32_t *rows;      /* by core node: its number in the inflows */
} Folded;

static inline double weight_of(const Walk *walk, uint32_t edge) {
    return walk->weights ? walk->weights[edge] : 1;
}

static void find_parents(void *arg, Range range) {
    const Folded *folded = arg;
    const Digraph *graph = folded->walk.graph;
    for (size_t node = range.begin; node < range.end; node++) {
        uint32_t single = folded->walk.passes[node] & (out_degree(graph, node) == 1);
        folded->forest.parent[node] = graph->target[graph->first[node]] | (single - 1);
    }
}

static bool find_core(Folded *folded) {
    Context *cx = folded->cx;
    const Digraph *graph = folded->walk.graph;
    uint32_t *parent = folded->forest.parent = NEW(cx, uint32_t, graph->node_count);
    if (!parent || !parallel_ranges(cx, graph->node_count, find_parents, folded) ||
        !forest_build(cx, parent, graph->node_count, &folded->forest))
        return false;
    size_t most = MIN(graph->node_count, graph->edge_count) - folded->forest.count + 1;
    uint32_t *nodes = folded->nodes = NEW(cx, uint32_t, most), *first = NEW(cx, uint32_t, most);
    Outlet *outlets = folded->outlets = NEW(cx, Outlet, graph->node_count);
    if (failed(cx)) return false;
    uint32_t count = first[0] = 0;
    for (uint32_t node = 0; node < graph->node_count && still_going(cx, node); node++) {
        uint32_t in_core = folded->walk.passes[node] & (parent[node] == NO_ID);
        outlets[node] = (Outlet){count | (in_core - 1), 0};
        nodes[count] = node;
        count += in_core;
    }
    for (uint32_t i = 0; i < count; i++) first[i + 1] = first[i] + out_degree(graph, nodes[i]);
    folded->core = (Digraph){count, first[count], .first = first};
    return keep_going(cx);
}

static bool follow_trees(Folded *folded) {
    const Forest *forest = &folded->forest;
    Outlet *outlets = folded->outlets;
    uint32_t most = 0;
    for (uint32_t i = 0; i < forest->count && still_going(folded->cx, i); i++) {
        __builtin_prefetch(
            &outlets[forest->parent[forest->order[MIN(i + PREFETCH_ROWS, forest->count - 1)]]]);
        uint32_t node = forest->order[i];
        Outlet onward = outlets[forest->parent[node]];
        outlets[node] = (Outlet){onward.core, onward.steps + 1};
        most = MAX(most, onward.steps + 1);
    }
    double *survival = folded->survival = NEW(folded->cx, double, most + 1);
    for (uint32_t steps = 0; survival && steps <= most; steps++)
        survival[steps] = steps ? survival[steps - 1] * folded->walk.damping : 1;
    return !failed(folded->cx);
}

/* A node's departures leave out the steps that come straight back. Their weight is found without a
 * subtraction, as it may be dust beside the rest. */
static void link_nodes(void *arg, Range range) {
    const Folded *folded = arg;
    const Walk walk = folded->walk;
    const Digraph graph = *walk.graph;
    const Outlet *outlets = folded->outlets;
    Link *link = folded->links + folded->core.first[range.begin];
    for (uint32_t from = range.begin; from < range.end; from++) {
        uint32_t node = folded->nodes[from], end = graph.first[node + 1];
        long double departing = 0;
        for (uint32_t edge = graph.first[node]; edge < end; edge++) {
            PREFETCH_TARGET(outlets, &graph, edge, graph.edge_count);
            Outlet outlet = outlets[graph.target[edge]];
            double weight = weight_of(&walk, edge), survival = folded->survival[outlet.steps];
            bool returns = outlet.core == from;
            departing += weight * (1 - returns * walk.damping * survival);
            *link = (Link){from, outlet.core, weight * survival};
            link += !returns & (outlet.core != NO_ID);
        }
        folded->scale[from] = walk.damping / (double)departing;
    }
    folded->link_ends[range.number] = link - folded->links;
}

static bool link_core(Folded *folded) {
    Context *cx = folded->cx;
    folded->scale = NEW(cx, double, folded->core.node_count);
    folded->links = NEW(cx, Link, folded->core.edge_count);
    folded->link_ends = NEW(cx, uint32_t, row_range_count(&folded->core));
    return !failed(cx) && parallel_rows(cx, &folded->core, link_nodes, folded);
}

static const Link *first_link(const Folded *folded, size_t range) {
    return folded->links + folded->core.first[row_range(&folded->core, range).begin];
}

/* Links with the same ends come one after another at their recipient, and become one. */
static bool count_senders(const Folded *folded, Inbox *inboxes) {
    for (uint32_t to = 0; to < folded->core.node_count; to++) inboxes[to] = (Inbox){0, NO_ID};
    for (size_t range = 0; range < row_range_count(&folded->core); range++) {
        const Link *end = folded->links + folded->link_ends[range];
        for (const Link *link = first_link(folded, range); link < end; link++) {
            if (end - link > PREFETCH_ROWS) __builtin_prefetch(&inboxes[link[PREFETCH_ROWS].to], 1);
            Inbox *inbox = &inboxes[link->to];
            *inbox = (Inbox){inbox->next + (inbox->latest != link->from), link->from};
        }
        if (!keep_going(folded->cx)) return false;
    }
    return true;
}

/* Short rows come first, by length, which lets the processor foresee where each ends. */
static bool number_rows(Folded *folded, Inbox *inboxes, Digraph *senders) {
    enum { LONG_ROW = 63 };
    uint32_t count = folded->core.node_count, next_row[LONG_ROW + 2] = {0};
    uint32_t *rows = folded->rows = NEW(folded->cx, uint32_t, count);
    uint32_t *first = NEW(folded->cx, uint32_t, count + 1);
    if (!rows || !first) return false;
    for (uint32_t node = 0; node < count; node++) next_row[MIN(inboxes[node].next, LONG_ROW) + 1]++;
    for (int length = 0; length < LONG_ROW; length++) next_row[length + 1] += next_row[length];
    for (uint32_t node = 0; node < count && still_going(folded->cx, node); node++) {
        rows[node] = next_row[MIN(inboxes[node].next, LONG_ROW)]++;
        first[rows[node] + 1] = inboxes[node].next;
    }
    if (failed(folded->cx)) return false;
    first[0] = 0;
    for (uint32_t row = 0; row < count; row++) first[row + 1] += first[row];
    for (uint32_t node = 0; node < count; node++) inboxes[node] = (Inbox){first[rows[node]], NO_ID};
    *senders = (Digraph){count, first[count], first, NEW(folded->cx, uint32_t, first[count])};
    return keep_going(folded->cx);
}

static void deliver_links(const Folded *folded, size_t range, Inbox *inboxes, Inflows *inflows) {
    uint32_t *senders = inflows->senders.target;
    double *chances = inflows->chances;
    const Link *end = folded->links + folded->link_ends[range];
    for (const Link *link = first_link(folded, range); link < end; link++) {
        if (end - link > PREFETCH_ROWS) {
            uint32_t soon = inboxes[link[PREFETCH_ROWS / 2].to].next;
            __builtin_prefetch(&inboxes[link[PREFETCH_ROWS].to], 1);
            __builtin_prefetch(&senders[soon], 1);
            __builtin_prefetch(&chances[soon], 1);
        }
        Inbox *inbox = &inboxes[link->to];
        bool repeats = inbox->latest == link->from;
        uint32_t edge = inbox->next - repeats;
        *inbox = (Inbox){edge + 1, link->from};
        senders[edge] = folded->rows[link->from];
        chances[edge] += link->chance * folded->scale[link->from];
    }
}

static bool find_inflows(Folded *folded, const double *mass, Inflows *inflows) {
    Context *cx = folded->cx;
    const Forest *forest = &folded->forest;
    uint32_t count = folded->core.node_count;
    Inbox *inboxes = NEW(cx, Inbox, count);
    if (!inboxes || !count_senders(folded, inboxes) ||
        !number_rows(folded, inboxes, &inflows->senders) ||
        !(inflows->chances = zeroed_in_ranges(cx, inflows->senders.edge_count, sizeof(double))))
        return false;
    for (size_t range = 0; range < row_range_count(&folded->core) && keep_going(cx); range++)
        deliver_links(folded, range, inboxes, inflows);
    memory_free(folded->links);
    memory_free(inboxes);
    double *supply = inflows->supply = NEW(cx, double, count);
    if (failed(cx)) return false;
    for (uint32_t i = 0; i < count; i++) supply[folded->rows[i]] = mass[folded->nodes[i]];
    for (uint32_t i = 0; i < forest->count && still_going(cx, i); i++) {
        Outlet outlet = folded->outlets[forest->order[i]];
        if (outlet.core != NO_ID)
            supply[folded->rows[outlet.core]] +=
                mass[forest->order[i]] * folded->survival[outlet.steps];
    }
    memory_free(folded->outlets);
    return keep_going(cx);
}

static bool spread(const Folded *folded, const double *departures, double *mass) {
    const Walk walk = folded->walk;
    const Digraph graph = *walk.graph;
    const Forest *forest = &folded->forest;
    for (size_t number = 0; number < row_range_count(&folded->core); number++) {
        Range range = row_range(&folded->core, number);
        for (size_t i = range.begin; i < range.end; i++) {
            uint32_t node = folded->nodes[i], end = graph.first[node + 1];
            double rate = folded->scale[i] * departures[folded->rows[i]];
            for (uint32_t edge = graph.first[node]; edge < end; edge++) {
                PREFETCH_TARGET(mass, &graph, edge, graph.edge_count);
                mass[graph.target[edge]] += rate * weight_of(&walk, edge);
            }
        }
        if (!keep_going(folded->cx)) return false;
    }
    for (uint32_t i = forest->count; i-- > 0 && still_going(folded->cx, i);) {
        __builtin_prefetch(&mass[forest->parent[forest->order[i - MIN(i, PREFETCH_ROWS)]]], 1);
        mass[forest->parent[forest->order[i]]] += walk.damping * mass[forest->order[i]];
    }
    return !failed(folded->cx);
}

bool walk_visits(Context *cx, const Walk *walk, SweepGoal goal, double *mass) {
    Folded folded = {context_child(cx), .walk = *walk};
    Inflows inflows;
    const double *departures = NULL;
    if (folded.cx && find_core(&folded) && follow_trees(&folded) && link_core(&folded) &&
        find_inflows(&folded, mass, &inflows))
        departures = sweeps_solve(folded.cx, &inflows, goal);
    bool solved = departures && spread(&folded, departures, mass);
    context_free(folded.cx);
    return solved;
}
