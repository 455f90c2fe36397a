/* hidden_brokers and matched_controls. */
#include "learn/brokers.h"
#include "api/learn_call.h"
#include "base/sort.h"

#include <math.h>

enum { BY_BETWEENNESS = BY_FEATURES + 1, BY_COUNTERPARTIES };
enum { RULE_ENSEMBLE, RULE_VOTE, RULE_INTERSECTION, RULE_ANY_SEED, RULE_ELIGIBLE };

typedef struct {
    Learning *learning;
    Candidates candidates;
    Brokers brokers;
} Search;

static bool score_nodes(Learning *learning, Candidates candidates, int score, Brokers *brokers) {
    static const char *const TRAINING[] = {"seeds", "features", "epochs",     "learning_rate",
                                           "p",     "q",        "embeddings", NULL};
    if (score >= BY_BETWEENNESS)
        return refuse_arguments(learning->call, "on a plain measure", TRAINING) &&
               brokers_by_measure(learning->cx, &candidates,
                                  score == BY_BETWEENNESS ? candidates.betweenness
                                                          : candidates.counterparties,
                                  brokers);
    if (score == BY_FEATURES && !refuse_arguments(learning->call, "on plain features",
                                                  (const char *const[]){"embeddings", NULL}))
        return false;
    Representation how;
    int runs = score == BY_NODE2VEC ? PAPER_NODE2VEC_RUNS : PAPER_SAGE_RUNS;
    return learning_choose(learning, score, runs, &how) &&
           brokers_by_classifier(learning->cx, &candidates, &how, brokers);
}

static bool find_brokers(Call *call, Search *search) {
    int score = argument_choice(call, "score");
    Learning *learning = search->learning = learning_open(call, EDGE_SUMS, 0);
    if (!learning) return false;
    Candidates *candidates = &search->candidates;
    *candidates = (Candidates){learning->count, .labelled = learning_labelled(learning, true)};
    if (score < BY_BETWEENNESS && !(candidates->core = learning_core(learning))) return false;
    candidates->balances = learning_balances(learning, true);
    candidates->counterparties = learning_feature(learning, FEATURE_COUNTERPARTIES);
    candidates->betweenness = learning_feature(learning, FEATURE_BETWEENNESS);
    return !failed(call->cx) && score_nodes(learning, *candidates, score, &search->brokers);
}

static bool in_consensus(const Brokers *brokers, uint32_t node) {
    return brokers->frequency[node] >= 0.5;
}

static bool is_listed(const Brokers *brokers, int rule, uint32_t node) {
    switch (rule) {
    case RULE_ENSEMBLE: return brokers->broker[node];
    case RULE_VOTE: return in_consensus(brokers, node);
    case RULE_INTERSECTION: return brokers->broker[node] && in_consensus(brokers, node);
    case RULE_ANY_SEED: return brokers->broker[node] || brokers->frequency[node] > 0;
    default: return brokers->eligible[node];
    }
}

static int compare_brokers(void *arg, uint32_t a, uint32_t b) {
    const Brokers *brokers = arg;
    const double *figures =
        brokers->ensemble[a] != brokers->ensemble[b] ? brokers->ensemble : brokers->frequency;
    return (figures[a] < figures[b]) - (figures[a] > figures[b]);
}

static void add_broker(Call *call, const Search *search, uint32_t node) {
    const Brokers *brokers = &search->brokers;
    result_add_row(call);
    put_integer(call, "address", search->learning->nodes.ids[node]);
    put_real(call, "ensemble_score", brokers->ensemble[node]);
    put_real(call, "seed_frequency", brokers->frequency[node]);
    put_integer(call, "in_consensus", in_consensus(brokers, node));
    put_real(call, "counterparties", search->candidates.counterparties[node]);
    put_real(call, "balance", search->candidates.balances[node]);
    put_integer(call, "in_ensemble", brokers->broker[node]);
    put_real(call, "betweenness", search->candidates.betweenness[node]);
    put_real(call, "probability", brokers->probability ? brokers->probability[node] : NAN);
    put_real(call, "probability_sd", brokers->probability ? brokers->probability_sd[node] : NAN);
}

static void hidden_brokers(Call *call) {
    Search search;
    if (!find_brokers(call, &search)) return;
    int rule = argument_choice(call, "rule");
    uint32_t count = 0, *listed = NEW(call->cx, uint32_t, search.learning->count);
    if (!listed) return;
    for (uint32_t node = 0; node < search.learning->count; node++)
        if (is_listed(&search.brokers, rule, node)) listed[count++] = node;
    if (!sort_by(call->cx, listed, count, compare_brokers, &search.brokers)) return;
    for (uint32_t i = 0; i < count && keep_going(call->cx); i++)
        add_broker(call, &search, listed[i]);
    result_notes(call, &search.learning->notes);
}

static const char *const ARM_NAMES[ARMS] = {"matched", "unmatched", "anchor"};
static const char *const ARM_ARGUMENTS[ARMS] = {"matched", "unmatched", "anchors"};

