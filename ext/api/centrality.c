/* pagerank, betweenness and node_features: each address's position in the graph. */
#include "api/structure_call.h"
#include "graph/betweenness.h"
#include "graph/features.h"
#include "graph/pagerank.h"

static void list_scores(Call *call, const Structure *structure, const double *scores, Text *notes) {
    if (!scores) return;
    result_nodes(call, structure);
    result_reals(call, "score", scores);
    result_notes(call, notes);
}

static void run_pagerank(Call *call) {
    const GraphCall *graph = graph_open_weighted(call);
    if (!graph) return;
    const Structure *structure = &graph->structure;
    Text notes = {.cx = call->cx};
    list_scores(call, structure,
                pagerank(call->cx, &structure->graph, structure->weights,
                         argument_real(call, "damping"), argument_real(call, "tolerance")),
                &notes);
}

/* The argument `pivots`, with a note if they are only a sample. */
static uint32_t read_pivots(Call *call, const Structure *structure, Text *notes) {
    uint32_t pivots = (uint32_t)argument_integer(call, "pivots");
    uint32_t senders = count_senders(&structure->graph);
    if (pivots && pivots < senders)
        text_add_note(notes, text_format(call->cx,
                                         "betweenness is estimated from %,u of %,u senders, so a "
                                         "small score may show as 0; pivots = 0 is exact",
                                         pivots, senders));
    return pivots;
}

static void run_betweenness(Call *call) {
    const GraphCall *graph = graph_open(call, 0);
    if (!graph) return;
    const Structure *structure = &graph->structure;
    Text notes = {.cx = call->cx};
    uint32_t pivots = read_pivots(call, structure, &notes);
    list_scores(call, structure,
                betweenness(call->cx, &structure->graph, pivots, argument_integer(call, "seed")),
                &notes);
}

static void node_features(Call *call) {
    static const unsigned AMOUNTS =
        FEATURE_BIT(FEATURE_IN_AMOUNT) | FEATURE_BIT(FEATURE_OUT_AMOUNT);
    static const unsigned WEIGHTED = AMOUNTS | FEATURE_BIT(FEATURE_PAGERANK);
    unsigned wanted = FEATURE_BIT(FEATURE_COUNTERPARTIES);
    for (int i = 0; i < FEATURE_COUNT; i++)
        if (result_wants(call, FEATURE_NAMES[i])) wanted |= FEATURE_BIT(i);
    const GraphCall *graph = graph_open(call, wanted & WEIGHTED ? EDGE_SUMS : 0);
    if (!graph) return;
    const Structure *structure = &graph->structure;
    Text notes = {.cx = call->cx};
    if (!graph->source->has_values) {
        wanted &= ~WEIGHTED;
        text_add_note(&notes, "amounts and their PageRank need a value column");
    }
    Features features;
    if (!features_compute(call->cx, structure, wanted, read_pivots(call, structure, &notes),
                          argument_integer(call, "seed"), &features))
        return;
    result_nodes(call, structure);
    for (int i = 0; i < FEATURE_COUNT; i++)
        if (features.of[i]) result_reals(call, FEATURE_NAMES[i], features.of[i]);
    result_rank_by(call, "counterparties");
    if (result_wants(call, "balance") || result_wants(call, "note")) {
        const char *note;
        const double *balances = graph_balances(call, graph, &note);
        if (balances) result_reals(call, "balance", balances);
        text_add_note(&notes, note);
    }
    result_notes(call, &notes);
}

#define DEFAULT_PIVOTS_ARGUMENT PIVOTS_ARGUMENT("5000")

static const Argument PAGERANK_ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"weight", ARGUMENT_CHOICE, "what a step is in proportion to", .choices = "amount|count|none"},
    {"damping", ARGUMENT_REAL, "the chance of following an edge", .fallback = "0.85",
     .high = 0.999},
    STRUCTURE_ARGUMENTS,
    {"tolerance", ARGUMENT_REAL, "the most that the scores' errors may sum to", .fallback = "1e-10",
     .low = 1e-12, .high = 0.5},
    {NULL},
};

static const Argument BETWEENNESS_ARGUMENTS[] = {
    SOURCE_ARGUMENT, DEFAULT_PIVOTS_ARGUMENT, SEED_ARGUMENT, STRUCTURE_ARGUMENTS, {NULL},
};

static const Argument FEATURE_ARGUMENTS[] = {
    SOURCE_ARGUMENT, STRUCTURE_ARGUMENTS, DEFAULT_PIVOTS_ARGUMENT,
    SEED_ARGUMENT,   BALANCES_ARGUMENT,   {NULL},
};

static const Column PAGERANK_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "each address in the graph"},
    {"score", COLUMN_REAL, "its PageRank; the scores sum to 1"},
    NOTE_COLUMN,
    {NULL},
};

static const Column BETWEENNESS_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "each address in the graph"},
    {"score", COLUMN_REAL, "its mean share of the shortest paths between two other addresses"},
    NOTE_COLUMN,
    {NULL},
};

static const Column FEATURE_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "each address in the graph"},
    {"in_degree", COLUMN_NUMERIC, "addresses that paid it"},
    {"out_degree", COLUMN_NUMERIC, "addresses that it paid"},
    {"in_amount", COLUMN_REAL, "tokens received"},
    {"out_amount", COLUMN_REAL, "tokens sent"},
    {"counterparties", COLUMN_NUMERIC, "addresses that paid it or that it paid"},
    {"pagerank", COLUMN_REAL, "weighted by amount"},
    {"betweenness", COLUMN_REAL, "as the function of that name"},
    {"balance", COLUMN_REAL, "tokens held at until; NULL if the data cannot tell"},
    NOTE_COLUMN,
    {NULL},
};

static const TableFunction TABLES[] = {
    {"pagerank", "Where a random walk along the payments spends its time, highest first.",
     "SELECT address, score FROM pagerank('sample') LIMIT 10", PAGERANK_ARGUMENTS, PAGERANK_COLUMNS,
     .run = run_pagerank, .ranked_by = "score"},
    {"betweenness", "Who lies on the shortest payment paths between others, highest first.",
     "SELECT address, score FROM betweenness('sample', 0) LIMIT 10", BETWEENNESS_ARGUMENTS,
     BETWEENNESS_COLUMNS, .run = run_betweenness, .ranked_by = "score"},
    {"node_features",
     "Seven measures of each address's position, and its balance; most counterparties first.",
     "SELECT * FROM node_features('sample') WHERE top_n = 10000 LIMIT 10", FEATURE_ARGUMENTS,
     FEATURE_COLUMNS, .run = node_features},
    {NULL},
};

const FunctionGroup CENTRALITY_FUNCTIONS = {STRUCTURE_TOPIC, .tables = TABLES};
