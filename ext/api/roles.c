/* structural_roles: clusters of like embeddings, and their names. */
#include "api/learn_call.h"
#include "base/sort.h"
#include "learn/kmeans.h"

static const char *const ROLES[] = {"core infrastructure", "active routing layer", "holders",
                                    "retail/leaf"};
enum { NAMED_ROLES = COUNT_OF(ROLES) - 1 };

typedef struct {
    double size, cores, counterparties;
} Group;

static int compare_groups(void *arg, uint32_t a, uint32_t b) {
    const Group *x = (const Group *)arg + a, *y = (const Group *)arg + b;
    double lead = x->cores * y->size - y->cores * x->size;
    if (lead == 0) lead = x->counterparties * y->size - y->counterparties * x->size;
    return (lead < 0) - (lead > 0);
}

/* Whether the labels are enough to name the clusters. */
static bool judge_labels(Learning *learning, const Group *groups, const uint32_t *order, int k) {
    int cores = 0, with_cores = 0;
    for (int i = 0; i < k; i++) cores += (int)groups[i].cores;
    while (with_cores < k && groups[order[with_cores]].cores) with_cores++;
    if (cores < FEWEST_IN_CLASS)
        text_add_note(
            &learning->notes,
            text_format(learning->cx,
                        "naming roles needs at least %d addresses labelled exchange, dex, "
                        "bridge or defi, and the graph has %d; use import_labels",
                        FEWEST_IN_CLASS, cores));
    else if (with_cores < MIN(k, NAMED_ROLES))
        text_add_note(
            &learning->notes,
            text_format(learning->cx,
                        "clusters from %d on hold no core address, so their order and roles "
                        "follow their mean counterparties",
                        with_cores + 1));
    return cores >= FEWEST_IN_CLASS;
}

/* Numbers the clusters by their share of core addresses, and names them in that order. */
static void report_clusters(Learning *learning, const uint8_t *clusters, int k) {
    Call *call = learning->call;
    const bool *core = learning_labelled(learning, false);
    const double *counterparties = learning_feature(learning, FEATURE_COUNTERPARTIES);
    uint32_t *numbers = NEW(call->cx, uint32_t, learning->count),
             *is_core = NEW(call->cx, uint32_t, learning->count);
    uint8_t *roles = NEW(call->cx, uint8_t, learning->count);
    if (failed(call->cx)) return;
    Group groups[MOST_CLUSTERS] = {{0}};
    uint32_t order[MOST_CLUSTERS], places[MOST_CLUSTERS];
    for (uint32_t node = 0; node < learning->count; node++) {
        groups[clusters[node]].size++;
        groups[clusters[node]].cores += is_core[node] = core[node];
        groups[clusters[node]].counterparties += counterparties[node];
    }
    for (int i = 0; i < k; i++) order[i] = i;
    if (!sort_by(call->cx, order, k, compare_groups, groups)) return;
    for (int i = 0; i < k; i++) places[order[i]] = i;
    for (uint32_t node = 0; node < learning->count; node++) {
        numbers[node] = places[clusters[node]] + 1;
        roles[node] = MIN(places[clusters[node]], NAMED_ROLES);
    }
    result_ids(call, "cluster", numbers);
    result_ids(call, "is_core", is_core);
    if (judge_labels(learning, groups, order, k)) result_words(call, "role", roles, ROLES);
}

static void report_features(Learning *learning) {
    static const Feature SHOWN[] = {FEATURE_COUNTERPARTIES, FEATURE_IN_DEGREE, FEATURE_OUT_DEGREE,
                                    FEATURE_BETWEENNESS};
    Call *call = learning->call;
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++)
        if (result_wants(call, FEATURE_NAMES[SHOWN[i]]))
            result_reals(call, FEATURE_NAMES[SHOWN[i]], learning_feature(learning, SHOWN[i]));
    const double *balances =
        result_wants(call, "balance") ? learning_balances(learning, false) : NULL;
    if (balances) result_reals(call, "balance", balances);
}

static void structural_roles(Call *call) {
    int k = (int)argument_integer(call, "k");
    Learning *learning = learning_open(call, EDGE_SUMS, 0);
    Representation how;
    if (!learning || !learning_choose(learning, argument_choice(call, "method"), 1, &how)) return;
    const Points *embeddings = representation_collect(call->cx, &how);
    const uint8_t *clusters = embeddings ? kmeans(call->cx, embeddings[0], k, how.seed) : NULL;
    if (!clusters) return;
    result_rows(call, learning->count);
    result_ids(call, "address", learning->nodes.ids);
    report_clusters(learning, clusters, k);
    report_features(learning);
    result_rank_by(call, "counterparties");
    result_notes(call, &learning->notes);
}

static const Argument ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"k", ARGUMENT_INTEGER, "how many clusters", .fallback = "8", .low = 2, .high = MOST_CLUSTERS},
    METHOD_ARGUMENT,
    SEED_ARGUMENT,
    STRUCTURE_ARGUMENTS,
    BALANCES_ARGUMENT,
    EMBEDDINGS_ARGUMENT,
    FEATURES_ARGUMENT,
    TRAINING_ARGUMENTS,
    {NULL},
};

static const Column COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "a node of the graph"},
    {"cluster", COLUMN_INTEGER, "from 1, by descending share of core addresses"},
    {"role", COLUMN_TEXT, "core infrastructure, active routing layer, holders, then retail/leaf"},
    {"is_core", COLUMN_INTEGER, "1 if it is labelled exchange, dex, bridge or defi"},
    {"counterparties", COLUMN_NUMERIC, "distinct neighbours in the graph"},
    {"in_degree", COLUMN_NUMERIC, "distinct senders"},
    {"out_degree", COLUMN_NUMERIC, "distinct recipients"},
    {"betweenness", COLUMN_REAL, "as in node_features, from the same number of pivots"},
    {"balance", COLUMN_REAL, "tokens; never an input"},
    NOTE_COLUMN,
    {NULL},
};

static const TableFunction TABLES[] = {
    {"structural_roles",
     "Clusters of addresses with like embeddings, and the role of each cluster.",
     "SELECT cluster, role, count(*) FROM structural_roles('sample') WHERE top_n = 500 GROUP BY 1",
     ARGUMENTS, COLUMNS, .run = structural_roles},
    {NULL},
};

const FunctionGroup ROLE_FUNCTIONS = {LEARNING_TOPIC, .tables = TABLES};
