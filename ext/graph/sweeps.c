/* The states are cut into blocks, and a stripe of blocks is swept at once. A vector has a second
 * half for the new values, and an edge reads that half if its sender is sure to have been swept:
 * in an earlier stripe, or earlier in the same block. */
#include "graph/sweeps.h"

#include "base/cpu.h"
#include "graph/bicgstab.h"
#include "graph/loops.h"
#include "graph/ranges.h"

#include <math.h>
#include <string.h>

enum {
    STRIPES = 8,
    SMALLEST_BLOCK = 1 << 12, /* in states and edges */
    LARGEST_BLOCK = 1 << 15,
    LONG_ROW = 128,
    CACHED_STATES = 1 << 18,
    PATIENCE = 60,
    ROUNDS = 4,
};

/* Rounding could hide an error of 1e-10 in a solution that sums to more. */
#define LARGEST_TOTAL 1e4

typedef struct {
    double change, total;
} Progress;

typedef struct {
    Context *cx;
    Inflows inflows;
    uint32_t size, block_count, width; /* of a stripe, in blocks */
    uint32_t *starts;                  /* by block: its first state */
    Progress *progress;                /* by block */
    Loops loops;
    /* The sweep under way. */
    uint32_t first_block;
    const double *supply; /* may be NULL */
    double *vector, *loss;
} Sweeper;

static void point_to_new_values(void *arg, size_t block, int worker) {
    (void)worker;
    const Sweeper *sweeper = arg;
    const Digraph *senders = &sweeper->inflows.senders;
    uint32_t stripe = sweeper->starts[block - block % sweeper->width], size = sweeper->size;
    uint32_t begin = sweeper->starts[block], end = sweeper->starts[block + 1];
    for (uint32_t state = begin; state < end; state++)
        for (uint32_t edge = senders->first[state], last = senders->first[state + 1]; edge < last;
             edge++) {
            uint32_t from = senders->target[edge];
            senders->target[edge] +=
                size & -(uint32_t)((from < stripe) | (from - begin < state - begin));
        }
}

/* The steps of a loop read old values, which is what going round it afterwards assumes. */
static void point_loops_to_old_values(const Sweeper *sweeper) {
    const Digraph *senders = &sweeper->inflows.senders, *loops = &sweeper->loops.states;
    for (uint32_t loop = 0; loop < loops->node_count; loop++) {
        uint32_t from = loops->target[loops->first[loop + 1] - 1];
        for (uint32_t at = loops->first[loop]; at < loops->first[loop + 1]; at++) {
            uint32_t state = loops->target[at];
            for (uint32_t edge = senders->first[state]; edge < senders->first[state + 1]; edge++)
                if (senders->target[edge] == from + sweeper->size) senders->target[edge] = from;
            from = state;
        }
    }
}

static bool cut_blocks(Sweeper *sweeper) {
    const Digraph *senders = &sweeper->inflows.senders;
    size_t work = (size_t)senders->node_count + senders->edge_count;
    size_t each = MIN(work / STRIPES / 16, LARGEST_BLOCK);
    each = work < 4 * STRIPES * SMALLEST_BLOCK ? work + 1 : MAX(each, SMALLEST_BLOCK);
    uint32_t count = sweeper->block_count = work / each + 1;
    sweeper->width = (count + STRIPES - 1) / STRIPES;
    sweeper->starts = NEW(sweeper->cx, uint32_t, count + 1);
    sweeper->progress = NEW(sweeper->cx, Progress, count);
    if (failed(sweeper->cx)) return false;
    for (uint32_t block = 0; block <= count; block++)
        sweeper->starts[block] = node_after(senders, block * each);
    if (!parallel_for(sweeper->cx, count, point_to_new_values, sweeper)) return false;
    point_loops_to_old_values(sweeper);
    return true;
}

/* The edges are read once, so they are fetched in a way that leaves the cache to the vector. */
ALWAYS_INLINE void fetch_ahead(const uint32_t *from, const double *chances, const double *vector,
                               size_t edge) {
    enum { NEAR = 2 * PREFETCH_ROWS, FAR = 8 * NEAR };
    __builtin_prefetch(&chances[edge + FAR], 0, 0);
    __builtin_prefetch(&from[edge + FAR], 0, 0);
    __builtin_prefetch(&vector[from[edge + NEAR]]);
    __builtin_prefetch(&vector[from[edge + NEAR + 1]]);
}

ALWAYS_INLINE double short_inflow(const uint32_t *from, const double *chances, const double *vector,
                                  size_t edge, size_t end, bool ahead) {
    double even = 0, odd = 0;
    for (; edge + 1 < end; edge += 2) {
        if (ahead) fetch_ahead(from, chances, vector, edge);
        even += chances[edge] * vector[from[edge]];
        odd += chances[edge + 1] * vector[from[edge + 1]];
    }
    if (edge == end) return even + odd;
    if (ahead) fetch_ahead(from, chances, vector, edge);
    return even + chances[edge] * vector[from[edge]] + odd;
}

