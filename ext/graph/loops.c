#include "graph/loops.h"

#include "graph/forest.h"
#include "graph/ranges.h"

#include <string.h>

#define LIKELY 0.501 /* no state has two such steps, however they are rounded */

typedef struct {
    const Digraph *senders;
    const double *chances;
    uint32_t *next, *edge; /* by state: where its likely step leads, or NO_ID, and along what */
} Steps;

static void find_likely_steps(void *arg, Range range) {
    const Steps *steps = arg;
    const Digraph *senders = steps->senders;
    for (size_t state = range.begin, edge = senders->first[state]; edge < senders->first[range.end];
         edge++) {
        if (steps->chances[edge] < LIKELY) continue;
        while (senders->first[state + 1] <= edge) state++;
        steps->next[senders->target[edge]] = state;
        steps->edge[senders->target[edge]] = edge;
    }
}

bool loops_find(Context *cx, const Digraph *senders, const double *chances, Loops *loops) {
    uint32_t size = senders->node_count, count = 0, end = 0;
    uint32_t *first = NEW(cx, uint32_t, size / 2 + 1), *states = NEW(cx, uint32_t, size);
    double *onward = NEW(cx, double, size);
    Context *scratch = context_child(cx);
    if (!scratch) return false;
    Steps steps = {senders, chances, NEW(scratch, uint32_t, size), NEW(scratch, uint32_t, size)};
    uint32_t *parent = NEW(scratch, uint32_t, size);
    Forest forest;
    if (failed(cx)) return false;
    memset(steps.next, 0xff, size * sizeof *steps.next);
    if (!parallel_rows(cx, senders, find_likely_steps, &steps) ||
        !forest_build(scratch, memcpy(parent, steps.next, size * sizeof *parent), size, &forest))
        return false;
    first[0] = 0;
    for (uint32_t root = 0; root < size; root++) {
        if (parent[root] == steps.next[root]) continue; /* no cycle was cut here */
        for (uint32_t state = root; state != root || end == first[count];
             state = steps.next[state]) {
            states[end] = state;
            onward[end++] = chances[steps.edge[state]];
        }
        first[++count] = end;
    }
    context_free(scratch);
    *loops = (Loops){{count, end, first, states}, onward};
    return true;
}

void loops_go_round(const Loops *loops, double *mass) {
    const uint32_t *first = loops->states.first, *states = loops->states.target;
    for (uint32_t loop = 0; loop < loops->states.node_count; loop++) {
        double carried = 0, lap = 1;
        for (uint32_t at = first[loop]; at < first[loop + 1]; at++) {
            carried = (carried + mass[states[at]]) * loops->chances[at];
            lap *= loops->chances[at];
        }
        carried /= MAX(1 - lap, 1e-12);
        for (uint32_t at = first[loop]; at < first[loop + 1]; at++)
            carried = (mass[states[at]] += carried) * loops->chances[at];
    }
}
