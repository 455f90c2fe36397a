/* node_embeddings, structural_roles and embedding_drift. */
#include "api/learn_call.h"
#include "base/sort.h"
#include "learn/drift.h"
#include "learn/kmeans.h"

#include <math.h>

typedef struct {
    const Points *embeddings; /* by run; rows list the runs in turn */
    uint64_t seed;
} Runs;

static void read_embedding(sqlite3_context *sql, const void *data, size_t row) {
    const Points *first = ((const Runs *)data)->embeddings;
    sqlite3_result_blob(sql, point(first[row / first->count], row % first->count),
                        first->width * (int)sizeof(float), SQLITE_TRANSIENT);
}

static void read_run_seed(sqlite3_context *sql, const void *data, size_t row) {
    const Runs *runs = data;
    sqlite3_result_int64(sql, (int64_t)(runs->seed + row / runs->embeddings->count));
}

static void node_embeddings(Call *call) {
    Method method = argument_choice(call, "method");
    Learning *learning = learning_open(call, method == BY_GRAPHSAGE ? EDGE_SUMS : 0, 0);
    Representation how;
    if (!learning || !learning_choose(learning, method, 1, &how)) return;
    size_t count = learning->count;
    uint32_t *ids = NEW(call->cx, uint32_t, count * how.runs);
    Runs *runs = NEW(call->cx, Runs, 1);
    const Points *embeddings = representation_collect(call->cx, &how);
    if (failed(call->cx)) return;
    *runs = (Runs){embeddings, how.seed};
    for (int run = 0; run < how.runs; run++)
        memcpy(ids + run * count, learning->nodes.ids, count * sizeof *ids);
    result_rows(call, count * how.runs);
    result_ids(call, "address", ids);
    result_computed(call, "embedding", read_embedding, runs);
    result_computed(call, "run_seed", read_run_seed, runs);
    result_notes(call, &learning->notes);
}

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

static const char *window_note(Context *cx, const Drift *drift, const DriftWindow *window) {
    switch (window->fate) {
    case WINDOW_SMALL:
        return text_format(cx, "skipped: its graph has %u addresses, and needs %d", window->nodes,
                           FEWEST_WINDOW_NODES);
    case WINDOW_HUGE:
        return text_format(cx, "skipped: an outlier with %,u addresses", window->addresses);
    case WINDOW_UNALIGNED:
        return text_format(cx,
                           "not aligned: it shares %u addresses with the reference window, and "
                           "needs %d; use a longer period",
                           window->anchors, FEWEST_ANCHORS);
    default:
        if (!drift->elite)
            return "no address is in the elite of every window; use a longer period or fewer "
                   "windows";
        return isnan(window->drift) ? "the previous window is not aligned" : NULL;
    }
}

static void add_window(Call *call, const Windows *windows, const Drift *drift, size_t number) {
    const DriftWindow *window = &drift->windows[number];
    Text notes = {.cx = call->cx};
    text_add_note(&notes, window_note(call->cx, drift, window));
    if (windows->last_is_partial && number + 1 == windows->count)
        text_add_note(&notes, "less than half of the window is covered");
    if (result_wants(call, "note")) text_add_note(&notes, source_note(call->source));
    result_add_row(call);
    put_integer(call, "window_number", (int64_t)number + 1);
    put_integer(call, windows->period.kind == PERIOD_BLOCKS ? "first_block" : "window_start",
                window_start(windows, number));
    put_integer(call, "nodes", window->fate == WINDOW_HUGE ? NO_NUMBER : (int64_t)window->nodes);
    put_text(call, "note", notes.chars);
    if (window->fate < WINDOW_ALIGNED) return;
    put_integer(call, "previous_window", window->previous + 1);
    put_integer(call, "anchors", window->anchors);
    put_real(call, "residual_before", window->residuals.before);
    put_real(call, "residual_after", window->residuals.after);
    put_real(call, "relative_residual", window->residuals.after / window->residuals.reference);
    put_integer(call, "elite", drift->elite);
    put_real(call, "drift", window->drift);
    put_integer(call, "has_outlier",
                window->is_outlier || drift->windows[window->previous].is_outlier);
}

