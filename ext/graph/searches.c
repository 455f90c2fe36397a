#include "graph/searches.h"

#include "base/amount.h"
#include "base/cpu.h"
#include "base/parallel.h"

#include <string.h>

enum { QUADS = 4, LANES = 4 * QUADS, VISITS_PER_POLL = 1 << 14 };
typedef uint16_t Lanes; /* a bit for each */
typedef double Quad __attribute__((vector_size(32), may_alias));
typedef int64_t QuadBits __attribute__((vector_size(32)));

#define BITS(n)                                                                                    \
    { -((n)&1), -((n) >> 1 & 1), -((n) >> 2 & 1), -((n) >> 3) }
static const QuadBits MASKS[16] = {BITS(0),  BITS(1),  BITS(2),  BITS(3), BITS(4),  BITS(5),
                                   BITS(6),  BITS(7),  BITS(8),  BITS(9), BITS(10), BITS(11),
                                   BITS(12), BITS(13), BITS(14), BITS(15)};
/* Quad number `q` of a row, with zero outside `lanes`. */
#define ONLY(quad, lanes, q) ((Quad)((QuadBits)(quad)&MASKS[(lanes) >> 4 * (q)&15]))

/* On the way out, a class's shortest paths. On the way back, what each of them earns. */
typedef union {
    Quad quad[QUADS];
    double lane[LANES];
} Row;

typedef struct {
    Lanes seen, arriving; /* before the level that is being found, and on it */
} Marks;

/* An edge on a shortest path of these lanes. */
typedef struct {
    uint32_t to;
    Lanes lanes;
} Step;

/* A class, and the lanes that reach it on one level. Its steps end where the next visit's begin. */
typedef struct {
    uint32_t node, first_step;
    Lanes lanes;
} Visit;

typedef struct {
    Row *rows;
    Marks *marks;
    Uint128 *earned; /* in units of 2^-64, so that sums do not depend on their order */
    Visit *visits;
    Step *steps;
    size_t visit_count, visit_capacity, step_count, step_capacity;
} Worker;

typedef struct {
    Context *cx;
    const Searches *searches;
    uint32_t *search_of; /* by class; NO_ID if its search is not run */
    Worker workers[MAX_THREADS];
} Job;

static bool start_lanes(const Job *job, Worker *worker, const uint32_t *leaders, uint32_t count) {
    const Digraph *graph = &job->searches->folding->graph;
    worker->visit_count = worker->step_count = 0;
    for (uint32_t lane = 0; lane < count; lane++) {
        uint32_t leader = leaders[lane];
        if (!RESERVE(job->cx, worker->visits, worker->visit_capacity,
                     worker->visit_count + out_degree(graph, leader) + 1))
            return false;
        for (uint32_t edge = graph->first[leader]; edge < graph->first[leader + 1]; edge++) {
            uint32_t node = graph->target[edge];
            if (!worker->marks[node].arriving) worker->visits[worker->visit_count++].node = node;
            worker->marks[node].arriving |= 1U << lane;
            worker->rows[node].lane[lane] = 1;
        }
    }
    return true;
}

/* Closes the level that starts at the visit `begin`, and makes room for the next. */
static bool close_level(const Job *job, Worker *worker, size_t begin) {
    const Digraph *graph = &job->searches->folding->graph;
    size_t edges = 0;
    for (Visit *visit = worker->visits + begin; visit < worker->visits + worker->visit_count;
         visit++) {
        Marks *marks = &worker->marks[visit->node];
        visit->lanes = marks->arriving;
        *marks = (Marks){marks->seen | marks->arriving, 0};
        edges += out_degree(graph, visit->node);
    }
    return RESERVE(job->cx, worker->steps, worker->step_capacity, worker->step_count + edges + 1) &&
           RESERVE(job->cx, worker->visits, worker->visit_capacity,
                   worker->visit_count + MIN(edges, graph->node_count) + 1);
}

VECTORISED static void go_out(const Job *job, Worker *worker, size_t begin, size_t end) {
    const Folding *folding = job->searches->folding;
    const uint32_t *first = folding->graph.first, *target = folding->graph.target;
    Row *rows = worker->rows;
    Marks *marks = worker->marks;
    Step *steps = worker->steps, *last = steps + worker->step_count;
    Visit *visits = worker->visits, *next = visits + worker->visit_count;
    for (Visit *visit = visits + begin; visit < visits + end; visit++) {
        uint32_t node = visit->node, lanes = visit->lanes;
        Step *step = last;
        visit->first_step = (uint32_t)(step - steps);
        for (uint32_t edge = first[node], stop = first[node + 1]; edge < stop; edge++) {
            Lanes fresh = lanes & ~marks[target[edge]].seen;
            *last = (Step){target[edge], fresh};
            last += fresh != 0;
        }
        if (step == last) continue;
        Quad paths[QUADS];
        for (int q = 0; q < QUADS; q++) paths[q] = rows[node].quad[q] * folding->twins[node];
        for (; step < last; step++) {
            uint32_t to = step->to, fresh = step->lanes;
            next->node = to;
            next += !marks[to].arriving;
            marks[to].arriving |= fresh;
            for (int q = 0; q < QUADS; q++) rows[to].quad[q] += ONLY(paths[q], fresh, q);
        }
    }
    worker->step_count = last - steps;
    worker->visit_count = next - visits;
}

