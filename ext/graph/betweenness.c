#include "graph/betweenness.h"

#include "base/random.h"

double *betweenness(Context *cx, const Digraph *graph, uint32_t pivots, uint64_t seed) {
    uint32_t count = graph->node_count, sender_count = 0;
    uint32_t *senders = NEW(cx, uint32_t, count), *queue = NEW(cx, uint32_t, count);
    uint32_t *level = NEW_ZEROED(cx, uint32_t, count);
    double *paths = NEW(cx, double, count), *pull = NEW(cx, double, count);
    double *score = NEW_ZEROED(cx, double, count);
    if (failed(cx)) return NULL;
    for (uint32_t node = 0; node < count; node++)
        if (out_degree(graph, node)) senders[sender_count++] = node;
    if (!pivots || pivots > sender_count) pivots = sender_count;
    Random random = random_stream(seed, 0);
    for (uint32_t i = 0; i < pivots && count > 2 && keep_going(cx); i++) {
        uint32_t pick = i + (uint32_t)random_below(&random, sender_count - i), size = 1;
        queue[0] = senders[pick];
        senders[pick] = senders[i];
        paths[queue[0]] = level[queue[0]] = 1;
        for (uint32_t at = 0; at < size; at++)
            for (uint32_t e = graph->first[queue[at]]; e < graph->first[queue[at] + 1]; e++) {
                uint32_t node = queue[at], next = graph->target[e];
                if (!level[next]) {
                    level[queue[size++] = next] = level[node] + 1;
                    paths[next] = 0;
                }
                if (level[next] == level[node] + 1) paths[next] += paths[node];
            }
        for (uint32_t at = size - 1; at > 0; at--) {
            uint32_t node = queue[at];
            double sum = 0;
            for (uint32_t e = graph->first[node]; e < graph->first[node + 1]; e++)
                if (level[graph->target[e]] == level[node] + 1) sum += pull[graph->target[e]];
            pull[node] = sum + 1 / paths[node];
            score[node] += sum * paths[node] * sender_count / pivots / (count - 1) / (count - 2);
        }
        while (size) level[queue[--size]] = 0;
    }
    return failed(cx) ? NULL : score;
}
