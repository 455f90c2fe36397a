#include "learn/links.h"

#include "base/key_table.h"
#include "base/sort.h"
#include "learn/lanes.h"
#include "learn/sorted_graph.h"

#include <math.h>

/* The edges of `graph` that `keep` marks, none of which may come twice either way round. */
static bool undirected_part(Context *cx, const Digraph *graph, const bool *keep, Undirected *part) {
    size_t room = 2 * (size_t)graph->edge_count, count = 0;
    uint32_t *from = NEW(cx, uint32_t, room), *to = NEW(cx, uint32_t, room);
    if (failed(cx)) return false;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            from[count] = MIN(node, graph->target[edge]);
            to[count] = MAX(node, graph->target[edge]);
            count += keep[edge];
        }
    }
    memcpy(from + count, to, count * sizeof *to);
    memcpy(to + count, from, count * sizeof *from);
    bool ok = sorted_graph(cx, graph->node_count, count, from, to, &part->once) &&
              sorted_graph(cx, graph->node_count, 2 * count, from, to, &part->both_ways);
    memory_free(from);
    memory_free(to);
    return ok;
}

bool undirected_from(Context *cx, const Digraph *graph, Undirected *undirected) {
    bool *keep = NEW(cx, bool, graph->edge_count);
    if (!keep) return false;
    for (uint32_t node = 0; node < graph->node_count; node++)
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++)
            keep[edge] = node < graph->target[edge] ||
                         sorted_edge(graph, graph->target[edge], node) == NO_ID;
    return undirected_part(cx, graph, keep, undirected);
}

/* Marks the edges that stay for training, and counts the others. */
static bool *choose_training(Context *cx, uint32_t edges, const int64_t *times, Random *random,
                             size_t *held) {
    uint64_t *keys = NEW(cx, uint64_t, edges);
    uint32_t *order = NEW(cx, uint32_t, edges);
    bool *keep = NEW(cx, bool, edges);
    if (failed(cx)) return NULL;
    for (uint32_t edge = 0; edge < edges; edge++) {
        keys[edge] = times ? ~integer_key(times[edge]) : random_bits(random);
        order[edge] = edge;
    }
    if (!sort_items(cx, keys, order, edges)) return NULL;
    while (*held && *held < edges && keys[*held] == keys[*held - 1]) ++*held;
    for (uint32_t i = 0; i < edges; i++) keep[order[i]] = i >= *held;
    return keep;
}

static bool draw_non_edges(Context *cx, const Digraph *once, Random *random, Split *split) {
    size_t held = split->count / 2;
    uint64_t nodes = once->node_count, available = nodes * (nodes - 1) / 2 - once->edge_count;
    if (available < held)
        return fail(cx,
                    "the graph is too dense: the test needs %,llu pairs that are not linked, and "
                    "there are %,llu; lower test_fraction or raise top_n",
                    (unsigned long long)held, (unsigned long long)available);
    KeyTable drawn = {.cx = cx};
    for (size_t tries = 1; drawn.count < held && (tries % 4096 || keep_going(cx)); tries++) {
        uint32_t a = random_below(random, nodes), b = random_below(random, nodes);
        if (a >= b || sorted_edge(once, a, b) != NO_ID) continue;
        uint32_t pair[] = {a, b},
                 number = key_table_add(&drawn, (Key){(uint8_t *)pair, sizeof pair});
        if (number == NO_ID) return false;
        split->from[held + number] = a;
        split->to[held + number] = b;
    }
    return !failed(cx);
}

bool split_edges(Context *cx, const Undirected *graph, double fraction, const int64_t *times,
                 uint64_t seed, Split *split) {
    const Digraph *once = &graph->once;
    Random random = random_stream(seed, UINT64_MAX);
    size_t held = (size_t)(fraction * once->edge_count), listed = 0;
    const bool *keep = choose_training(cx, once->edge_count, times, &random, &held);
    if (!keep) return false;
    if (MIN(held, once->edge_count - held) < FEWEST_LINKS)
        return fail(
            cx,
            "the split leaves %,u links to train on and %,u to test, and each needs at least "
            "%d; use a larger graph, or another test_fraction or split",
            (unsigned)(once->edge_count - held), (unsigned)held, FEWEST_LINKS);
    *split = (Split){.count = 2 * held,
                     NEW(cx, uint32_t, 2 * held),
                     NEW(cx, uint32_t, 2 * held),
                     NEW_ZEROED(cx, bool, 2 * held)};
    if (failed(cx)) return false;
    for (uint32_t node = 0; node < once->node_count; node++) {
        for (uint32_t edge = once->first[node]; edge < once->first[node + 1]; edge++) {
            if (keep[edge]) continue;
            split->from[listed] = node;
            split->to[listed] = once->target[edge];
            split->is_edge[listed++] = true;
        }
    }
    return draw_non_edges(cx, once, &random, split) &&
           undirected_part(cx, once, keep, &split->training);
}

