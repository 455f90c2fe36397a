#include "learn/negatives.h"

enum { BITS_PER_RUN = 32 };

static void mark_cell(Negatives *negatives, uint64_t cell) {
    uint64_t bit = cell >> negatives->shift;
    negatives->near_edge[bit / 64] |= 1ULL << bit % 64;
}

bool negatives_init(Context *cx, const Digraph *edges, size_t wanted, Negatives *negatives) {
    uint64_t nodes = edges->node_count, cells = nodes * nodes;
    uint64_t pairs = cells - nodes - edges->edge_count;
    for (uint32_t node = 0; node < nodes; node++) pairs += sorted_edge(edges, node, node) != NO_ID;
    uint64_t run = MAX((pairs + wanted / 2) / MAX(wanted, 1), 1);
    *negatives = (Negatives){*edges, run, .expected = (double)pairs / (double)run};
    while (run >> negatives->shift >= 2 * BITS_PER_RUN) negatives->shift++;
    negatives->near_edge = NEW_ZEROED(cx, uint64_t, (cells >> negatives->shift) / 64 + 1);
    if (!negatives->near_edge) return false;
    for (uint32_t node = 0; node < nodes; node++) {
        mark_cell(negatives, node * nodes + node);
        for (uint32_t edge = edges->first[node]; edge < edges->first[node + 1]; edge++)
            mark_cell(negatives, node * nodes + edges->target[edge]);
    }
    return keep_going(cx);
}

size_t negatives_room(const Negatives *negatives, uint32_t rows) {
    return (uint64_t)rows * negatives->edges.node_count / negatives->run + 1;
}

size_t negatives_draw(const Negatives *negatives, uint32_t begin, uint32_t end, Random random,
                      uint32_t *from, uint32_t *to) {
    const Negatives plan = *negatives;
    uint64_t nodes = plan.edges.node_count, limit = end * nodes;
    size_t count = 0;
    for (uint64_t start = begin * nodes; start < limit; start += plan.run) {
        uint64_t cell = start + random_below(&random, plan.run), bit = cell >> plan.shift;
        if (cell >= limit) break;
        uint32_t tail = from[count] = cell / nodes, head = to[count] = cell % nodes;
        bool suspect = plan.near_edge[bit / 64] >> bit % 64 & 1;
        if (!suspect || (tail != head && sorted_edge(&plan.edges, tail, head) == NO_ID)) count++;
    }
    return count;
}
