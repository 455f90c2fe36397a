/* The fund-flow chain: its matrix, its steady state, and a check of its order. */
#include "api/steady_rows.h"
#include "graph/timeline.h"
#include "measure/probability.h"
#include "measure/ranks.h"

#include <math.h>

typedef struct {
    Flow *flow;
    Start start;
    Text notes;
    TripleRule rule; /* these three are for the second order */
    Edges triples;
    PairChain pairs;
    Steady first, second;
} Model;

static void note_idle_seeds(Model *model) {
    const Flow *flow = model->flow;
    uint32_t senders = 0, minters = 0;
    for (uint32_t i = 0; i < model->start.count; i++) {
        senders += out_degree(&flow->chain.graph, model->start.states[i]) > 0;
        minters += flow->uncut.banned[model->start.states[i]] != 0;
    }
    if (minters)
        text_add_note(&model->notes, "start has a mint source or burn address, whose payments are "
                                     "left out; start from its recipients");
    else if (!senders)
        text_add_note(&model->notes, "no address in start sends anything that counts");
}

static Model *open_model(Call *call, bool second_order, unsigned triple_parts) {
    Model *model = NEW_ZEROED(call->cx, Model, 1);
    if (!model) return NULL;
    model->notes.cx = call->cx;
    model->rule = (TripleRule)argument_choice(call, "triples");
    bool ordered = second_order && model->rule != TRIPLES_PRODUCT;
    int64_t max_gap = argument_integer(call, "max_gap");
    if (max_gap != NO_NUMBER && !ordered) {
        context_fail(call->cx, SQLITE_ERROR,
                     "max_gap needs the second order, with triples other than product");
        return NULL;
    }
    Flow *flow = model->flow = flow_open(call, ordered ? TIMELINE_COLUMNS : 0);
    if (!flow || !flow_build_from(call, flow, 0, &model->start, &model->notes)) return NULL;
    if (argument_given(call, "start")) note_idle_seeds(model);
    if (!second_order) return model;
    if (!triples_count(flow, model->rule, max_gap, triple_parts, &model->triples) ||
        !pair_chain_make(flow, &model->triples, &model->pairs))
        return NULL;
    memory_free(model->triples.weights);
    if (!steady_solve(flow, &model->pairs, &model->start, &model->second)) return NULL;
    memory_free(model->pairs.chain.weights);
    memory_free(model->pairs.chain.graph.target);
    return model;
}

static void steady_state(Call *call) {
    bool second_order = argument_integer(call, "chain_order") == 2;
    if (!second_order && argument_choice(call, "triples") != TRIPLES_LAST_IN) {
        context_fail(call->cx, SQLITE_ERROR, "triples needs chain_order = 2");
        return;
    }
    Model *model = open_model(call, second_order, 0);
    if (model && (second_order || steady_solve(model->flow, NULL, &model->start, &model->first)))
        result_steady_rows(call, second_order ? &model->second : &model->first, &model->notes);
}

/* Probabilities are rounded to this before they are ranked, so that equal ones tie. */
#define NEGLIGIBLE 1e-12

static void compare_orders(Call *call, const Model *model, const bool *reached) {
    uint32_t address_count = model->flow->address_count;
    double *first = NEW(call->cx, double, address_count),
           *second = NEW(call->cx, double, address_count);
    if (!first || !second) return;
    size_t count = 0, massive = 0;
    double largest = 0, total = 0;
    for (uint32_t address = 0; address < address_count; address++) {
        if (!reached[address]) continue;
        double a = steady_probability(&model->first, address);
        double b = steady_probability(&model->second, address);
        largest = MAX(largest, fabs(a - b));
        total += fabs(a - b);
        count++;
        if (a <= NEGLIGIBLE && b <= NEGLIGIBLE) continue;
        first[massive] = round(a / NEGLIGIBLE);
        second[massive++] = round(b / NEGLIGIBLE);
    }
    for (size_t i = massive; i < count; i++) first[i] = second[i] = 0;
    put_integer(call, "addresses", (int64_t)count);
    put_integer(call, "with_mass", (int64_t)massive);
    put_real(call, "max_difference", largest);
    put_real(call, "total_variation", total / 2);
    if (result_wants(call, "spearman"))
        put_real(call, "spearman", spearman(call->cx, first, second, massive));
    if (result_wants(call, "spearman_all"))
        put_real(call, "spearman_all", spearman(call->cx, first, second, count));
}

