/* overwrite_effect: what a graph loses when a pair's last transfer replaces the earlier ones. */
#include "api/structure_call.h"
#include "base/sort.h"
#include "graph/pagerank.h"
#include "graph/window_graphs.h"
#include "measure/ranks.h"

#include <math.h>

enum { TOP = 50, BOTH_WEIGHTS = EDGE_SUMS | EDGE_LASTS };

static Sum total_of(const Structure *structure, const uint64_t *values) {
    Sum total = {0};
    for (size_t edge = 0; edge < structure->graph.edge_count; edge++)
        sum_add(total.limb, values + edge * structure->limbs, structure->limbs);
    return total;
}

/* NaN if there is no volume. */
static double share_lost(const Structure *structure) {
    Sum all = total_of(structure, structure->values), lost = all;
    sum_subtract(lost.limb, total_of(structure, structure->lasts).limb, structure->limbs);
    return sum_to_double(lost.limb, structure->limbs) / sum_to_double(all.limb, structure->limbs);
}

static void put_sizes(Call *call, const Structure *structure) {
    int64_t transfers = 0, edges = structure->graph.edge_count;
    for (int64_t edge = 0; edge < edges; edge++) transfers += structure->counts[edge];
    Sum all = total_of(structure, structure->values), kept = total_of(structure, structure->lasts);
    put_integer(call, "nodes", structure->graph.node_count);
    put_integer(call, "edges", edges);
    put_integer(call, "transfers", transfers);
    put_real(call, "repeat_share", (double)(transfers - edges) / (double)transfers);
    put_real(call, "volume", sum_to_tokens(all.limb, structure->limbs, structure->decimals));
    put_real(call, "volume_kept", sum_to_tokens(kept.limb, structure->limbs, structure->decimals));
    put_real(call, "volume_lost", share_lost(structure));
}

static double *rank_by(Context *cx, const Structure *structure, const uint64_t *values) {
    const double *weights = structure_amounts(cx, structure, values);
    return weights ? pagerank(cx, &structure->graph, weights, DEFAULT_DAMPING, DEFAULT_TOLERANCE)
                   : NULL;
}

/* Lists the `top` highest nodes first, ties by address. */
static uint32_t *highest(Call *call, const Structure *structure, const double *scores,
                         uint32_t top) {
    uint32_t count = structure->graph.node_count, *nodes = NEW(call->cx, uint32_t, count);
    uint64_t *keys = NEW(call->cx, uint64_t, count);
    if (!nodes || !keys) return NULL;
    for (uint32_t node = 0; node < count; node++) {
        nodes[node] = node;
        keys[node] = ~real_key(scores[node]);
    }
    if (!sort_items(call->cx, keys, nodes, count)) return NULL;
    uint32_t begin = top - 1, end = top;
    while (begin > 0 && keys[begin - 1] == keys[begin]) begin--;
    while (end < count && keys[end] == keys[begin]) end++;
    return source_sort_by_address(call->source, nodes + begin, end - begin, structure->ids) ? nodes
                                                                                            : NULL;
}

static void compare_pageranks(Call *call, const Structure *structure) {
    uint32_t count = structure->graph.node_count, top = MIN(count, TOP), shared = 0;
    const double *summed = rank_by(call->cx, structure, structure->values);
    const double *overwritten = rank_by(call->cx, structure, structure->lasts);
    if (!summed || !overwritten || !count) return;
    const uint32_t *before = highest(call, structure, summed, top);
    const uint32_t *after = highest(call, structure, overwritten, top);
    if (!before || !after) return;
    for (uint32_t i = 0; i < top; i++)
        for (uint32_t j = 0; j < top; j++) shared += before[i] == after[j];
    put_real(call, "pagerank_correlation", pearson(summed, overwritten, count));
    put_real(call, "top50_overlap", (double)shared / top);
}

static void note_loss(void *losses, Context *cx, size_t week, const Structure *structure) {
    (void)cx;
    ((double *)losses)[week] = share_lost(structure);
}

static double mean_weekly_loss(Call *call, const GraphCall *graph) {
    Windows weeks;
    if (!windows_plan(graph->source, &graph->selection, (Period)WEEKLY, &weeks)) return NAN;
    double *losses = NEW(call->cx, double, weeks.count);
    for (size_t week = 0; losses && week < weeks.count; week++) losses[week] = NAN;
    if (!losses || !visit_window_graphs(graph->source, &graph->selection, &weeks, BOTH_WEIGHTS,
                                        note_loss, losses))
        return NAN;
    size_t kept = 0, whole = weeks.count - (weeks.last_is_partial && weeks.count > 1);
    for (size_t week = 0; week < whole; week++)
        if (!isnan(losses[week])) losses[kept++] = losses[week];
    return kept ? mean_of(losses, kept) : NAN;
}

static void overwrite_effect(Call *call) {
    GraphCall *graph = graph_select(call, EDGE_COUNTS | BOTH_WEIGHTS, WITH_TIME);
    if (!graph || !source_require(graph->source, WITH_VALUE, "overwrite_effect") ||
        !structure_build(call->cx, graph->source, &graph->selection, &graph->options,
                         &graph->structure))
        return;
    Text notes = {.cx = call->cx};
    result_add_row(call);
    put_sizes(call, &graph->structure);
    if (result_wants(call, "pagerank_correlation") || result_wants(call, "top50_overlap"))
        compare_pageranks(call, &graph->structure);
    if (graph->source->time.missing)
        text_add_note(&notes, "weekly_volume_lost needs a time for every transfer");
    else if (result_wants(call, "weekly_volume_lost"))
        put_real(call, "weekly_volume_lost", mean_weekly_loss(call, graph));
    result_notes(call, &notes);
}

static const Argument ARGUMENTS[] = {
    SOURCE_ARGUMENT,     TOP_N_ARGUMENT,  SINCE_ARGUMENT,  UNTIL_ARGUMENT,
    MIN_AMOUNT_ARGUMENT, LABELS_ARGUMENT, LEDGER_ARGUMENT, {NULL},
};

static const Column COLUMNS[] = {
    {"nodes", COLUMN_INTEGER, "addresses in the graph"},
    {"edges", COLUMN_INTEGER, "pairs of sender and recipient"},
    {"transfers", COLUMN_INTEGER, "transfers between them"},
    {"repeat_share", COLUMN_REAL, "the share of transfers that a later one overwrites"},
    {"volume", COLUMN_REAL, "tokens in all transfers"},
    {"volume_kept", COLUMN_REAL, "tokens in each pair's last"},
    {"volume_lost", COLUMN_REAL, "the share of the volume that is overwritten"},
    {"weekly_volume_lost", COLUMN_REAL,
     "the mean of that share over weekly graphs, uncut by top_n"},
    {"pagerank_correlation", COLUMN_REAL, "Pearson's, between the scores under the two weights"},
    {"top50_overlap", COLUMN_REAL, "the share of the 50 highest by PageRank that stay among them"},
    NOTE_COLUMN,
    {NULL},
};

static const TableFunction TABLES[] = {
    {"overwrite_effect",
     "What is lost and changed when a pair's last transfer overwrites the earlier ones, as it does "
     "when a graph library is given one edge for each transfer.",
     "SELECT * FROM overwrite_effect('sample')", ARGUMENTS, COLUMNS, .run = overwrite_effect},
    {NULL},
};

const FunctionGroup OVERWRITE_FUNCTIONS = {STRUCTURE_TOPIC, .tables = TABLES};
