/* PageRank is in proportion to the solution of x = 1 + damping * x P, in which a node with no
 * outgoing weight passes nothing on. */
#include "graph/pagerank.h"

#include "graph/ranges.h"
#include "graph/visits.h"

#include <math.h>

typedef struct {
    const Digraph *graph;
    const double *weights;
    bool *passes;
    double *score;
} Ranking;

static void prepare_nodes(void *arg, Range range) {
    const Ranking *ranking = arg;
    const uint32_t *first = ranking->graph->first;
    for (size_t node = range.begin; node < range.end; node++) {
        uint32_t edge = first[node], end = first[node + 1];
        while (ranking->weights && (edge < end) & (ranking->weights[edge] == 0)) edge++;
        ranking->passes[node] = edge < end;
        ranking->score[node] = 1;
    }
}

double *pagerank(Context *cx, const Digraph *graph, const double *weights, double damping,
                 double tolerance) {
    uint32_t count = graph->node_count;
    double *score = NEW(cx, double, count), total = 0;
    Ranking ranking = {graph, weights, NEW(cx, bool, count), score};
    if (failed(cx) || !parallel_ranges(cx, count, prepare_nodes, &ranking)) return NULL;
    /* The error is at most damping / (1 - damping) times the residual, and scaling doubles it. */
    SweepGoal goal = {tolerance * (1 - damping) / (2 * MAX(damping, 0.5)), MAX(count, 1),
                      100 + (int)(4 * log(tolerance * (1 - damping)) / log(MAX(damping, 0.5)))};
    if (!walk_visits(cx, &(Walk){graph, weights, ranking.passes, damping}, goal, score)) {
        context_fail(cx, PLAIN_ERROR,
                     "PageRank does not converge to %g at a damping of %g; raise the tolerance or "
                     "lower the damping",
                     tolerance, damping);
        return NULL;
    }
    memory_free(ranking.passes);
    for (uint32_t node = 0; node < count; node++) total += score[node];
    for (uint32_t node = 0; node < count; node++) score[node] /= total;
    return score;
}