/* A long row is summed in pieces, so that its rounding does not grow with its length. */
ALWAYS_INLINE double inflow(const uint32_t *from, const double *chances, const double *vector,
                            size_t edge, size_t end, bool ahead) {
    if (end - edge <= LONG_ROW) return short_inflow(from, chances, vector, edge, end, ahead);
    long double total = 0;
    for (; edge < end; edge += LONG_ROW)
        total += short_inflow(from, chances, vector, edge, MIN(edge + LONG_ROW, end), ahead);
    return (double)total;
}

ALWAYS_INLINE Progress sweep_states(const Sweeper *sweeper, size_t begin, size_t end, bool ahead) {
    const uint32_t *first = sweeper->inflows.senders.first, *from = sweeper->inflows.senders.target;
    const double *chances = sweeper->inflows.chances, *supply = sweeper->supply;
    double *vector = sweeper->vector, *fresh = vector + sweeper->size, *loss = sweeper->loss;
    Progress progress = {0};
    for (size_t state = begin; state < end; state++) {
        double value = inflow(from, chances, vector, first[state], first[state + 1], ahead);
        if (supply) value += supply[state];
        fresh[state] = value;
        loss[state] = vector[state] - value;
        if (supply)
            progress =
                (Progress){progress.change + fabs(vector[state] - value), progress.total + value};
    }
    return progress;
}

static void sweep_block(void *arg, size_t task, int worker) {
    (void)worker;
    const Sweeper *sweeper = arg;
    const Digraph *senders = &sweeper->inflows.senders;
    size_t block = sweeper->first_block + task;
    size_t begin = sweeper->starts[block], end = sweeper->starts[block + 1];
    bool fetches = sweeper->size > CACHED_STATES &&
                   senders->first[end] + 2 * PREFETCH_ROWS + 1 < senders->edge_count;
    sweeper->progress[block] = fetches ? sweep_states(sweeper, begin, end, true)
                                       : sweep_states(sweeper, begin, end, false);
}

/* Sets `loss` to the old values less the new ones, and takes that round the loops. */
static void sweep(Sweeper *sweeper, const double *supply, double *vector, double *loss) {
    sweeper->supply = supply;
    sweeper->vector = vector;
    sweeper->loss = loss;
    for (uint32_t block = 0; block < sweeper->block_count; block += sweeper->width) {
        sweeper->first_block = block;
        parallel_for(sweeper->cx, MIN(sweeper->width, sweeper->block_count - block), sweep_block,
                     sweeper);
    }
    loops_go_round(&sweeper->loops, loss);
}

static void apply(void *sweeper, double *vector, double *image) {
    sweep(sweeper, NULL, vector, image);
}

/* Sweeps x, and returns how many times the goal its change is. The new values' residual is what the
 * edges that read old ones missed, and so no more than that change. */
static double try_solution(Sweeper *sweeper, SweepGoal goal, double *x, double *loss) {
    sweep(sweeper, sweeper->inflows.supply, x, loss);
    if (failed(sweeper->cx)) return NAN;
    Progress all = {0};
    for (const Progress *block = sweeper->progress;
         block < sweeper->progress + sweeper->block_count; block++)
        all = (Progress){all.change + block->change, all.total + block->total};
    if (goal.least_total == 0)
        return all.total <= LARGEST_TOTAL ? all.change / goal.tolerance : NAN;
    return all.change / (goal.tolerance * MAX(goal.least_total, all.total));
}

double *sweeps_solve(Context *cx, const Inflows *inflows, SweepGoal goal) {
    size_t size = inflows->senders.node_count;
    Sweeper sweeper = {cx, *inflows, .size = size};
    Bicgstab krylov;
    double *x = NEW(cx, double, 2 * size);
    if (!x || !loops_find(cx, &inflows->senders, inflows->chances, &sweeper.loops) ||
        !cut_blocks(&sweeper) || !bicgstab_init(&krylov, cx, size, 2 * size))
        return NULL;
    memcpy(x, inflows->supply, size * sizeof *x);
    double excess = try_solution(&sweeper, goal, x, krylov.r);
    for (int round = 0; round < ROUNDS && excess > 1; round++) {
        double factor = MAX(0.5 / excess, 1e-14);
        double shrunk = bicgstab_solve(&krylov, apply, &sweeper, factor, PATIENCE);
        bool helped = shrunk <= MAX(factor, 1e-3);
        for (size_t i = 0; helped && i < size; i++) x[i] = MAX(x[i] - krylov.x[i], 0);
        if (!helped || !report_progress(cx, "iterating", (round + 1.0) / ROUNDS)) break;
        excess = try_solution(&sweeper, goal, x, krylov.r);
    }
    for (int done = 0; done < goal.plain_sweeps && excess > 1; done++) {
        memcpy(x, x + size, size * sizeof *x);
        excess = try_solution(&sweeper, goal, x, krylov.r);
    }
    return excess <= 1 && !failed(cx) ? x + size : NULL;
}
