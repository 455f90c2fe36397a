#include "graph/pagerank.h"

#include <math.h>

double *pagerank(Context *cx, const Digraph *graph, const double *weights, double damping,
                 double tolerance) {
    uint32_t count = graph->node_count;
    double *score = NEW(cx, double, count), *next = NEW(cx, double, count);
    if (!score || !next) return NULL;
    for (uint32_t node = 0; node < count; node++) score[node] = 1.0 / count;
    for (double change = 1; change * damping > tolerance * (1 - damping);) {
        if (!keep_going(cx)) return NULL;
        double passed = 0;
        for (uint32_t node = 0; node < count; node++) next[node] = 0;
        for (uint32_t node = 0; node < count; node++) {
            uint32_t begin = graph->first[node], end = graph->first[node + 1];
            double total = 0;
            for (uint32_t edge = begin; edge < end; edge++) total += weights ? weights[edge] : 1;
            if (total == 0) continue;
            passed += damping * score[node];
            for (uint32_t edge = begin; edge < end; edge++)
                next[graph->target[edge]] +=
                    damping * score[node] * (weights ? weights[edge] : 1) / total;
        }
        change = 0;
        for (uint32_t node = 0; node < count; node++) {
            double fresh = next[node] + (1 - passed) / count;
            change += fabs(fresh - score[node]);
            score[node] = fresh;
        }
    }
    return score;
}
