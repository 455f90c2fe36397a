/* evaluate_representations: which description of a node tells most about it. */
#include "api/learn_call.h"

#include "learn/evaluation.h"
#include "measure/ranks.h"

#include <math.h>

enum { CENTRALITY, STRUCTURAL, GRAPHSAGE, NODE2VEC, CONSTANT, STORED, CONTESTANTS };

static const char *const NAMES[CONTESTANTS] = {"centrality", "structural", "graphsage",
                                               "node2vec",   "constant",   "stored"};

static const struct {
    Method method;
    unsigned inputs;
    int runs;
} RECIPES[CONTESTANTS] = {
    {BY_FEATURES, FEATURE_BIT(FEATURE_PAGERANK) | FEATURE_BIT(FEATURE_BETWEENNESS), 1},
    {BY_FEATURES, ALL_FEATURES, 1},
    {BY_GRAPHSAGE, ALL_FEATURES, PAPER_SAGE_RUNS},
    {BY_NODE2VEC, 0, PAPER_NODE2VEC_RUNS},
    {BY_GRAPHSAGE, 0, PAPER_SAGE_RUNS},
    {BY_STORED, 0, 1},
};

static bool choose_contestants(const Call *call, unsigned *mask) {
    bool stored = argument_given(call, "embeddings");
    *mask = stored ? 1 << CENTRALITY | 1 << STRUCTURAL : (1 << STORED) - 1;
    if (argument_given(call, "representations") &&
        !argument_words(call, "representations", NAMES, CONTESTANTS, mask))
        return false;
    if (*mask & 1 << STORED && !stored)
        return fail(call->cx, "the representation stored needs embeddings, the name of a table");
    *mask |= (unsigned)stored << STORED;
    return true;
}

static const bool *top_balances(Learning *learning) {
    const double *balances = learning_balances(learning, true);
    bool *top = NEW(learning->cx, bool, learning->count);
    if (failed(learning->cx)) return NULL;
    double cut = quantile(learning->cx, balances, learning->count, 0.95);
    uint32_t found = 0;
    for (uint32_t node = 0; node < learning->count; node++)
        found += top[node] = balances[node] >= cut;
    if (MIN(found, learning->count - found) >= FOLDS) return top;
    context_fail(learning->cx, SQLITE_ERROR,
                 "top_balance needs at least %d addresses on each side of the 95th percentile of "
                 "balance, but %,u of %,u are at or above it; %s",
                 FOLDS, found, learning->count,
                 found < FOLDS
                     ? "use a graph of 100 addresses or more"
                     : "too many balances are equal, so choose another top_n or other balances");
    return NULL;
}

static bool choose_target(Learning *learning, Target *target) {
    enum { IS_CORE, TOP_BALANCE };
    enum { OUT_OF_FOLD, IN_SAMPLE };
    const Call *call = learning->call;
    const bool *positive = argument_choice(call, "target") == IS_CORE ? learning_core(learning)
                                                                      : top_balances(learning);
    if (!positive ||
        !target_init(call->cx, positive, learning->count, argument_integer(call, "seed"), target))
        return false;
    target->wants_purity = result_wants(call, "purity") || result_wants(call, "enrichment");
    target->in_sample = argument_choice(call, "bootstrap") == IN_SAMPLE;
    if (result_wants(call, "auc_low") || result_wants(call, "auc_high"))
        target->resamples = (int)argument_integer(call, "resamples");
    if (target->wants_purity && target->query_count < target->positives)
        text_add_note(&learning->notes,
                      text_format(call->cx, "purity is that of a random %,u of the positives",
                                  target->query_count));
    if (target->in_sample)
        text_add_note(&learning->notes, "the interval is in-sample, and so too high");
    return true;
}

