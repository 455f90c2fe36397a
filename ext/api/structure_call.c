#include "api/structure_call.h"

#include "source/balances.h"

static StructureOptions read_options(const Call *call, unsigned parts) {
    return (StructureOptions){
        parts, .keep_last = argument_is(call, "merge", "last"),
        .top_n = argument_given(call, "top_n") ? (uint32_t)argument_integer(call, "top_n") : 0};
}

uint8_t *ban_makers(Call *call, uint8_t ends) {
    static const char *const MAKERS[] = {"mint", "burn", NULL};
    const Labels *labels = source_labels_among(call->source, argument_text(call, "labels"), MAKERS);
    uint8_t *banned = NEW_ZEROED(call->cx, uint8_t, call->source->address_count);
    if (!labels || !banned) return NULL;
    for (uint32_t i = 0; i < labels->count; i++) banned[labels->items[i].id] = ends;
    return banned;
}

GraphCall *graph_select(Call *call, unsigned parts, unsigned columns) {
    GraphCall *graph = NEW_ZEROED(call->cx, GraphCall, 1);
    if (!graph) return NULL;
    graph->options = read_options(call, parts);
    bool needs_rows = graph->options.keep_last || parts & EDGE_LASTS;
    columns |= structure_columns(&graph->options) | (needs_rows ? WITH_COUNT : 0);
    if (argument_text(call, "balances")) columns |= WITH_VALUE;
    Source *source = graph->source = call_source(call, columns);
    if (!source || !call_selection(call, &graph->selection)) return NULL;
    if (needs_rows && source->has_counts) {
        context_fail(call->cx, SQLITE_ERROR,
                     "a pair's last transfer is unknown, because rows of %s stand for several "
                     "(transfer_count is above 1); use single transfers",
                     source->name);
        return NULL;
    }
    uint8_t *banned = ban_makers(call, AS_EITHER);
    graph->selection.banned = banned;
    return banned ? graph : NULL;
}

static GraphCall *with_structure(Call *call, GraphCall *graph) {
    return graph && structure_build(call->cx, graph->source, &graph->selection, &graph->options,
                                    &graph->structure)
               ? graph
               : NULL;
}

GraphCall *graph_open(Call *call, unsigned parts) {
    return with_structure(call, graph_select(call, parts, 0));
}

double *graph_balances(Call *call, const GraphCall *graph, const char **note) {
    const Structure *structure = &graph->structure;
    *note = "balances need a value column, or a table of them as the argument balances";
    if (!graph->source->has_values && argument_is(call, "balances", "auto")) return NULL;
    const Labels *labels = source_labels(graph->source, argument_text(call, "labels"));
    const Balances *balances =
        labels ? source_balances(graph->source, labels, graph->selection.until) : NULL;
    *note = !balances ? NULL : balances->values ? balances->note : balances->refusal;
    if (!balances || !balances->values) return NULL;
    int limbs = graph->source->limbs;
    double *tokens = NEW(call->cx, double, structure->graph.node_count);
    for (uint32_t node = 0; tokens && node < structure->graph.node_count; node++)
        tokens[node] = sum_to_tokens(balances->values + (size_t)structure->ids[node] * limbs, limbs,
                                     graph->source->decimals);
    return tokens;
}

void result_nodes(Call *call, const Structure *structure) {
    result_rows(call, structure->graph.node_count);
    result_ids(call, "address", structure->ids);
}

GraphCall *graph_open_weighted(Call *call) {
    bool by_amount = argument_is(call, "weight", "amount");
    unsigned tally = by_amount ? EDGE_SUMS : argument_is(call, "weight", "count") ? EDGE_COUNTS : 0;
    GraphCall *graph = graph_select(call, EDGE_WEIGHTS(tally), 0);
    if (graph && by_amount && !source_require(graph->source, WITH_VALUE, "weight = 'amount'"))
        return NULL;
    return with_structure(call, graph);
}
