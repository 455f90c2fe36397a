/* recirculating_clusters: groups of addresses that pass funds round among themselves. */
#include "api/flow_call.h"
#include "base/sort.h"
#include "graph/closure.h"
#include "graph/partners.h"
#include "graph/steady.h"

typedef struct {
    const uint32_t *members; /* by address */
    uint32_t size;
    double closure, lift, received;
    bool flagged;
} Cluster;

typedef struct {
    Source *source;
    Closure closure;
    Cluster *clusters;
    uint32_t count;
    size_t capacity;
} Screen;

static double real_or(const Call *call, const char *argument, double otherwise) {
    return argument_given(call, argument) ? argument_real(call, argument) : otherwise;
}

/* The paper proposes the addresses of middling probability. */
static const bool *middling_addresses(Call *call, Flow *flow, Text *notes) {
    Start start;
    Steady steady;
    double low = real_or(call, "tau_low", 1e-12), high = real_or(call, "tau_high", 1);
    if (low > high) context_fail(call->cx, SQLITE_ERROR, "tau_low must not be above tau_high");
    if (failed(call->cx) || !flow_build_from(call, flow, EDGE_COUNTS, &start, notes) ||
        !steady_solve(flow, NULL, &start, &steady))
        return NULL;
    bool *middling = NEW(call->cx, bool, flow->address_count);
    if (!middling) return NULL;
    for (uint32_t address = 0; address < flow->address_count; address++) {
        double probability = steady_probability(&steady, address);
        middling[address] = probability >= low && probability <= high;
    }
    return middling;
}

/* Builds the flow, too. */
static bool choose_rule(Call *call, Flow *flow, LinkRule *rule, Text *notes) {
    enum { COMPONENTS, PAPER };
    bool paper = argument_choice(call, "method") == PAPER;
    *rule = (LinkRule){argument_integer(call, "min_count"),
                       real_or(call, "min_probability", paper ? 0 : 0.25), .mutual = paper};
    if (paper) return (rule->eligible = middling_addresses(call, flow, notes)) != NULL;
    if (argument_given(call, "start") || argument_given(call, "tau_low") ||
        argument_given(call, "tau_high"))
        return fail(call->cx, "start, tau_low and tau_high need method = 'paper'");
    return flow_build(flow, EDGE_COUNTS);
}

static bool score_candidates(Call *call, Screen *screen, const Components *candidates) {
    double min_closure = argument_real(call, "min_closure"),
           min_lift = argument_real(call, "min_lift");
    const Edges *edges = &screen->closure.flow->edges;
    const int64_t *received = node_totals(call->cx, &edges->graph, edges->counts, true);
    int64_t transfers = 0;
    for (uint32_t id = 0; received && id < edges->graph.node_count; id++) transfers += received[id];
    for (uint32_t number = 0; received && number < candidates->count; number++) {
        uint32_t size = component_size(candidates, number);
        uint32_t *members = candidates->members + candidates->first[number];
        if (size < 2) continue;
        if (!keep_going(call->cx) || !source_sort_by_address(screen->source, members, size, NULL) ||
            !RESERVE(call->cx, screen->clusters, screen->capacity, screen->count + 1))
            return false;
        Cluster cluster = {members, size,
                           .closure = closure_score(&screen->closure, members, size)};
        cluster.lift = closure_lift(&screen->closure, cluster.closure, size);
        cluster.flagged = cluster.closure >= min_closure && cluster.lift > min_lift;
        for (uint32_t i = 0; i < size; i++) cluster.received += (double)received[members[i]];
        cluster.received /= (double)transfers;
        screen->clusters[screen->count++] = cluster;
    }
    return received != NULL;
}

static int compare_clusters(void *arg, uint32_t a, uint32_t b) {
    const Screen *screen = arg;
    const Cluster *x = &screen->clusters[a], *y = &screen->clusters[b];
    if (x->flagged != y->flagged) return y->flagged - x->flagged;
    if (x->closure != y->closure) return x->closure < y->closure ? 1 : -1;
    if (x->size != y->size) return x->size < y->size ? 1 : -1;
    return key_compare(source_address(screen->source, x->members[0]),
                       source_address(screen->source, y->members[0]), ADDRESS_WIDTH);
}