static void evaluate_representations(Call *call) {
    unsigned mask;
    Target target;
    Representation contestants[CONTESTANTS];
    Learning *learning = choose_contestants(call, &mask) ? learning_open(call, EDGE_SUMS, 0) : NULL;
    if (!learning || !choose_target(learning, &target)) return;
    for (int i = CONTESTANTS - 1; i >= 0; i--) /* a bad table is refused before any training */
        if (mask & 1 << i && !learning_represent(learning, RECIPES[i].method, RECIPES[i].inputs,
                                                 RECIPES[i].runs, &contestants[i]))
            return;
    double baseline = (double)target.positives / target.count;
    for (int i = 0; i < CONTESTANTS; i++) {
        Evaluation result;
        if (!(mask & 1 << i)) continue;
        contestants[i].task = NAMES[i];
        if (!evaluate_representation(call->cx, &target, &contestants[i], &result)) return;
        result_add_row(call);
        put_text(call, "representation", NAMES[i]);
        put_real(call, "auc", result.auc);
        put_real(call, "seed_sd", result.seed_sd);
        put_real(call, "fold_sd", result.fold_sd);
        put_real(call, "auc_low", result.low);
        put_real(call, "auc_high", result.high);
        put_real(call, "purity", result.purity);
        put_real(call, "baseline_purity", baseline);
        put_real(call, "enrichment", result.purity / baseline);
        put_integer(call, "runs", contestants[i].runs);
        put_integer(call, "positives", target.positives);
        put_integer(call, "nodes", target.count);
    }
    result_notes(call, &learning->notes);
}

static const Argument ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"target", ARGUMENT_CHOICE,
     "labelled exchange, dex, bridge or defi; or in the top 5% by balance",
     .choices = "is_core|top_balance"},
    {"representations", ARGUMENT_TEXT,
     "centrality, structural, graphsage, node2vec or constant, joined by +; default: all, or the "
     "first two with embeddings",
     .required = false},
    PAPER_RUNS_ARGUMENT,
    SEED_ARGUMENT,
    STRUCTURE_ARGUMENTS,
    BALANCES_ARGUMENT,
    EMBEDDINGS_ARGUMENT,
    {"bootstrap", ARGUMENT_CHOICE, "which scores the interval resamples",
     .choices = "out_of_fold|in_sample"},
    {"resamples", ARGUMENT_INTEGER, "how many the interval takes", .fallback = "1000", .low = 100,
     .high = 1e6},
    TRAINING_ARGUMENTS,
    {NULL},
};

static const Column COLUMNS[] = {
    {"representation", COLUMN_TEXT, "its name, or stored"},
    {"auc", COLUMN_REAL,
     "of a balanced logistic regression: the mean over five folds and the runs"},
    {"seed_sd", COLUMN_REAL, "its standard deviation over the runs"},
    {"fold_sd", COLUMN_REAL, "its standard deviation over the folds, averaged over the runs"},
    {"auc_low", COLUMN_REAL, "the lower end of a 95% bootstrap interval"},
    {"auc_high", COLUMN_REAL, "its upper end"},
    {"purity", COLUMN_REAL, "the share of positives among a positive's ten nearest, by cosine"},
    {"baseline_purity", COLUMN_REAL, "the share of positives among all nodes"},
    {"enrichment", COLUMN_REAL, "purity over its baseline"},
    {"runs", COLUMN_INTEGER, "how many embeddings were judged"},
    {"positives", COLUMN_INTEGER, "addresses in the target class"},
    {"nodes", COLUMN_INTEGER, "addresses in the graph"},
    NOTE_COLUMN,
    {NULL},
};

static const TableFunction TABLES[] = {
    {"evaluate_representations",
     "How well embeddings, and plain features beside them, pick out infrastructure or wealth.",
     "SELECT representation, auc, seed_sd FROM evaluate_representations('sample', 'is_core', "
     "'structural+graphsage', 2) WHERE top_n = 500",
     ARGUMENTS, COLUMNS, .run = evaluate_representations},
    {NULL},
};

const FunctionGroup EVALUATION_FUNCTIONS = {LEARNING_TOPIC, .tables = TABLES};
