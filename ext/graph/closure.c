#include "graph/closure.h"

#include "graph/ranges.h"

bool closure_init(Closure *closure, const Flow *flow) {
    Context *cx = flow->source->cx;
    uint32_t count = flow->address_count;
    *closure = (Closure){
        .flow = flow, .sent = NEW(cx, double, count), .marks = NEW_ZEROED(cx, bool, count)};
    memory_free(digraph_linked_nodes(cx, &flow->edges.graph, &closure->address_count));
    if (failed(cx) || !edge_index_build(cx, &flow->edges.graph, &closure->index)) return false;
    for (uint32_t address = 0; address < count && still_going(cx, address); address++) {
        closure->sent[address] = chain_row_total(&flow->chain, address);
        closure->sender_count += closure->sent[address] > 0;
    }
    return !failed(cx);
}

static double weight_to_members(const Closure *closure, uint32_t sender, const uint32_t *members,
                                uint32_t size) {
    const Flow *flow = closure->flow;
    const Digraph *graph = &flow->chain.graph;
    double weight = 0;
    if (out_degree(graph, sender) / 8 <= size) {
        for (uint32_t edge = graph->first[sender]; edge < graph->first[sender + 1]; edge++)
            if (closure->marks[graph->target[edge]]) weight += flow->chain.weights[edge];
        return weight;
    }
    for (uint32_t i = 0; i < size; i++) {
        uint32_t edge = edge_index_find(&closure->index, sender, members[i]);
        if (edge != NO_ID) weight += flow->edges.weights[edge];
    }
    return MIN(weight, closure->sent[sender]); /* which was added up in another order */
}

double closure_score(Closure *closure, const uint32_t *members, uint32_t size) {
    double total = 0;
    for (uint32_t i = 0; i < size; i++) closure->marks[members[i]] = true;
    for (uint32_t i = 0; i < size; i++)
        if (closure->sent[members[i]] > 0)
            total +=
                weight_to_members(closure, members[i], members, size) / closure->sent[members[i]];
    for (uint32_t i = 0; i < size; i++) closure->marks[members[i]] = false;
    return total / size;
}

double closure_lift(const Closure *closure, double score, uint32_t size) {
    return score * closure->address_count / size;
}

double closure_baseline(const Closure *closure, uint32_t size) {
    double count = closure->address_count;
    return (size - 1.0) * closure->sender_count / (count * (count - 1));
}

static bool is_link(const Closure *closure, const LinkRule *rule, uint32_t from, uint32_t edge) {
    const Edges *edges = &closure->flow->edges;
    uint32_t to = edges->graph.target[edge];
    double weight = edges->weights[edge];
    if (edges->counts[edge] < rule->min_count || weight == 0 ||
        weight / closure->sent[from] < rule->min_probability || closure->sent[to] == 0)
        return false;
    if (rule->eligible && !(rule->eligible[from] && rule->eligible[to])) return false;
    if (!rule->mutual) return true;
    uint32_t back = edge_index_find(&closure->index, to, from);
    return back != NO_ID && edges->counts[back] >= rule->min_count;
}

typedef struct {
    const Closure *closure;
    const LinkRule *rule;
    bool *keep; /* by edge */
} Linking;

static void mark_links(void *arg, Range range) {
    const Linking *job = arg;
    const Digraph *graph = &job->closure->flow->edges.graph;
    for (uint32_t from = range.begin; from < range.end; from++)
        for (uint32_t edge = graph->first[from]; edge < graph->first[from + 1]; edge++)
            job->keep[edge] = is_link(job->closure, job->rule, from, edge);
}

bool closure_candidates(const Closure *closure, const LinkRule *rule, Components *candidates) {
    Context *cx = closure->flow->source->cx;
    const Digraph *graph = &closure->flow->edges.graph;
    bool *keep = NEW(cx, bool, graph->edge_count);
    if (!keep || !parallel_rows(cx, graph, mark_links, &(Linking){closure, rule, keep}))
        return false;
    Digraph links;
    return digraph_filter(cx, graph, keep, &links) &&
           strong_components(cx, &links, NULL, 0, candidates);
}