/* Of the reached pairs that end at a sender, those that have no state of their own. */
static double fallback_share(const Model *model, const bool *reached) {
    const Digraph *graph = &model->flow->edges.graph;
    double pairs = 0, fallen = 0;
    for (uint32_t from = 0; from < graph->node_count; from++) {
        for (uint32_t edge = graph->first[from]; reached[from] && edge < graph->first[from + 1];
             edge++) {
            if (!out_degree(&model->flow->chain.graph, graph->target[edge])) continue;
            pairs++;
            fallen += model->pairs.state_of_edge[edge] < graph->node_count;
        }
    }
    return pairs > 0 ? fallen / pairs : NAN;
}

static void test_order(Call *call, Model *model, const bool *reached) {
    OrderTest test;
    if (model->rule == TRIPLES_PRODUCT) {
        text_add_note(&model->notes, "product triples ignore time, so the two orders always agree");
        return;
    }
    if (!order_test(model->flow, &model->triples, reached, &test)) return;
    put_real(call, "fallback_share", fallback_share(model, reached));
    put_integer(call, "observations", test.triples);
    put_real(call, "g_statistic", test.statistic);
    put_integer(call, "degrees_of_freedom", test.degrees_of_freedom);
    put_real(call, "p_value", chi_squared_tail(test.statistic, (double)test.degrees_of_freedom));
    if (!test.degrees_of_freedom)
        text_add_note(&model->notes, "no address has triples with two senders and two recipients, "
                                     "so the order cannot be tested");
    else if (test.triples < 5 * test.degrees_of_freedom)
        text_add_note(&model->notes, "there are fewer than five triples for each degree of "
                                     "freedom, so p_value is only indicative");
}

static void markov_check(Call *call) {
    Model *model = open_model(call, true, EDGE_COUNTS);
    if (!model || !steady_solve(model->flow, NULL, &model->start, &model->first)) return;
    if (!model->start.count) {
        context_fail(call->cx, SQLITE_ERROR, "%s has no transfer that counts", call->source->name);
        return;
    }
    bool *reached = NEW(call->cx, bool, model->flow->address_count);
    if (!reached) return;
    for (uint32_t address = 0; address < model->flow->address_count; address++)
        reached[address] =
            steady_reaches(&model->first, address) || steady_reaches(&model->second, address);
    result_add_row(call);
    compare_orders(call, model, reached);
    test_order(call, model, reached);
    result_notes(call, &model->notes);
}

static void transition_matrix(Call *call) {
    Flow *flow = flow_open(call, 0);
    Start all;
    if (!flow || !flow_build_from(call, flow, 0, &all, NULL)) return;
    const Digraph *graph = &flow->chain.graph;
    size_t rows = 0, most = (size_t)graph->edge_count + all.count;
    uint32_t *from = NEW(call->cx, uint32_t, most), *to = NEW(call->cx, uint32_t, most);
    double *probabilities = NEW(call->cx, double, most);
    if (!from || !to || !probabilities) return;
    for (uint32_t i = 0; i < all.count; i++) {
        uint32_t sender = all.states[i];
        double total = chain_row_total(&flow->chain, sender);
        if (total == 0) {
            from[rows] = to[rows] = sender;
            probabilities[rows++] = 1;
        }
        for (uint32_t edge = graph->first[sender]; edge < graph->first[sender + 1]; edge++) {
            from[rows] = sender;
            to[rows] = graph->target[edge];
            probabilities[rows++] = flow->chain.weights[edge] / total;
        }
    }
    result_rows(call, rows);
    result_ids(call, "from_address", from);
    result_ids(call, "to_address", to);
    result_reals(call, "probability", probabilities);
    result_rank_by(call, "probability");
}

