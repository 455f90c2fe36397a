#include "graph/components.h"

#include "graph/ranges.h"

#include <string.h>

/* During the search `of` holds an open node's place on the stack, and a finished node's component
 * with this bit set, which puts it above every place. */
#define FINISHED 0x80000000U

typedef struct {
    uint32_t edge, end;  /* what is left to explore */
    uint32_t place, low; /* on the stack: its own, and the lowest that it reaches */
} Frame;

typedef struct {
    const Digraph *graph;
    Components found;
    uint32_t *stack, height;
    Frame *frames;
    uint32_t depth;
} Search;

/* The nodes from `place` up make one component. */
static inline void close_component(Search *search, uint32_t place) {
    Components *found = &search->found;
    uint32_t end = found->first[found->count];
    for (uint32_t at = place; at < search->height; at++) {
        found->members[end++] = search->stack[at];
        found->of[search->stack[at]] = found->count | FINISHED;
    }
    found->first[++found->count] = end;
    search->height = place;
}

static inline void enter(Search *search, uint32_t node) {
    uint32_t place = search->height++;
    uint32_t edge = search->graph->first[node], end = search->graph->first[node + 1];
    search->stack[place] = node;
    if (edge == end) {
        close_component(search, place);
    } else {
        for (uint32_t ahead = edge; ahead < MIN(end, edge + 8); ahead++) {
            __builtin_prefetch(&search->found.of[search->graph->target[ahead]]);
            __builtin_prefetch(&search->graph->first[search->graph->target[ahead]]);
        }
        search->found.of[node] = place;
        search->frames[search->depth++] = (Frame){edge, end, place, place};
    }
}

/* Follows the deepest open node's edges up to the first new node, or else leaves it. */
static inline void advance(Search *search) {
    Frame *frame = &search->frames[search->depth - 1];
    uint32_t low = frame->low;
    for (uint32_t edge = frame->edge; edge < frame->end; edge++) {
        uint32_t ahead = search->graph->target[MIN(edge + 8, frame->end - 1)];
        __builtin_prefetch(&search->found.of[ahead]);
        __builtin_prefetch(&search->graph->first[ahead]);
        uint32_t next = search->graph->target[edge], mark = search->found.of[next];
        if (mark == NO_ID) {
            frame->edge = edge + 1;
            frame->low = low;
            enter(search, next);
            return;
        }
        low = MIN(low, mark);
    }
    search->depth--;
    if (low == frame->place)
        close_component(search, low);
    else
        frame[-1].low = MIN(frame[-1].low, low);
}

bool strong_components(Context *cx, const Digraph *graph, const uint32_t *roots,
                       uint32_t root_count, Components *components) {
    size_t count = graph->node_count;
    Search search = {.graph = graph,
                     .found = {.of = NEW(cx, uint32_t, count),
                               .first = NEW(cx, uint32_t, count + 1),
                               .members = NEW(cx, uint32_t, count)},
                     .stack = NEW(cx, uint32_t, count),
                     .frames = NEW(cx, Frame, count)};
    if (failed(cx)) return false;
    uint32_t *of = memset(search.found.of, 0xff, count * sizeof *of);
    search.found.first[0] = 0;
    uint16_t steps = 0;
    for (uint32_t i = 0; i < (roots ? root_count : count); i++) {
        uint32_t root = roots ? roots[i] : i;
        if (of[root] != NO_ID) continue;
        for (enter(&search, root); search.depth > 0; advance(&search))
            if (++steps == 0 && !keep_going(cx)) return false;
    }
    for (size_t node = 0; node < count; node++)
        of[node] = of[node] == NO_ID ? NO_ID : of[node] & ~FINISHED;
    memory_free(search.stack);
    memory_free(search.frames);
    *components = search.found;
    return true;
}

static inline uint32_t find_root(uint32_t *parent, uint32_t node) {
    for (; parent[node] != node; node = parent[node]) parent[node] = parent[parent[node]];
    return node;
}

uint32_t *weak_components(Context *cx, const Digraph *graph) {
    uint32_t *parent = NEW(cx, uint32_t, graph->node_count);
    if (!parent) return NULL;
    for (uint32_t node = 0; node < graph->node_count; node++) parent[node] = node;
    size_t work = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (!worked_on(cx, &work, out_degree(graph, node) + 1)) return NULL;
        uint32_t root = find_root(parent, node);
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            PREFETCH_TARGET(parent, graph, edge, graph->edge_count);
            uint32_t other = find_root(parent, graph->target[edge]);
            parent[MAX(root, other)] = MIN(root, other);
            root = MIN(root, other);
        }
    }
    for (uint32_t node = 0; node < graph->node_count; node++) parent[node] = parent[parent[node]];
    return parent;
}
