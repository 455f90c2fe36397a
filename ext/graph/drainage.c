#include "graph/drainage.h"

#include "base/cpu.h"
#include "graph/ranges.h"
#include "graph/visits.h"

enum { MOST_PASSES = 4, FEW_EDGES = 1 << 16 };

/* Breadth first. Each state that is reached holds, until it is known to do otherwise. */
static bool mark_reached(Context *cx, const Digraph *graph, const Start *start, uint8_t *states,
                         uint32_t *queue) {
    uint32_t count = start->count;
    for (uint32_t i = 0; i < count; i++) states[queue[i] = start->states[i]] = STATE_HOLDS;
    for (size_t head = 0, work = 0; !start->is_closed && head < count; head++) {
        uint32_t state = queue[head], end = graph->first[state + 1];
        __builtin_prefetch(&graph->first[queue[MIN(head + PREFETCH_ROWS, count - 1)]]);
        __builtin_prefetch(
            &graph->target[graph->first[queue[MIN(head + PREFETCH_ROWS / 2, count - 1)]]]);
        for (uint32_t edge = graph->first[state]; edge < end; edge++) {
            uint32_t next = queue[count] = graph->target[edge];
            count += states[next] == STATE_UNREACHED;
            states[next] = STATE_HOLDS;
        }
        if (!worked_on(cx, &work, out_degree(graph, state) + 1)) return false;
    }
    return keep_going(cx);
}

/* Returns how many states send, and lists them. */
static uint32_t mark_absorbing(const Digraph *graph, uint8_t *states, uint32_t *senders) {
    uint32_t count = 0;
    for (uint32_t state = 0; state < graph->node_count; state++) {
        bool sends = out_degree(graph, state) > 0;
        senders[count] = state;
        count += sends & (states[state] == STATE_HOLDS);
        states[state] = MIN(states[state], sends ? STATE_HOLDS : STATE_ABSORBS);
    }
    return count;
}

static bool steps_to_outlet(const Digraph *graph, const uint8_t *states, uint32_t state) {
    for (uint32_t edge = graph->first[state]; edge < graph->first[state + 1]; edge++)
        if (states[graph->target[edge]] != STATE_HOLDS) return true;
    return false;
}

/* Goes over the senders until no more are found to drain. False if none does, or if long paths make
 * that slow. */
static bool mark_draining(Context *cx, const Digraph *graph, uint8_t *states, uint32_t *senders,
                          uint32_t all) {
    size_t allowed = (size_t)MOST_PASSES * graph->edge_count + FEW_EDGES, spent = 0, work = 0;
    for (uint32_t count = all, left; spent <= allowed; count = left) {
        left = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t state = senders[i], soon = senders[MIN(i + PREFETCH_ROWS, count - 1)];
            __builtin_prefetch(&states[graph->target[graph->first[soon]]]);
            if (!worked_on(cx, &work, out_degree(graph, state))) return false;
            if (steps_to_outlet(graph, states, state)) {
                states[state] = STATE_DRAINS;
            } else {
                senders[left++] = state;
                spent += out_degree(graph, state);
            }
        }
        if (left == count) return left < all;
    }
    return false;
}

uint8_t *drain(Context *cx, const Chain *chain, const Start *start, double tolerance,
               double *mass) {
    const Digraph *graph = &chain->graph;
    uint8_t *states = NEW_ZEROED(cx, uint8_t, graph->node_count);
    uint32_t *list = NEW(cx, uint32_t, (size_t)graph->node_count + 1);
    bool *passes = NEW(cx, bool, graph->node_count);
    bool marked = !failed(cx) && mark_reached(cx, graph, start, states, list) &&
                  mark_draining(cx, graph, states, list, mark_absorbing(graph, states, list));
    memory_free(list);
    for (uint32_t state = 0; marked && state < graph->node_count; state++)
        passes[state] = states[state] == STATE_DRAINS;
    bool solved = marked && walk_visits(cx, &(Walk){graph, chain->weights, passes, 1},
                                        (SweepGoal){.tolerance = tolerance}, mass);
    memory_free(passes);
    return solved ? states : NULL;
}
