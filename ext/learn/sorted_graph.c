#include "learn/sorted_graph.h"

bool sorted_graph(Context *cx, uint32_t node_count, uint32_t edge_count, const uint32_t *from,
                  const uint32_t *to, Digraph *graph) {
    Context *scratch = context_child(cx);
    Digraph reversed;
    if (scratch && digraph_build(scratch, node_count, edge_count, to, from, &reversed))
        memory_free(digraph_reverse(cx, &reversed, graph));
    context_free(scratch);
    return !failed(cx);
}

uint32_t sorted_edge(const Digraph *graph, uint32_t from, uint32_t to) {
    uint32_t low = graph->first[from], count = out_degree(graph, from);
    if (!count) return NO_ID;
    for (uint32_t half; (half = count / 2); count -= half)
        low += graph->target[low + half] <= to ? half : 0;
    return graph->target[low] == to ? low : NO_ID;
}
