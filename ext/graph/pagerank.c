/* PageRank is in proportion to the solution of x = 1 + damping * x P, in which a node with no
 * outgoing weight passes nothing on. Such nodes, and those with one edge, are substituted away;
 * only the rest, the core, is iterated. */
#include "graph/pagerank.h"

#include "graph/forest.h"

#include <math.h>

/* Of what a node receives, `share` arrives at the core node `core`, which is NO_ID if none does. */
typedef struct {
    uint32_t *core;
    double *share;
} Outlets;

typedef struct {
    Context *cx;
    const Digraph *graph;
    const double *weights;
    double damping;
    Forest forest;
    Outlets outlets;
    /* These are by core node. */
    uint32_t count, *nodes;
    double *scale;    /* turns an edge's weight into the part of the score that it passes on */
    double *teleport; /* its own 1, and what arrives of its tree's */
    double *boost;    /* 1 / (1 - the part that returns to it directly) */
    double *leak;     /* the part that reaches no core node */
    Digraph senders;
    double *parts; /* by edge of `senders` */
} Ranking;

static inline double weight_of(const Ranking *ranking, uint32_t edge) {
    return ranking->weights ? ranking->weights[edge] : 1;
}

static double out_weight(const Ranking *ranking, uint32_t node) {
    const uint32_t *first = ranking->graph->first;
    double total = 0;
    for (uint32_t edge = first[node]; edge < first[node + 1]; edge++)
        total += weight_of(ranking, edge);
    return total;
}

static bool find_forest(Ranking *ranking) {
    const Digraph *graph = ranking->graph;
    uint32_t *parent = NEW(ranking->cx, uint32_t, graph->node_count);
    if (!parent) return false;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint32_t edge = graph->first[node];
        bool single = out_degree(graph, node) == 1 && weight_of(ranking, edge) > 0;
        parent[node] = single ? graph->target[edge] : NO_ID;
    }
    return forest_build(ranking->cx, parent, graph->node_count, &ranking->forest);
}

static bool find_core(Ranking *ranking) {
    uint32_t node_count = ranking->graph->node_count;
    const Forest *forest = &ranking->forest;
    uint32_t *core = ranking->outlets.core = NEW(ranking->cx, uint32_t, node_count);
    double *share = ranking->outlets.share;
    size_t most = MIN(node_count, ranking->graph->edge_count) - forest->count;
    ranking->nodes = NEW(ranking->cx, uint32_t, most);
    ranking->scale = NEW(ranking->cx, double, most);
    ranking->teleport = NEW(ranking->cx, double, most);
    if (failed(ranking->cx)) return false;
    for (uint32_t node = 0; node < node_count; node++) {
        double total = forest->parent[node] == NO_ID ? out_weight(ranking, node) : 0;
        core[node] = total > 0 ? ranking->count : NO_ID;
        share[node] = 1;
        if (total == 0) continue;
        ranking->nodes[ranking->count] = node;
        ranking->teleport[ranking->count] = 1;
        ranking->scale[ranking->count++] = ranking->damping / total;
    }
    for (uint32_t i = 0; i < forest->count; i++) {
        uint32_t node = forest->order[i], parent = forest->parent[node];
        core[node] = core[parent];
        share[node] = ranking->damping * share[parent];
        if (core[node] != NO_ID) ranking->teleport[core[node]] += share[node];
    }
    return keep_going(ranking->cx);
}

/* Adds a row to `links`. `slot` has the latest edge to each core node, plus one. */
static void link_node(Ranking *ranking, uint32_t from, Digraph *links, double *parts,
                      uint32_t *slot) {
    const Digraph *graph = ranking->graph;
    uint32_t node = ranking->nodes[from], begin = links->first[from], end = begin;
    double returned = 0, passed = 0;
    for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
        uint32_t target = graph->target[edge], to = ranking->outlets.core[target];
        if (to == NO_ID) continue;
        double part =
            ranking->scale[from] * weight_of(ranking, edge) * ranking->outlets.share[target];
        passed += part;
        if (to == from) {
            returned += part;
        } else if (slot[to] > begin) {
            parts[slot[to] - 1] += part;
        } else {
            links->target[end] = to;
            parts[end] = part;
            slot[to] = ++end;
        }
    }
    links->first[from + 1] = links->edge_count = end;
    ranking->boost[from] = 1 / (1 - returned);
    ranking->leak[from] = 1 - passed;
}