static void embedding_drift(Call *call) {
    Period period;
    Windows windows;
    Drift drift;
    if (!period_parse(call->cx, argument_text(call, "period"), &period)) return;
    GraphCall *graph = graph_select(call, EDGE_SUMS, period_columns(period));
    if (!graph || !windows_plan(graph->source, &graph->selection, period, &windows)) return;
    DriftOptions options = {
        &graph->selection,
        graph->options,
        &windows,
        (uint32_t)argument_integer(call, "pivots"),
        argument_integer(call, "seed"),
        argument_given(call, "epochs") ? (int)argument_integer(call, "epochs") : 0,
        argument_given(call, "learning_rate") ? argument_real(call, "learning_rate") : 0};
    if (!options.structure.top_n) options.structure.top_n = LARGEST_COMPONENT;
    if (!drift_measure(call->cx, graph->source, &options, &drift)) return;
    if (drift.embedded < 2)
        context_fail(call->cx, SQLITE_ERROR,
                     "drift needs 2 windows with at least %d connected addresses, and %u of %,llu "
                     "have as many; choose another period",
                     FEWEST_WINDOW_NODES, drift.embedded, (unsigned long long)windows.count);
    for (size_t number = 0; number < windows.count && keep_going(call->cx); number++)
        if (drift.windows[number].fate != WINDOW_REFERENCE)
            add_window(call, &windows, &drift, number);
}

static const Argument EMBEDDING_ARGUMENTS[] = {
    SOURCE_ARGUMENT,   METHOD_ARGUMENT,    SEED_ARGUMENT,      STRUCTURE_ARGUMENTS,
    FEATURES_ARGUMENT, RUNS_ARGUMENT("1"), TRAINING_ARGUMENTS, {NULL},
};

static const Column EMBEDDING_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "a node of the graph"},
    {"embedding", COLUMN_BLOB, "16 little-endian float32"},
    {"run_seed", COLUMN_INTEGER, "the seed that it was trained with"},
    NOTE_COLUMN,
    {NULL},
};

static const Argument ROLE_ARGUMENTS[] = {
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

static const Column ROLE_COLUMNS[] = {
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

static const Argument DRIFT_ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"period", ARGUMENT_TEXT, "week, day, iso_week, month, year, N days, N hours or N blocks",
     .fallback = "week"},
    SEED_ARGUMENT,
    STRUCTURE_ARGUMENTS,
    PIVOTS_ARGUMENT("200"),
    EPOCHS_ARGUMENT("200"),
    RATE_ARGUMENT("0.01"),
    {NULL},
};

static const Column DRIFT_COLUMNS[] = {
    {"window_number", COLUMN_INTEGER,
     "from 1; the first with an embedding is the reference, and has no row"},
    {"window_start", COLUMN_TIME, "when it starts"},
    {"first_block", COLUMN_INTEGER, "where it starts, for a period in blocks"},
    {"previous_window", COLUMN_INTEGER, "the last window before it that has an embedding"},
    {"nodes", COLUMN_INTEGER, "addresses in its largest weak component"},
    {"anchors", COLUMN_INTEGER, "those that the reference has too"},
    {"residual_before", COLUMN_REAL,
     "the anchors' distance from the reference, as a Frobenius norm"},
    {"residual_after", COLUMN_REAL, "the same once aligned; never larger"},
    {"relative_residual", COLUMN_REAL, "residual_after over the norm of the reference's anchors"},
    {"elite", COLUMN_INTEGER, "addresses in the top 5% by PageRank in every embedded window"},
    {"drift", COLUMN_REAL, "their mean distance from where they were in previous_window"},
    {"has_outlier", COLUMN_INTEGER, "1 if either window has over three times the median addresses"},
    NOTE_COLUMN,
    {NULL},
};

static const TableFunction TABLES[] = {
    {"node_embeddings", "A learned vector for each address, from its place in the graph.",
     "SELECT address, hex(embedding) FROM node_embeddings('sample') WHERE top_n = 500 LIMIT 3",
     EMBEDDING_ARGUMENTS, EMBEDDING_COLUMNS, .run = node_embeddings},
    {"structural_roles",
     "Clusters of addresses with like embeddings, and the role of each cluster.",
     "SELECT cluster, role, count(*) FROM structural_roles('sample') WHERE top_n = 500 GROUP BY 1",
     ROLE_ARGUMENTS, ROLE_COLUMNS, .run = structural_roles},
    {"embedding_drift", "How far the lasting elite's embeddings move from one window to the next.",
     "SELECT window_number, relative_residual, drift FROM embedding_drift('sample', 'month')",
     DRIFT_ARGUMENTS, DRIFT_COLUMNS, .run = embedding_drift},
    {NULL},
};

const FunctionGroup EMBEDDING_FUNCTIONS = {LEARNING_TOPIC, .tables = TABLES};
