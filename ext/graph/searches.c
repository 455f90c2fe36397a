#include "graph/searches.h"

#include "base/amount.h"
#include "base/cpu.h"
#include "base/parallel.h"
#include "graph/ranges.h"

#include <string.h>

enum { QUADS = 4, LANES = 4 * QUADS, WORK_PER_POLL = 1 << 16, LOOK_AHEAD = 12 };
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
    uint32_t from, to;
    Lanes lanes;
} Step;

/* A class, and the lanes that reach it on one level. Its steps end where the next visit's begin. */
typedef struct {
    uint32_t node, first_step;
    Lanes lanes;
} Visit;

/* A sum that does not depend on the order of its terms, and so not on the threads. */
typedef struct {
    uint64_t whole, fraction; /* the latter in units of 2^-63 */
} Fixed;

typedef struct {
    Row *rows;
    Marks *marks;
    Fixed *earned;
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

static inline void prefetch_row(const Row *row) {
    __builtin_prefetch(row);
    __builtin_prefetch(row->lane + LANES / 2);
}

/* A large level is listed again in ascending order, in which memory serves it much faster. */
static void sort_level(Worker *worker, size_t begin, uint32_t classes) {
    if (worker->visit_count - begin < classes / 32) return;
    Visit *visit = worker->visits + begin;
    for (uint32_t node = 0; node < classes; node++) {
        visit->node = node;
        visit += worker->marks[node].arriving != 0;
    }
}

/* Closes the level that starts at the visit `begin`, and makes room for the next. */
static bool close_level(const Job *job, Worker *worker, size_t begin) {
    const Digraph *graph = &job->searches->folding->graph;
    size_t edges = 0;
    sort_level(worker, begin, graph->node_count);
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

/* Returns the visit at which it stopped, for a poll. */
static size_t find_steps(const Digraph *graph, Worker *worker, size_t begin, size_t end) {
    const uint32_t *first = graph->first, *target = graph->target;
    const Marks *marks = worker->marks;
    Step *steps = worker->steps, *last = steps + worker->step_count;
    for (size_t work = 0; begin < end && work < WORK_PER_POLL; begin++) {
        Visit *visit = &worker->visits[begin];
        uint32_t node = visit->node, lanes = visit->lanes;
        work += first[node + 1] - first[node] + 1;
        visit->first_step = (uint32_t)(last - steps);
        for (uint32_t edge = first[node], stop = first[node + 1]; edge < stop; edge++) {
            Lanes fresh = lanes & ~marks[target[edge]].seen;
            *last = (Step){node, target[edge], fresh};
            last += fresh != 0;
        }
    }
    worker->step_count = last - steps;
    return begin;
}

VECTORISED static void take_steps(const uint32_t *twins, Worker *worker, size_t begin) {
    Row *rows = worker->rows;
    Marks *marks = worker->marks;
    Visit *next = worker->visits + worker->visit_count;
    const Step *end = worker->steps + worker->step_count;
    for (const Step *step = worker->steps + begin; step < end; step++) {
        if (end - step > LOOK_AHEAD) prefetch_row(&rows[step[LOOK_AHEAD].to]);
        uint32_t from = step->from, to = step->to, lanes = step->lanes;
        double copies = twins[from];
        next->node = to;
        next += !marks[to].arriving;
        marks[to].arriving |= lanes;
        for (int q = 0; q < QUADS; q++)
            rows[to].quad[q] += ONLY(rows[from].quad[q] * copies, lanes, q);
    }
    worker->visit_count = next - worker->visits;
}

static bool search_outwards(const Job *job, Worker *worker) {
    const Folding *folding = job->searches->folding;
    for (size_t begin = 0, end; begin < (end = worker->visit_count);) {
        if (!close_level(job, worker, begin)) return false;
        while (begin < end) {
            size_t first_step = worker->step_count;
            begin = find_steps(&folding->graph, worker, begin, end);
            take_steps(folding->twins, worker, first_step);
            if (!keep_going(job->cx)) return false;
        }
    }
    worker->visits[worker->visit_count].first_step = (uint32_t)worker->step_count;
    return true;
}

static inline void fixed_add(Fixed *sum, double value) {
    int64_t whole = (int64_t)value;
    sum->fraction += (uint64_t)(int64_t)((value - (double)whole) * 0x1p63);
    sum->whole += (uint64_t)whole + (sum->fraction >> 63);
    sum->fraction &= INT64_MAX;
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
        if (at >= LOOK_AHEAD) prefetch_row(&rows[visit[-LOOK_AHEAD].node]);
        for (size_t i = visit[1].first_step; i-- > visit->first_step;) {
            if (i >= LOOK_AHEAD) prefetch_row(&rows[steps[i - LOOK_AHEAD].to]);
            for (int q = 0; q < QUADS; q++)
                onward[q] += ONLY(rows[steps[i].to].quad[q], steps[i].lanes, q);
        }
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
        fixed_add(&worker->earned[node], total);
    }
    batch->reached = reached;
    return true;
}

static bool search_backwards(const Job *job, Worker *worker, Batch *batch) {
    for (size_t end = worker->visit_count, begin; end > 0 && keep_going(job->cx); end = begin) {
        uint32_t last_step = worker->visits[end].first_step;
        begin = end - MIN(end, WORK_PER_POLL / 4);
        while (end - begin > 1 && last_step - worker->visits[begin].first_step > WORK_PER_POLL)
            begin += (end - begin) / 2;
        if (!come_back(job, worker, batch, begin, end))
            return fail(job->cx, "two addresses have more than 1e308 shortest paths between them, "
                                 "too many for betweenness; narrow the graph with top_n");
    }
    return !failed(job->cx);
}

static void clear_visits(Worker *worker, size_t classes) {
    if (worker->visit_count > classes / 2) {
        memset(worker->rows, 0, classes * sizeof *worker->rows);
        memset(worker->marks, 0, classes * sizeof *worker->marks);
        return;
    }
    for (size_t at = 0; at < worker->visit_count; at++) {
        worker->rows[worker->visits[at].node] = (Row){0};
        worker->marks[worker->visits[at].node].seen = 0;
    }
}

static void run_batch(void *arg, size_t task, int number) {
    Job *job = arg;
    const Searches *searches = job->searches;
    Worker *worker = &job->workers[number];
    size_t classes = searches->folding->graph.node_count;
    if (!worker->rows) {
        worker->rows = zeroed_in_ranges(job->cx, classes, sizeof(Row));
        worker->marks = NEW_ZEROED(job->cx, Marks, classes);
        worker->earned = zeroed_in_ranges(job->cx, classes, sizeof(Fixed));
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
    clear_visits(worker, classes);
}

bool searches_run(Context *cx, const Searches *searches) {
    const Folding *folding = searches->folding;
    uint32_t classes = folding->graph.node_count;
    int threads = thread_count(cx);
    Job job = {.cx = context_child(cx), .searches = searches};
    if (!job.cx || !(job.search_of = NEW(job.cx, uint32_t, classes))) return false;
    memset(job.search_of, 0xff, classes * sizeof *job.search_of);
    for (uint32_t i = 0; i < searches->count; i++) job.search_of[searches->leaders[i]] = i;
    for (uint32_t i = 0; i < classes; i++) job.search_of[i] = job.search_of[folding->leader[i]];
    if (!parallel_for(cx, (searches->count + LANES - 1) / LANES, run_batch, &job)) return false;
    for (uint32_t node = 0; node < classes; node++) {
        Uint128 sum = 0;
        for (const Worker *worker = job.workers; worker < job.workers + threads; worker++)
            if (worker->earned)
                sum += (Uint128)worker->earned[node].whole << 63 | worker->earned[node].fraction;
        searches->dependency[node] = (double)sum * 0x1p-63;
    }
    context_free(job.cx);
    return true;
}
