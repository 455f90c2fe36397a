#include "graph/folding.h"

#include "graph/ranges.h"

#include <string.h>

/* Sets of nodes, refined by splitting. A part's number is never used again. */
typedef struct {
    uint32_t *of; /* by node */
    uint32_t count;
    uint32_t *offshoot; /* by part: the part that last split from it */
} Partition;

/* Afterwards two nodes share a part only if each row lists both or neither. */
static bool split_by_rows(Context *cx, Partition *partition, const Digraph *graph) {
    uint32_t *of = partition->of, *offshoot = partition->offshoot, count = partition->count;
    for (uint32_t node = 0; node < graph->node_count && still_going(cx, node); node++) {
        uint32_t oldest = count; /* of the parts that this row makes */
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            PREFETCH_TARGET(of, graph, edge, graph->edge_count);
            uint32_t member = graph->target[edge], part = of[member];
            if (member == node) continue;
            if (offshoot[part] < oldest) {
                offshoot[count] = 0;
                offshoot[part] = count++;
            }
            of[member] = offshoot[part];
        }
    }
    partition->count = count;
    return keep_going(cx);
}

/* Numbers the parts from 0 in order of their first nodes, which go to `firsts` unless NULL. */
static void renumber(Partition *partition, uint32_t node_count, uint32_t *firsts) {
    uint32_t *number = memset(partition->offshoot, 0xff, partition->count * sizeof *number);
    uint32_t count = 0;
    for (uint32_t node = 0; node < node_count; node++) {
        uint32_t part = partition->of[node];
        if (number[part] == NO_ID) {
            if (firsts) firsts[count] = node;
            number[part] = count++;
        }
        partition->of[node] = number[part];
    }
    partition->count = count;
    memset(partition->offshoot, 0, count * sizeof *number);
}

/* Whoever pays one twin pays them all, so a class's edges are its first node's to first nodes. */
static bool link_classes(Context *cx, const Digraph *graph, const uint32_t *firsts, uint32_t count,
                         Folding *folding) {
    Digraph *classes = &folding->graph;
    *classes = (Digraph){count, 0, NEW_ZEROED(cx, uint32_t, count + 1),
                         NEW(cx, uint32_t, graph->edge_count)};
    folding->twins = NEW_ZEROED(cx, uint32_t, count);
    if (failed(cx)) return false;
    for (uint32_t node = 0; node < graph->node_count; node++)
        folding->twins[folding->class_of[node]]++;
    for (uint32_t from = 0; from < count && still_going(cx, from); from++) {
        uint32_t node = firsts[from];
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            uint32_t to = folding->class_of[graph->target[edge]];
            if (to != from && firsts[to] == graph->target[edge])
                classes->target[classes->edge_count++] = to;
        }
        classes->first[from + 1] = classes->edge_count;
    }
    return keep_going(cx);
}

static bool plant_forest(Context *cx, Folding *folding) {
    const Digraph *classes = &folding->graph;
    uint32_t *parent = NEW(cx, uint32_t, classes->node_count);
    if (!parent) return false;
    for (uint32_t from = 0; from < classes->node_count; from++) {
        const uint32_t *to = classes->target + classes->first[from];
        parent[from] = out_degree(classes, from) == 1 && folding->twins[*to] == 1 ? *to : NO_ID;
    }
    return forest_build(cx, parent, classes->node_count, &folding->forest);
}

/* Nodes with the same `recipients` number pay the same nodes. */
static bool choose_leaders(Context *cx, const uint32_t *firsts, const uint32_t *recipients,
                           Folding *folding) {
    const Forest *forest = &folding->forest;
    uint32_t count = folding->graph.node_count;
    uint32_t *leader = folding->leader = NEW(cx, uint32_t, count);
    uint32_t *chosen = NEW(cx, uint32_t, count);
    if (!leader || !chosen) return false;
    memset(chosen, 0xff, count * sizeof *chosen);
    for (uint32_t root = 0; root < count; root++) {
        if (forest->parent[root] != NO_ID) continue;
        uint32_t *choice = &chosen[recipients[firsts[root]]];
        leader[root] = *choice = MIN(*choice, root);
    }
    for (uint32_t i = 0; i < forest->count; i++)
        leader[forest->order[i]] = leader[forest->parent[forest->order[i]]];
    return true;
}

bool folding_build(Context *cx, const Digraph *graph, Folding *folding) {
    Context *scratch = context_child(cx);
    if (!scratch) return false;
    size_t count = graph->node_count;
    Partition parts = {NEW_ZEROED(cx, uint32_t, count), 1,
                       NEW(scratch, uint32_t, count + graph->edge_count + 1)};
    uint32_t *recipients = NEW(scratch, uint32_t, count), *firsts = NEW(scratch, uint32_t, count);
    Digraph reversed;
    if (failed(cx) || !digraph_reverse(scratch, graph, &reversed)) return false;
    parts.offshoot[0] = 0;
    if (!split_by_rows(cx, &parts, &reversed)) return false;
    renumber(&parts, count, NULL);
    memcpy(recipients, parts.of, count * sizeof *recipients);
    if (!split_by_rows(cx, &parts, graph)) return false;
    renumber(&parts, count, firsts);
    folding->class_of = parts.of;
    bool ok = link_classes(cx, graph, firsts, parts.count, folding) && plant_forest(cx, folding) &&
              choose_leaders(cx, firsts, recipients, folding);
    context_free(scratch);
    return ok;
}