static void list_clusters(Call *call, Screen *screen) {
    uint32_t *order = NEW(call->cx, uint32_t, screen->count);
    if (!order) return;
    for (uint32_t i = 0; i < screen->count; i++) order[i] = i;
    if (!sort_by(call->cx, order, screen->count, compare_clusters, screen)) return;
    for (uint32_t rank = 0; rank < screen->count && keep_going(call->cx); rank++) {
        const Cluster *cluster = &screen->clusters[order[rank]];
        for (uint32_t i = 0; i < cluster->size; i++) {
            result_add_row(call);
            put_integer(call, "cluster", rank + 1);
            put_integer(call, "address", cluster->members[i]);
            put_integer(call, "size", cluster->size);
            put_real(call, "closure", cluster->closure);
            put_real(call, "lift", cluster->lift);
            put_integer(call, "flagged", cluster->flagged);
            put_real(call, "random_closure", closure_baseline(&screen->closure, cluster->size));
            put_real(call, "received_share", cluster->received);
        }
    }
}

static void recirculating_clusters(Call *call) {
    Flow *flow = flow_open(call, 0);
    Screen screen = {.source = call->source};
    Text notes = {.cx = call->cx};
    LinkRule rule;
    Components candidates;
    if (!flow || !choose_rule(call, flow, &rule, &notes) || !closure_init(&screen.closure, flow) ||
        !closure_candidates(&screen.closure, &rule, &candidates) ||
        !score_candidates(call, &screen, &candidates))
        return;
    list_clusters(call, &screen);
    result_notes(call, &notes);
}

static const Argument ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"method", ARGUMENT_CHOICE, "cycles of likely steps, or the paper's mutual pairs",
     .choices = "components|paper"},
    FLOW_WEIGHT_ARGUMENT,
    FLOW_ARGUMENTS,
    {"min_count", ARGUMENT_INTEGER, "the fewest transfers that link two addresses", .fallback = "1",
     .low = 1, .high = 1e18},
    {"min_probability", ARGUMENT_REAL,
     "the least share of its sender's payments that a link has; default 0.25, or 0 for paper",
     .high = 1},
    {"min_closure", ARGUMENT_REAL, "the least closure that is flagged", .fallback = "0.5",
     .high = 1},
    {"min_lift", ARGUMENT_REAL, "a flagged cluster's lift is above this", .fallback = "10",
     .high = 1e18},
    {"tau_low", ARGUMENT_REAL, "paper: a member's least steady-state probability; default 1e-12",
     .high = 1},
    {"tau_high", ARGUMENT_REAL, "paper: its greatest; default 1", .high = 1},
    START_ARGUMENT,
    UNKNOWN_ARGUMENT,
    LABELS_ARGUMENT,
    LEDGER_ARGUMENT,
    {NULL},
};

static const Column COLUMNS[] = {
    {"cluster", COLUMN_INTEGER, "from 1: the flagged first, then by closure and size"},
    {"address", COLUMN_ADDRESS, "a member; each can reach every other"},
    {"size", COLUMN_INTEGER, "the cluster's addresses"},
    {"closure", COLUMN_REAL, "its closure_score"},
    {"lift", COLUMN_REAL, "its closure_lift"},
    {"flagged", COLUMN_INTEGER, "1 if it passes min_closure and min_lift"},
    {"random_closure", COLUMN_REAL, "the mean closure of all sets of that size"},
    {"received_share", COLUMN_REAL, "the share of all transfers that go to the cluster"},
    FLOW_NOTE_COLUMN,
    {NULL},
};

static const TableFunction TABLES[] = {
    {"recirculating_clusters",
     "Groups of addresses that pass funds round among themselves, as wash traders do.",
     "SELECT cluster, address, closure FROM recirculating_clusters('sample') WHERE flagged",
     ARGUMENTS, COLUMNS, .run = recirculating_clusters},
    {NULL},
};

const FunctionGroup CLUSTER_FUNCTIONS = {FLOW_TOPIC, .tables = TABLES};