/* Frees `scores`. */
static bool rank_pairs(Context *cx, const Split *split, double *scores, Ranking *score) {
    if (!scores) return false;
    *score = ranking_of(cx, split->is_edge, scores, split->count);
    memory_free(scores);
    return keep_going(cx);
}

bool split_score(Context *cx, const Split *split, Points embedding, Ranking *score) {
    double *scores = NEW(cx, double, split->count);
    for (size_t i = 0; scores && i < split->count; i++) {
        Lanes p;
        partial_dot(point(embedding, split->from[i]), point(embedding, split->to[i]), LATENT_WIDTH,
                    &p);
        scores[i] = ((p[0] + p[4]) + (p[2] + p[6])) + ((p[1] + p[5]) + (p[3] + p[7]));
    }
    return rank_pairs(cx, split, scores, score);
}

bool split_baseline(Context *cx, const Split *split, Ranking *score) {
    double *scores = NEW(cx, double, split->count);
    for (size_t i = 0; scores && i < split->count; i++)
        scores[i] = degree_product(&split->training, split->from[i], split->to[i]);
    return rank_pairs(cx, split, scores, score);
}

typedef struct {
    Context *cx;
    const Digraph *once;
    Points points;   /* by descending length */
    uint32_t *nodes; /* by row */
    double *lengths;
    Link *links; /* room for twice `wanted` */
    size_t count, wanted;
    float bar; /* what a pair has to beat */
} Shortlist;

static int compare_links(void *arg, uint32_t a, uint32_t b) {
    const Link *x = (const Link *)arg + a, *y = (const Link *)arg + b;
    if (x->score != y->score) return x->score < y->score ? 1 : -1;
    return x->a != y->a ? (x->a < y->a ? -1 : 1) : (x->b > y->b) - (x->b < y->b);
}

static bool trim_shortlist(Shortlist *list) {
    uint32_t *order = NEW(list->cx, uint32_t, list->count);
    Link *kept = NEW(list->cx, Link, 2 * list->wanted);
    if (!order || !kept) return false;
    for (uint32_t i = 0; i < list->count; i++) order[i] = i;
    if (!sort_by(list->cx, order, list->count, compare_links, list->links)) return false;
    list->count = MIN(list->count, list->wanted);
    for (size_t i = 0; i < list->count; i++) kept[i] = list->links[order[i]];
    if (list->count == list->wanted) list->bar = kept[list->count - 1].score;
    memory_free(order);
    memory_free(list->links);
    list->links = kept;
    return true;
}

static bool sort_by_length(Shortlist *list, Points embedding) {
    uint64_t *keys = NEW(list->cx, uint64_t, embedding.count);
    if (!keys) return false;
    for (uint32_t node = 0; node < embedding.count; node++) {
        keys[node] = ~real_key(point_length(embedding, node));
        list->nodes[node] = node;
    }
    if (!sort_items(list->cx, keys, list->nodes, embedding.count)) return false;
    for (uint32_t row = 0; row < embedding.count; row++) {
        list->lengths[row] = real_from_key(~keys[row]);
        memcpy(point(list->points, row), point(embedding, list->nodes[row]),
               embedding.stride * sizeof(float));
    }
    return true;
}

/* A gain within rounding does not count, or nodes with equal vectors would all be paired. */
static bool within_reach(const Shortlist *list, uint32_t row, uint32_t other) {
    return other < list->points.count &&
           list->lengths[row] * list->lengths[other] * (1 - 1e-6) > list->bar;
}

static bool pair_with_shorter(Shortlist *list, uint32_t row) {
    for (uint32_t start = row / LANES * LANES; within_reach(list, row, MAX(start, row + 1));
         start += POINT_BATCH) {
        float dots[POINT_BATCH];
        uint32_t size = points_dot(list->points, start, point(list->points, row), dots);
        for (uint32_t i = 0; i < size; i++) {
            if (dots[i] <= list->bar || start + i <= row) continue;
            uint32_t a = list->nodes[row], b = list->nodes[start + i];
            Link link = {MIN(a, b), MAX(a, b), dots[i]};
            if (sorted_edge(list->once, link.a, link.b) != NO_ID) continue;
            list->links[list->count++] = link;
            if (list->count == 2 * list->wanted && !trim_shortlist(list)) return false;
        }
    }
    return true;
}

Link *likeliest_links(Context *cx, const Undirected *graph, Points embedding, size_t *count) {
    uint32_t nodes = embedding.count;
    Shortlist list = {cx,
                      &graph->once,
                      points_new(cx, nodes, embedding.width),
                      NEW(cx, uint32_t, nodes),
                      NEW(cx, double, nodes),
                      NEW(cx, Link, 2 * *count),
                      .wanted = *count,
                      .bar = -INFINITY};
    if (failed(cx) || !sort_by_length(&list, embedding)) return NULL;
    for (uint32_t row = 0; within_reach(&list, row, row + 1); row++)
        if (!pair_with_shorter(&list, row) || !report_progress(cx, "pairs", (double)row / nodes))
            return NULL;
    if (!trim_shortlist(&list)) return NULL;
    *count = list.count;
    return list.links;
}