#define TRIPLE_ARGUMENTS                                                                           \
    {"triples", ARGUMENT_CHOICE, "which receipt goes with which payment, in the second order",     \
     .choices = "last_in|next_out|adjacent|product"},                                              \
    {                                                                                              \
        "max_gap", ARGUMENT_INTEGER, "the most seconds between the two", .low = 0, .high = 1e12    \
    }

static const Argument STEADY_ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    START_ARGUMENT,
    FLOW_WEIGHT_ARGUMENT,
    {"chain_order", ARGUMENT_INTEGER, "2 lets a step depend on the one before", .fallback = "1",
     .low = 1, .high = 2},
    FLOW_ARGUMENTS,
    {"outside", ARGUMENT_CHOICE, "drop the transfers that leave within, or send them to one sink",
     .choices = "drop|sink"},
    TRIPLE_ARGUMENTS,
    UNKNOWN_ARGUMENT,
    LABELS_ARGUMENT,
    LEDGER_ARGUMENT,
    {NULL},
};

static const Argument CHECK_ARGUMENTS[] = {
    SOURCE_ARGUMENT,  START_ARGUMENT,  FLOW_WEIGHT_ARGUMENT, FLOW_ARGUMENTS, TRIPLE_ARGUMENTS,
    UNKNOWN_ARGUMENT, LABELS_ARGUMENT, LEDGER_ARGUMENT,      {NULL},
};

static const Column CHECK_COLUMNS[] = {
    {"spearman", COLUMN_REAL,
     "the rank correlation of the two steady states, where either has mass"},
    {"spearman_all", COLUMN_REAL, "the same over all reached addresses, as in the paper"},
    {"max_difference", COLUMN_REAL, "the largest difference at one address"},
    {"total_variation", COLUMN_REAL, "the share of the funds that ends elsewhere"},
    {"fallback_share", COLUMN_REAL, "the share of pairs with no triple, which use the first order"},
    {"g_statistic", COLUMN_REAL, "the likelihood ratio of the second order to the first"},
    {"degrees_of_freedom", COLUMN_INTEGER, "of that test"},
    {"p_value", COLUMN_REAL, "small if a payment depends on who paid before"},
    {"observations", COLUMN_INTEGER, "the triples in the test"},
    {"addresses", COLUMN_INTEGER, "those that the start reaches"},
    {"with_mass", COLUMN_INTEGER, "those with a probability above 1e-12 in either order"},
    FLOW_NOTE_COLUMN,
    {NULL},
};

static const Argument MATRIX_ARGUMENTS[] = {
    SOURCE_ARGUMENT, FLOW_WEIGHT_ARGUMENT, FLOW_ARGUMENTS, LABELS_ARGUMENT, LEDGER_ARGUMENT, {NULL},
};

static const Column MATRIX_COLUMNS[] = {
    {"from_address", COLUMN_ADDRESS, "the row"},
    {"to_address", COLUMN_ADDRESS, "the column; the same address for one that sends nothing"},
    {"probability", COLUMN_REAL, "of that step; each row sums to 1"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"steady_state", "Where funds end up if each address passes them on as it has in the past.",
     "SELECT address, probability, state FROM steady_state('sample') LIMIT 10", STEADY_ARGUMENTS,
     STEADY_COLUMNS, .run = steady_state, .ranked_by = "probability"},
    {"transition_matrix", "The chain behind steady_state, without its zeros.",
     "SELECT * FROM transition_matrix('sample', 'amount') WHERE probability < 1 LIMIT 10",
     MATRIX_ARGUMENTS, MATRIX_COLUMNS, .run = transition_matrix},
    {"markov_check", "Compares the first-order steady state with the second, and tests the order.",
     "SELECT spearman, total_variation, p_value FROM markov_check('sample')", CHECK_ARGUMENTS,
     CHECK_COLUMNS, .run = markov_check},
    {NULL},
};

const FunctionGroup MARKOV_FUNCTIONS = {FLOW_TOPIC, .tables = TABLES};
