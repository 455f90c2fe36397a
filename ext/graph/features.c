#include "graph/features.h"

#include "graph/betweenness.h"
#include "graph/pagerank.h"
#include "graph/partners.h"
#include "graph/ranges.h"

const char *const FEATURE_NAMES[FEATURE_COUNT] = {"in_degree",  "out_degree",     "in_amount",
                                                  "out_amount", "counterparties", "pagerank",
                                                  "betweenness"};

static double *degrees(Context *cx, const Digraph *graph, bool incoming) {
    double *degree = NEW_ZEROED(cx, double, graph->node_count);
    if (!degree) return NULL;
    for (uint32_t edge = 0; incoming && edge < graph->edge_count && still_going(cx, edge); edge++)
        degree[graph->target[edge]]++;
    for (uint32_t node = 0; !incoming && node < graph->node_count; node++)
        degree[node] = out_degree(graph, node);
    return degree;
}

/* Summed exactly, and rounded once. */
static double *amounts(Context *cx, const Structure *structure, bool incoming) {
    const Digraph *graph = &structure->graph;
    int limbs = structure->limbs;
    uint64_t *sums = NEW_ZEROED(cx, uint64_t, (size_t)graph->node_count * limbs);
    double *tokens = NEW(cx, double, graph->node_count);
    if (!sums || !tokens) return NULL;
    for (size_t node = 0; node < graph->node_count && still_going(cx, node); node++)
        for (size_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++)
            sum_add(sums + (incoming ? graph->target[edge] : node) * limbs,
                    structure->values + edge * limbs, limbs);
    for (size_t node = 0; node < graph->node_count && still_going(cx, node); node++)
        tokens[node] = sum_to_tokens(sums + node * limbs, limbs, structure->decimals);
    memory_free(sums);
    return tokens;
}

static double *counterparties(Context *cx, const Digraph *graph) {
    double *count = NEW(cx, double, graph->node_count);
    Context *scratch = context_child(cx);
    Partners partners;
    if (failed(cx) || !partners_count(scratch, graph, true, &partners)) return NULL;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint32_t self_loops = out_degree(graph, node) - partners.paid[node];
        count[node] = partners.all[node] + self_loops;
    }
    context_free(scratch);
    return count;
}

static double *pagerank_by_amount(Context *cx, const Structure *structure) {
    double *weights = structure_amounts(cx, structure, structure->values);
    if (!weights) return NULL;
    double *scores = pagerank(cx, &structure->graph, weights, DEFAULT_DAMPING, DEFAULT_TOLERANCE);
    memory_free(weights);
    return scores;
}

static double *compute(Context *cx, const Structure *structure, Feature feature, uint32_t pivots,
                       uint64_t seed) {
    const Digraph *graph = &structure->graph;
    switch (feature) {
    case FEATURE_IN_DEGREE:
    case FEATURE_OUT_DEGREE: return degrees(cx, graph, feature == FEATURE_IN_DEGREE);
    case FEATURE_IN_AMOUNT:
    case FEATURE_OUT_AMOUNT: return amounts(cx, structure, feature == FEATURE_IN_AMOUNT);
    case FEATURE_COUNTERPARTIES: return counterparties(cx, graph);
    case FEATURE_PAGERANK: return pagerank_by_amount(cx, structure);
    default: return betweenness(cx, graph, pivots, seed);
    }
}

bool features_compute(Context *cx, const Structure *structure, unsigned wanted, uint32_t pivots,
                      uint64_t seed, Features *features) {
    *features = (Features){.node_count = structure->graph.node_count};
    for (Feature feature = 0; feature < FEATURE_COUNT && keep_going(cx); feature++)
        if (wanted & FEATURE_BIT(feature))
            features->of[feature] = compute(cx, structure, feature, pivots, seed);
    return !failed(cx);
}