static bool link_core(Ranking *ranking) {
    Context *cx = ranking->cx;
    uint32_t count = ranking->count, most = ranking->graph->edge_count;
    Digraph links = {count, 0, NEW_ZEROED(cx, uint32_t, count + 1), NEW(cx, uint32_t, most)};
    double *parts = NEW(cx, double, most);
    uint32_t *slot = NEW_ZEROED(cx, uint32_t, count);
    ranking->boost = NEW(cx, double, count);
    ranking->leak = NEW(cx, double, count);
    if (failed(cx)) return false;
    for (uint32_t from = 0; from < count; from++) link_node(ranking, from, &links, parts, slot);
    const uint32_t *place = digraph_reverse(cx, &links, &ranking->senders);
    ranking->parts = NEW(cx, double, links.edge_count);
    if (failed(cx)) return false;
    for (uint32_t edge = 0; edge < links.edge_count; edge++)
        ranking->parts[place[edge]] = parts[edge];
    return true;
}

/* One Gauss-Seidel pass. Returns the L1 change, and adds to `*leaked` what then leaves the core. */
static double sweep(const Ranking *ranking, double inflow, double *score, double *leaked) {
    const uint32_t *first = ranking->senders.first, *sender = ranking->senders.target;
    const double *parts = ranking->parts;
    double change = 0, lost = 0;
    for (uint32_t node = 0; node < ranking->count; node++) {
        double even = inflow * ranking->teleport[node], odd = 0;
        uint32_t edge = first[node], end = first[node + 1];
        for (; edge + 1 < end; edge += 2) {
            even += parts[edge] * score[sender[edge]];
            odd += parts[edge + 1] * score[sender[edge + 1]];
        }
        if (edge < end) even += parts[edge] * score[sender[edge]];
        double fresh = (even + odd) * ranking->boost[node];
        change += fabs(fresh - score[node]);
        lost += fresh * ranking->leak[node];
        score[node] = fresh;
    }
    *leaked += lost;
    return change;
}

/* Each pass teleports as much as the last one leaked, which removes the slowest error: that of the
 * total. A pass leaves a residual of at most damping * change; the error is at most the residual
 * over 1 - damping, and normalising at most doubles it. */
static double *solve_core(const Ranking *ranking, double tolerance) {
    double *score = NEW(ranking->cx, double, ranking->count);
    if (!score || !ranking->count) return score;
    double damping = ranking->damping, teleported = 0, leaked = 0;
    for (uint32_t node = 0; node < ranking->count; node++) {
        teleported += score[node] = ranking->teleport[node];
        leaked += score[node] * ranking->leak[node];
    }
    double passes = 100 + 4 * log(tolerance * (1 - damping)) / log(MAX(damping, 0.5));
    for (int pass = 0; pass < passes; pass++) {
        double inflow = leaked / teleported;
        leaked = 0;
        double change = sweep(ranking, inflow, score, &leaked) / inflow;
        double error = 2 * damping * change / (1 - damping) / ranking->graph->node_count;
        if (error <= tolerance) {
            for (uint32_t node = 0; node < ranking->count; node++) score[node] /= inflow;
            return score;
        }
        if (!report_progress(ranking->cx, "PageRank", MAX(log(error) / log(tolerance), 0)))
            return NULL;
    }
    context_fail(ranking->cx, PLAIN_ERROR,
                 "PageRank does not converge to %g at a damping of %g; raise the tolerance or "
                 "lower the damping",
                 tolerance, damping);
    return NULL;
}

static void spread_scores(const Ranking *ranking, const double *core_score, double *score) {
    const Digraph *graph = ranking->graph;
    const Forest *forest = &ranking->forest;
    for (uint32_t i = 0; i < forest->count; i++) score[forest->order[i]] = 1;
    for (uint32_t i = 0; i < ranking->count; i++) {
        uint32_t node = ranking->nodes[i];
        double passed = ranking->scale[i] * core_score[i];
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++)
            score[graph->target[edge]] += passed * weight_of(ranking, edge);
    }
    for (uint32_t i = forest->count; i-- > 0;)
        score[forest->parent[forest->order[i]]] += ranking->damping * score[forest->order[i]];
    double total = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) total += score[node];
    for (uint32_t node = 0; node < graph->node_count; node++) score[node] /= total;
}

double *pagerank(Context *cx, const Digraph *graph, const double *weights, double damping,
                 double tolerance) {
    /* The shares are 1 outside the forest, as the scores begin, so one array serves both. */
    double *score = NEW(cx, double, graph->node_count), *core_score = NULL;
    Ranking ranking = {context_child(cx), graph, weights, damping, .outlets.share = score};
    if (!failed(cx) && find_forest(&ranking) && find_core(&ranking) && link_core(&ranking))
        core_score = solve_core(&ranking, tolerance);
    if (core_score) spread_scores(&ranking, core_score, score);
    context_free(ranking.cx);
    return core_score ? score : NULL;
}
