/* PageRank is in proportion to the solution of x = 1 + damping * x P, in which a node with no
 * outgoing weight passes nothing on. Such nodes, and those with one edge, are substituted away;
 * only the rest, the core, is iterated. */
#include "graph/pagerank.h"

#include "base/parallel.h"
#include "graph/forest.h"

#include <math.h>
#include <string.h>

enum { BLOCK = 2048, STRIPES = 12 }; /* core nodes in a task; see sweep */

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
    /* Row i of `senders` is that of the core node order[i]. Rows of one length come together, which
     * lets the processor foresee where each ends. */
    uint32_t *order;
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

/* Sets `order`, within each block, and makes the links lead to rows. */
static bool order_rows(Ranking *ranking, Digraph *links) {
    enum { LONG_ROW = 31 };
    uint32_t count = ranking->count, *key = NEW_ZEROED(ranking->cx, uint32_t, count);
    if (!key) return false;
    for (uint32_t edge = 0; edge < links->edge_count; edge++) key[links->target[edge]]++;
    for (uint32_t node = 0; node < count; node++)
        key[node] = node / BLOCK * (LONG_ROW + 1) + MIN(key[node], LONG_ROW);
    Digraph groups;
    if (!digraph_group(ranking->cx, (count / BLOCK + 1) * (LONG_ROW + 1), count, key, &groups))
        return false;
    uint32_t *row = key;
    ranking->order = groups.target;
    for (uint32_t i = 0; i < count; i++) row[ranking->order[i]] = i;
    for (uint32_t edge = 0; edge < links->edge_count; edge++)
        links->target[edge] = row[links->target[edge]];
    return true;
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
    if (!order_rows(ranking, &links)) return false;
    const uint32_t *place = digraph_reverse(cx, &links, &ranking->senders);
    ranking->parts = NEW(cx, double, links.edge_count);
    if (failed(cx)) return false;
    for (uint32_t edge = 0; edge < links.edge_count; edge++)
        ranking->parts[place[edge]] = parts[edge];
    return true;
}

typedef struct {
    double change;      /* in the L1 norm */
    double sum, leaked; /* of the new scores, and of what they pass out of the core */
} Progress;

typedef struct {
    const Ranking *ranking;
    double inflow, *score, *spare;
    double *fresh; /* one of those two */
    uint32_t first_block;
    Progress *blocks;
} Pass;

static void update_block(void *arg, size_t task, int worker) {
    (void)worker;
    const Pass *pass = arg;
    const Ranking *ranking = pass->ranking;
    const uint32_t *first = ranking->senders.first, *sender = ranking->senders.target;
    const double *parts = ranking->parts, *score = pass->score;
    uint32_t block = pass->first_block + (uint32_t)task;
    Progress progress = {0};
    for (uint32_t row = block * BLOCK; row < MIN((block + 1) * BLOCK, ranking->count); row++) {
        uint32_t node = ranking->order[row], edge = first[row], end = first[row + 1];
        double even = pass->inflow * ranking->teleport[node], odd = 0;
        for (; edge + 1 < end; edge += 2) {
            even += parts[edge] * score[sender[edge]];
            odd += parts[edge + 1] * score[sender[edge + 1]];
        }
        if (edge < end) even += parts[edge] * score[sender[edge]];
        double fresh = (even + odd) * ranking->boost[node];
        progress.change += fabs(fresh - score[node]);
        progress.sum += fresh;
        progress.leaked += fresh * ranking->leak[node];
        pass->fresh[node] = fresh;
    }
    pass->blocks[block] = progress;
}

/* One Gauss-Seidel pass. A large core goes in stripes, whose blocks are updated at once from the
 * scores as they stood before the stripe. */
static Progress sweep(Pass *pass) {
    uint32_t count = pass->ranking->count, blocks = (count + BLOCK - 1) / BLOCK;
    uint32_t width = MAX(blocks / STRIPES, 1);
    pass->fresh = width > 1 ? pass->spare : pass->score;
    for (pass->first_block = 0; pass->first_block < blocks; pass->first_block += width) {
        size_t begin = (size_t)pass->first_block * BLOCK, size = MIN(width * BLOCK, count - begin);
        if (!parallel_for(pass->ranking->cx, (size + BLOCK - 1) / BLOCK, update_block, pass))
            return (Progress){NAN, NAN, NAN};
        if (width > 1) memcpy(pass->score + begin, pass->spare + begin, size * sizeof(double));
    }
    Progress total = {0};
    for (uint32_t block = 0; block < blocks; block++) {
        total.change += pass->blocks[block].change;
        total.sum += pass->blocks[block].sum;
        total.leaked += pass->blocks[block].leaked;
    }
    return total;
}

/* Each pass teleports as much as the last one leaked, which removes the slowest error: that of the
 * total. A pass leaves a residual of at most damping * change; the error is at most the residual
 * over 1 - damping, and normalising at most doubles it. */
static double *solve_core(const Ranking *ranking, double tolerance) {
    Context *cx = ranking->cx;
    uint32_t count = ranking->count;
    Pass pass = {ranking, .score = NEW(cx, double, count), .spare = NEW(cx, double, count),
                 .blocks = NEW(cx, Progress, count / BLOCK + 1)};
    if (failed(cx)) return NULL;
    if (!count) return pass.score;
    double damping = ranking->damping, teleported = 0;
    Progress last = {0};
    for (uint32_t node = 0; node < count; node++) {
        teleported += pass.score[node] = ranking->teleport[node];
        last.leaked += pass.score[node] * ranking->leak[node];
    }
    int most = 100 + (int)(4 * log(tolerance * (1 - damping)) / log(MAX(damping, 0.5)));
    for (int passes = 0; passes < most; passes++) {
        pass.inflow = last.leaked / teleported;
        last = sweep(&pass);
        double least_total = MAX(last.sum, pass.inflow * ranking->graph->node_count);
        double error = 2 * damping / (1 - damping) * last.change / least_total;
        if (error <= tolerance) {
            for (uint32_t node = 0; node < count; node++) pass.score[node] /= pass.inflow;
            return pass.score;
        }
        if (!report_progress(cx, "PageRank", MAX(log(error) / log(tolerance), 0))) return NULL;
    }
    context_fail(cx, PLAIN_ERROR,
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
