#include "graph/edge_index.h"

#include "graph/ranges.h"

#include <string.h>

enum { SHORT_ROW = 8, STEP = 64 };

static inline size_t home_slot(uint32_t begin, uint32_t end, uint32_t to) {
    return 2 * (size_t)begin + ((uint64_t)(to * 0x9e3779b1U) * (end - begin) >> 31);
}

/* The slot of the row's edge to `to`, or the empty one where it belongs. */
static inline uint32_t *find_slot(const EdgeIndex *index, uint32_t begin, uint32_t end,
                                  uint32_t to) {
    size_t at = home_slot(begin, end, to);
    while (index->slots[at] != NO_ID && index->graph->target[index->slots[at]] != to)
        at = at + 1 == 2 * (size_t)end ? 2 * (size_t)begin : at + 1;
    return &index->slots[at];
}

static void index_rows(void *arg, Range range) {
    const EdgeIndex *index = arg;
    const Digraph *graph = index->graph;
    for (size_t node = range.begin; node < range.end; node++) {
        uint32_t begin = graph->first[node], end = graph->first[node + 1];
        if (end - begin <= SHORT_ROW) continue;
        memset(index->slots + 2 * (size_t)begin, 0xff, 2 * sizeof *index->slots * (end - begin));
        for (uint32_t edge = begin; edge < end; edge++)
            *find_slot(index, begin, end, graph->target[edge]) = edge;
    }
}

bool edge_index_build(Context *cx, const Digraph *graph, EdgeIndex *index) {
    *index = (EdgeIndex){graph, NEW(cx, uint32_t, 2 * (size_t)graph->edge_count)};
    return index->slots && parallel_rows(cx, graph, index_rows, index);
}

static inline uint32_t find_in_row(const EdgeIndex *index, uint32_t begin, uint32_t end,
                                   uint32_t to) {
    if (end - begin > SHORT_ROW) return *find_slot(index, begin, end, to);
    /* Reads past the row, as the spare bytes of an array allow, so as not to branch. */
    const uint32_t *targets = index->graph->target + begin;
    uint32_t found = NO_ID;
    for (uint32_t i = 0; i < SHORT_ROW; i++)
        found &= (begin + i) | -(uint32_t)((targets[i] != to) | (i >= end - begin));
    return found;
}

uint32_t edge_index_find(const EdgeIndex *index, uint32_t from, uint32_t to) {
    return find_in_row(index, index->graph->first[from], index->graph->first[from + 1], to);
}

static void find_some(const EdgeIndex *index, const uint32_t *from, const uint32_t *to,
                      size_t count, uint32_t *edges) {
    const uint32_t *first = index->graph->first, *target = index->graph->target;
    uint32_t hashed[STEP], listed[STEP], hashed_count = 0, listed_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t begin = first[from[i]], end = first[from[i] + 1];
        bool is_long = end - begin > SHORT_ROW;
        hashed[hashed_count] = listed[listed_count] = i;
        hashed_count += is_long;
        listed_count += !is_long;
        const uint32_t *places[] = {target + begin, index->slots + home_slot(begin, end, to[i])};
        __builtin_prefetch(places[is_long]);
    }
    for (const uint32_t *i = hashed; i < hashed + hashed_count; i++) {
        uint32_t edge = index->slots[home_slot(first[from[*i]], first[from[*i] + 1], to[*i])];
        __builtin_prefetch(&target[edge == NO_ID ? 0 : edge]);
    }
    for (const uint32_t *i = listed; i < listed + listed_count; i++)
        edges[*i] = edge_index_find(index, from[*i], to[*i]);
    for (const uint32_t *i = hashed; i < hashed + hashed_count; i++)
        edges[*i] = edge_index_find(index, from[*i], to[*i]);
}

void edge_index_find_all(const EdgeIndex *index, const uint32_t *from, const uint32_t *to,
                         size_t count, uint32_t *edges) {
    for (size_t done = 0; done < count; done += STEP) {
        for (size_t i = done + STEP; i < MIN(done + 2 * STEP, count); i++)
            __builtin_prefetch(&index->graph->first[from[i]]);
        find_some(index, from + done, to + done, MIN(STEP, count - done), edges + done);
    }
}