static void matched_controls(Call *call) {
    Search search;
    uint32_t sizes[ARMS], total = 0;
    if (!find_brokers(call, &search)) return;
    for (Arm arm = 0; arm < ARMS; arm++)
        sizes[arm] = (uint32_t)argument_integer(call, ARM_ARGUMENTS[arm]);
    const Control *list = draw_controls(call->cx, &search.candidates, &search.brokers,
                                        argument_integer(call, "list_seed"), sizes);
    if (!list) return;
    if (!sizes[ARM_MATCHED]) {
        context_fail(
            call->cx, SQLITE_ERROR,
            "matching needs at least 1 broker and 1 other eligible address; see what there "
            "is with hidden_brokers and rule = 'eligible', and raise top_n");
        return;
    }
    for (Arm arm = 0; arm < ARMS; total += sizes[arm++])
        if (sizes[arm] < argument_integer(call, ARM_ARGUMENTS[arm]))
            text_add_note(&search.learning->notes,
                          text_format(call->cx, "%s was lowered to %u, for lack of addresses",
                                      ARM_ARGUMENTS[arm], sizes[arm]));
    const uint32_t *ids = search.learning->nodes.ids;
    const double *counterparties = search.candidates.counterparties;
    for (uint32_t i = 0; i < total; i++) {
        result_add_row(call);
        put_integer(call, "position", i + 1);
        put_integer(call, "address", ids[list[i].node]);
        put_real(call, "counterparties", counterparties[list[i].node]);
        put_text(call, "arm", ARM_NAMES[list[i].arm]);
        if (list[i].broker == NO_ID) continue;
        put_integer(call, "broker", ids[list[i].broker]);
        put_real(call, "broker_counterparties", counterparties[list[i].broker]);
    }
    result_notes(call, &search.learning->notes);
}

#define BROKER_ARGUMENTS                                                                           \
    SOURCE_ARGUMENT,                                                                               \
        {"score", ARGUMENT_CHOICE,                                                                 \
         "a classifier on an embedding or on the features, or a plain measure",                    \
         .choices = "graphsage|node2vec|features|betweenness|counterparties"},                     \
        LABELS_ARGUMENT, PAPER_RUNS_ARGUMENT, SEED_ARGUMENT, GRAPH_ARGUMENTS, LEDGER_ARGUMENT,     \
        BALANCES_ARGUMENT, EMBEDDINGS_ARGUMENT, FEATURES_ARGUMENT, TRAINING_ARGUMENTS

static const Argument ARGUMENTS[] = {
    BROKER_ARGUMENTS,
    {"rule", ARGUMENT_CHOICE, "who is listed",
     .choices = "ensemble|vote|intersection|any_seed|eligible"},
    {NULL},
};

static const Column COLUMNS[] = {
    {"address", COLUMN_ADDRESS,
     "unlabelled, with at most the median balance and five counterparties or more"},
    {"ensemble_score", COLUMN_REAL, "its rank over the number of nodes, averaged over the seeds"},
    {"seed_frequency", COLUMN_REAL, "the share of seeds that put it in the top 1%"},
    {"in_consensus", COLUMN_INTEGER, "1 if at least half did"},
    {"counterparties", COLUMN_NUMERIC, "distinct neighbours in the graph"},
    {"balance", COLUMN_REAL, "tokens"},
    {"in_ensemble", COLUMN_INTEGER, "1 if ensemble_score is in the top 1% of all nodes"},
    {"betweenness", COLUMN_REAL, "as in node_features, from the same number of pivots"},
    {"probability", COLUMN_REAL, "the classifier's mean, with both classes weighted equally"},
    {"probability_sd", COLUMN_REAL, "its standard deviation over the seeds"},
    NOTE_COLUMN,
    {NULL},
};

static const Argument CONTROL_ARGUMENTS[] = {
    BROKER_ARGUMENTS,
    {"matched", ARGUMENT_INTEGER, "how many brokers get a control", .fallback = "20", .low = 1,
     .high = 1e4},
    {"unmatched", ARGUMENT_INTEGER, "how many more controls are drawn at random", .fallback = "10",
     .high = 1e4},
    {"anchors", ARGUMENT_INTEGER, "how many brokers are hidden in the list", .fallback = "8",
     .high = 1e4},
    {"list_seed", ARGUMENT_INTEGER, "seed of the draws and the order", .fallback = "20260827"},
    {NULL},
};

static const Column CONTROL_COLUMNS[] = {
    {"position", COLUMN_INTEGER, "from 1, in random order"},
    {"address", COLUMN_ADDRESS, "whom to look up"},
    {"counterparties", COLUMN_NUMERIC, "distinct neighbours in the graph"},
    {"arm", COLUMN_TEXT, "the key: matched, unmatched or anchor"},
    {"broker", COLUMN_ADDRESS, "the key: whom a matched control stands beside"},
    {"broker_counterparties", COLUMN_NUMERIC, "the key: that broker's counterparties"},
    NOTE_COLUMN,
    {NULL},
};

static const TableFunction TABLES[] = {
    {"hidden_brokers",
     "Unlabelled addresses that hold little, yet look like exchanges and routers.",
     "SELECT address, ensemble_score, counterparties FROM hidden_brokers('sample', 'features')",
     ARGUMENTS, COLUMNS, .run = hidden_brokers},
    {"matched_controls",
     "A blind list of controls and brokers for a person to identify, and its key.",
     "SELECT position, address, counterparties FROM matched_controls('sample', 'counterparties')",
     CONTROL_ARGUMENTS, CONTROL_COLUMNS, .run = matched_controls},
    {NULL},
};

const FunctionGroup BROKER_FUNCTIONS = {LEARNING_TOPIC, .tables = TABLES};
