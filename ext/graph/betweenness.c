#include "graph/betweenness.h"

#include "base/random.h"
#include "base/sort.h"
#include "graph/searches.h"

typedef struct {
    uint32_t senders, size;
    bool *drawn; /* by node */
} Sample;

static inline bool is_sender(const Digraph *graph, uint32_t node) {
    uint32_t degree = out_degree(graph, node);
    return degree > 1 || (degree == 1 && graph->target[graph->first[node]] != node);
}

uint32_t count_senders(const Digraph *graph) {
    uint32_t count = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) count += is_sender(graph, node);
    return count;
}

static bool draw_pivots(Context *cx, const Digraph *graph, uint32_t pivots, uint64_t seed,
                        Sample *sample) {
    uint32_t left = count_senders(graph), wanted = pivots ? MIN(pivots, left) : left;
    *sample = (Sample){left, wanted, NEW_ZEROED(cx, bool, graph->node_count)};
    Random random = random_stream(seed, 0);
    for (uint32_t node = 0; sample->drawn && wanted; node++)
        if (is_sender(graph, node))
            wanted -= sample->drawn[node] = random_below(&random, left--) < wanted;
    return sample->drawn != NULL;
}

/* What turns a node's dependencies into their sum over all senders. A node is no pivot for itself,
 * so its sample is of the other senders. */
static double expansion(const Sample *sample, uint32_t node) {
    if (sample->size < 2) return sample->senders;
    return (sample->senders - 1.0) / (sample->size - sample->drawn[node]);
}

/* Searches whose busiest recipient is the same tend to reach a class on the same level, and then
 * one vector operation serves them all. */
static uint64_t likeness(const Digraph *graph, uint32_t leader) {
    uint64_t busiest = 0;
    for (uint32_t edge = graph->first[leader]; edge < graph->first[leader + 1]; edge++) {
        uint32_t to = graph->target[edge];
        busiest = MAX(busiest, (uint64_t)out_degree(graph, to) << 32 | to);
    }
    return busiest;
}

/* `own` has each class's pivots. */
static bool plan_searches(Context *cx, const Folding *folding, const double *own,
                          Searches *searches) {
    const Forest *forest = &folding->forest;
    uint32_t classes = folding->graph.node_count, count = 0, *leaders = NEW(cx, uint32_t, classes);
    double *pivots = NEW_ZEROED(cx, double, classes), *passing = NEW(cx, double, classes);
    uint64_t *keys = NEW(cx, uint64_t, classes);
    if (failed(cx)) return false;
    for (uint32_t i = 0; i < classes; i++) pivots[folding->leader[i]] += passing[i] = own[i];
    for (uint32_t i = forest->count; i-- > 0;)
        passing[forest->parent[forest->order[i]]] += passing[forest->order[i]];
    for (uint32_t leader = 0; leader < classes; leader++) {
        if (pivots[leader] == 0) continue;
        keys[count] = likeness(&folding->graph, leader);
        leaders[count++] = leader;
    }
    *searches = (Searches){folding,
                           count,
                           leaders,
                           pivots,
                           passing,
                           .dependency = NEW_ZEROED(cx, double, classes),
                           .reached = NEW_ZEROED(cx, double, classes),
                           .returned = NEW_ZEROED(cx, bool, classes)};
    return !failed(cx) && sort_items(cx, keys, leaders, count);
}

/* A pivot in a tree has one way out, so each node on that way lies on its paths to all that it
 * reaches later. */
static bool credit_trees(Context *cx, const Searches *searches, const double *own) {
    const Folding *folding = searches->folding;
    const Forest *forest = &folding->forest;
    uint32_t classes = folding->graph.node_count;
    double *reach = NEW(cx, double, classes); /* of one node of the class, itself included */
    double *credit = NEW_ZEROED(cx, double, classes);
    if (!reach || !credit) return false;
    for (uint32_t i = 0; i < classes; i++)
        reach[i] = searches->reached[folding->leader[i]] + !searches->returned[i];
    for (uint32_t i = 0; i < forest->count; i++) {
        uint32_t child = forest->order[i];
        reach[child] = reach[forest->parent[child]] + !searches->returned[child];
    }
    for (uint32_t i = forest->count; i-- > 0;) {
        uint32_t child = forest->order[i];
        double below = searches->passing[child] - own[child];
        credit[forest->parent[child]] += credit[child] - below + own[child] * (reach[child] - 2);
    }
    for (uint32_t i = 0; i < classes; i++) searches->dependency[i] += credit[i];
    return true;
}

static bool estimate(Context *cx, const Digraph *graph, const Sample *sample, double *score) {
    Folding folding;
    Searches searches;
    if (!folding_build(cx, graph, &folding)) return false;
    uint32_t count = graph->node_count;
    double *own = NEW_ZEROED(cx, double, folding.graph.node_count);
    if (!own) return false;
    for (uint32_t node = 0; node < count; node++)
        if (sample->drawn[node]) own[folding.class_of[node]]++;
    if (!plan_searches(cx, &folding, own, &searches) || !searches_run(cx, &searches) ||
        !credit_trees(cx, &searches, own))
        return false;
    double pairs = (count - 1.0) * (count - 2.0);
    for (uint32_t node = 0; node < count; node++) {
        double dependency = searches.dependency[folding.class_of[node]];
        score[node] = dependency > 0 ? dependency * expansion(sample, node) / pairs : 0;
    }
    return true;
}

double *betweenness(Context *cx, const Digraph *graph, uint32_t pivots, uint64_t seed) {
    double *score = NEW(cx, double, graph->node_count);
    Context *scratch = context_child(cx);
    Sample sample;
    bool ok = score && scratch && draw_pivots(scratch, graph, pivots, seed, &sample) &&
              estimate(scratch, graph, &sample, score);
    context_free(scratch);
    return ok ? score : NULL;
}
