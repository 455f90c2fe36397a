#include "graph/forest.h"

#include "graph/ranges.h"

enum { UNSEEN, CLIMBED, LISTED };

bool forest_build(Context *cx, uint32_t *parent, uint32_t node_count, Forest *forest) {
    uint8_t *state = NEW_ZEROED(cx, uint8_t, node_count);
    uint32_t *order = NEW(cx, uint32_t, node_count), count = 0;
    if (!state || !order) return false;
    for (uint32_t start = 0; start < node_count && still_going(cx, start); start++) {
        uint32_t top = node_count, node = start; /* the climb is stacked at the end of `order` */
        for (; parent[node] != NO_ID && state[node] == UNSEEN; node = parent[node]) {
            state[node] = CLIMBED;
            order[--top] = node;
        }
        if (state[node] == CLIMBED) {
            state[order[top]] = LISTED;
            parent[order[top++]] = NO_ID;
        }
        for (; top < node_count; top++) state[order[count++] = order[top]] = LISTED;
    }
    memory_free(state);
    *forest = (Forest){parent, count, order};
    return keep_going(cx);
}