static bool search_outwards(const Job *job, Worker *worker) {
    for (size_t begin = 0, end; begin < (end = worker->visit_count);) {
        if (!close_level(job, worker, begin)) return false;
        for (; begin < end; begin = MIN(begin + VISITS_PER_POLL, end)) {
            go_out(job, worker, begin, MIN(begin + VISITS_PER_POLL, end));
            if (!keep_going(job->cx)) return false;
        }
    }
    worker->visits[worker->visit_count].first_step = (uint32_t)worker->step_count;
    return true;
}

static inline Uint128 fixed_point(double value) {
    int64_t whole = (int64_t)value;
    return (Uint128)whole << 64 | (uint64_t)(int64_t)((value - (double)whole) * 0x1p63) << 1;
}

typedef struct {
    uint32_t first; /* the search in lane 0 */
    Row pivots, reached;
} Batch;

/* False if a count of paths overflowed. */
VECTORISED static bool come_back(const Job *job, Worker *worker, Batch *batch, size_t begin,
                                 size_t end) {
    const Searches *searches = job->searches;
    Row *rows = worker->rows, reached = batch->reached;
    const Step *steps = worker->steps;
    for (size_t at = end; at-- > begin;) {
        const Visit *visit = &worker->visits[at];
        uint32_t node = visit->node, lanes = visit->lanes;
        double twins = searches->folding->twins[node];
        Quad onward[QUADS] = {{0}}, earned = {0}, *row = rows[node].quad;
        for (const Step *step = steps + visit->first_step; step < steps + visit[1].first_step;
             step++)
            for (int q = 0; q < QUADS; q++)
                onward[q] += ONLY(rows[step->to].quad[q], step->lanes, q);
        Row targets;
        for (int q = 0; q < QUADS; q++) targets.quad[q] = batch->pivots.quad[q] * twins;
        uint32_t own = job->search_of[node] - batch->first;
        if (own < LANES && lanes >> own & 1) {
            targets.lane[own] -= searches->passing[node];
            searches->returned[node] = true;
        }
        for (int q = 0; q < QUADS; q++) {
            Quad each = targets.quad[q] / row[q] + onward[q] * twins;
            earned += ONLY(row[q] * onward[q], lanes, q);
            reached.quad[q] += ONLY(((Quad){twins, twins, twins, twins}), lanes, q);
            row[q] = (Quad)((QuadBits)ONLY(each, lanes, q) | (QuadBits)ONLY(row[q], ~lanes, q));
        }
        double total = (earned[0] + earned[2]) + (earned[1] + earned[3]);
        if (!(total < 0x1p63)) return false;
        worker->earned[node] += fixed_point(total);
    }
    batch->reached = reached;
    return true;
}

static bool search_backwards(const Job *job, Worker *worker, Batch *batch) {
    for (size_t end = worker->visit_count, begin; end > 0 && keep_going(job->cx); end = begin) {
        begin = end - MIN(end, VISITS_PER_POLL);
        if (!come_back(job, worker, batch, begin, end))
            return fail(job->cx, "two addresses have more than 1e308 shortest paths between them, "
                                 "too many for betweenness; narrow the graph with top_n");
    }
    return !failed(job->cx);
}

static void clear_visits(Worker *worker) {
    for (size_t at = 0; at < worker->visit_count; at++) {
        uint32_t node = worker->visits[at].node;
        if (worker->marks[node].seen) worker->rows[node] = (Row){0};
        worker->marks[node].seen = 0;
    }
}

static void run_batch(void *arg, size_t task, int number) {
    Job *job = arg;
    const Searches *searches = job->searches;
    Worker *worker = &job->workers[number];
    if (!worker->rows) {
        size_t classes = searches->folding->graph.node_count;
        worker->rows = NEW_ZEROED(job->cx, Row, classes);
        worker->marks = NEW_ZEROED(job->cx, Marks, classes);
        worker->earned = NEW_ZEROED(job->cx, Uint128, classes);
    }
    Batch batch = {.first = (uint32_t)task * LANES};
    uint32_t count = MIN(searches->count - batch.first, LANES);
    const uint32_t *leaders = searches->leaders + batch.first;
    for (uint32_t i = 0; i < count; i++) batch.pivots.lane[i] = searches->pivots[leaders[i]];
    if (!report_progress(job->cx, "betweenness", (double)batch.first / searches->count) ||
        !start_lanes(job, worker, leaders, count) || !search_outwards(job, worker) ||
        !search_backwards(job, worker, &batch))
        return;
    for (uint32_t i = 0; i < count; i++) searches->reached[leaders[i]] = batch.reached.lane[i];
    clear_visits(worker);
}

bool searches_run(Context *cx, const Searches *searches) {
    const Folding *folding = searches->folding;
    uint32_t classes = folding->graph.node_count;
    Job job = {.cx = context_child(cx), .searches = searches};
    if (!job.cx || !(job.search_of = NEW(job.cx, uint32_t, classes))) return false;
    memset(job.search_of, 0xff, classes * sizeof *job.search_of);
    for (uint32_t i = 0; i < searches->count; i++) job.search_of[searches->leaders[i]] = i;
    for (uint32_t i = 0; i < classes; i++) job.search_of[i] = job.search_of[folding->leader[i]];
    if (!parallel_for(cx, (searches->count + LANES - 1) / LANES, run_batch, &job)) return false;
    for (uint32_t node = 0; node < classes; node++) {
        Uint128 sum = 0;
        for (int i = 0; i < thread_count(cx); i++)
            if (job.workers[i].earned) sum += job.workers[i].earned[node];
        searches->dependency[node] = (double)sum * 0x1p-64;
    }
    context_free(job.cx);
    return true;
}
