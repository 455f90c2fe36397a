#include "graph/krylov.h"

#include "base/cpu.h"
#include "graph/ranges.h"

#include <math.h>
#include <string.h>

enum { MOST_SWEEPS = 16 };
#define LEAST_PIVOT 1e-12 /* a smaller one is mostly rounding */

bool krylov_init(Krylov *k, Context *cx, const Chain *chain) {
    const Digraph *graph = &chain->graph;
    *k = (Krylov){cx, chain, graph->node_count, .pinned = NEW_ZEROED(cx, bool, graph->node_count)};
    k->inward_edge = digraph_reverse(cx, graph, &k->inward);
    k->inward_weights = NEW(cx, double, graph->edge_count);
    k->middle = NEW(cx, uint32_t, k->size);
    k->balance = NEW(cx, Precise, k->size);
    double **vectors[] = {&k->units, &k->spare, &k->pivots, &k->inverses};
    for (size_t i = 0; i < COUNT_OF(vectors); i++) *vectors[i] = NEW(cx, double, k->size);
    if (!bicgstab_init(&k->corrector, cx, k->size, k->size)) return false;
    k->residual = k->corrector.r;
    return true;
}

/* Changes only the diagonal, by the cycles of two states. Those are what slows a ledger weighted by
 * amount: many pairs send each other nearly all that they send. */
static void factorise(Krylov *k) {
    const uint32_t *first = k->inward.first, *from = k->inward.target;
    const Digraph *graph = &k->chain->graph;
    double *back = memset(k->spare, 0, k->size * sizeof *back);
    for (uint32_t state = 0; state < k->size && still_going(k->cx, state); state++) {
        for (uint32_t edge = graph->first[state]; edge < graph->first[state + 1]; edge++)
            back[graph->target[edge]] = k->inward_weights[k->inward_edge[edge]];
        double pivot = 1;
        uint32_t edge = first[state];
        for (; edge < first[state + 1] && from[edge] < state; edge++)
            pivot -= k->inward_weights[edge] * back[from[edge]] * k->inverses[from[edge]];
        k->middle[state] = edge;
        k->pivots[state] = MAX(pivot, LEAST_PIVOT);
        k->inverses[state] = k->pinned[state] ? 0 : 1 / k->pivots[state];
        for (edge = graph->first[state]; edge < graph->first[state + 1]; edge++)
            back[graph->target[edge]] = 0;
    }
}

void krylov_prepare(Krylov *k, const double *sizes) {
    const Digraph *graph = &k->chain->graph;
    for (size_t i = 0; i < k->size; i++) k->units[i] = sizes && sizes[i] > 1e-290 ? sizes[i] : 1;
    for (size_t i = 0; i < k->size && still_going(k->cx, i); i++)
        for (uint32_t edge = graph->first[i]; edge < graph->first[i + 1]; edge++)
            k->inward_weights[k->inward_edge[edge]] =
                k->chain->weights[edge] * (sizes ? k->units[i] / k->units[graph->target[edge]] : 1);
    if (!failed(k->cx)) factorise(k);
}

static inline void precise_add(Precise *sum, double high, double low) {
    double total = sum->high + high, part = total - sum->high;
    sum->low += (sum->high - (total - part)) + (high - part) + low;
    sum->high = total;
}

/* A flow leaves one state exactly as it reaches the next, so rounded probabilities lose no mass. */
WITH_FMA void krylov_measure(Krylov *k, const Precise *x, const double *supply) {
    const Digraph *graph = &k->chain->graph;
    for (size_t i = 0; i < k->size; i++) k->balance[i] = (Precise){supply ? supply[i] : 0, 0};
    for (size_t i = 0; i < k->size && still_going(k->cx, i); i++) {
        if (x[i].high == 0) continue;
        Precise out = {0, 0};
        for (uint32_t edge = graph->first[i]; edge < graph->first[i + 1]; edge++) {
            double p = k->chain->weights[edge], flow = x[i].high * p;
            double rest = fma(x[i].high, p, -flow) + x[i].low * p;
            precise_add(&k->balance[graph->target[edge]], flow, rest);
            precise_add(&out, flow, rest);
        }
        precise_add(&k->balance[i], -out.high, -out.low);
    }
    k->norm = 0;
    for (size_t i = 0; i < k->size; i++) {
        k->residual[i] = k->pinned[i] ? 0 : k->balance[i].high + k->balance[i].low;
        k->norm += fabs(k->residual[i]) / k->units[i];
    }
}

/* Along these inward edges. */
static inline double inflow(const Krylov *k, const double *x, uint32_t edge, uint32_t end) {
    const uint32_t *from = k->inward.target;
    const double *p = k->inward_weights;
    static const double COUNTS[] = {1, 1, 1, 0, 0, 0};
    double even = 0, odd = 0;
    for (; edge + 4 < end; edge += 4) {
        even += p[edge] * x[from[edge]] + p[edge + 2] * x[from[edge + 2]];
        odd += p[edge + 1] * x[from[edge + 1]] + p[edge + 3] * x[from[edge + 3]];
    }
    if (edge == end) return 0;
    /* A row's length cannot be foreseen, so its last edge fills the last four, but counts once. */
    const double *counts = COUNTS + 4 - (end - edge);
    uint32_t b = MIN(edge + 1, end - 1), c = MIN(edge + 2, end - 1), d = end - 1;
    even += p[edge] * x[from[edge]] + counts[1] * p[c] * x[from[c]];
    return even + (odd + counts[0] * p[b] * x[from[b]] + counts[2] * p[d] * x[from[d]]);
}

void krylov_sweep(const Krylov *k, double *x, double settled) {
    const uint32_t *first = k->inward.first;
    bool moved = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && moved && !failed(k->cx); sweep++) {
        moved = false;
        for (uint32_t state = 0; state < k->size && still_going(k->cx, state); state++) {
            double fresh =
                k->pinned[state] ? x[state] : inflow(k, x, first[state], first[state + 1]);
            moved |= fabs(fresh - x[state]) > settled * fresh;
            x[state] = fresh;
        }
    }
}

/* With the matrix as I - L - U and the pivots as D, x becomes (D - L)^-1 x. */
static void solve_lower(const Krylov *k, double *x) {
    for (uint32_t state = 0; state < k->size && still_going(k->cx, state); state++)
        x[state] = (x[state] + inflow(k, x, k->inward.first[state], k->middle[state])) *
                   k->inverses[state];
}

/* y = (D - U)^-1 D x, in place if they are the same. */
static void solve_upper(const Krylov *k, const double *x, double *y) {
    for (uint32_t state = k->size; state-- > 0 && still_going(k->cx, state);)
        y[state] = x[state] +
                   inflow(k, y, k->middle[state], k->inward.first[state + 1]) * k->inverses[state];
}

/* The preconditioned operator (D - L)^-1 (I - L - U) (D - U)^-1 D, by Eisenstat's identity, which
 * reads each edge once. */
static void apply(void *arg, double *x, double *image) {
    const Krylov *k = arg;
    double *upper = k->spare;
    solve_upper(k, x, upper);
    for (size_t i = 0; i < k->size; i++) image[i] = k->pivots[i] * (x[i] - 2 * upper[i]) + upper[i];
    solve_lower(k, image);
    for (size_t i = 0; i < k->size; i++) image[i] += upper[i];
}

bool krylov_refine(Krylov *k, Precise *x, const double *supply, double factor) {
    if (k->steps_left <= 0 || failed(k->cx)) return false;
    double before = k->norm;
    double *correction = k->corrector.x;
    for (size_t i = 0; i < k->size; i++) k->residual[i] /= k->units[i];
    solve_lower(k, k->residual);
    bicgstab_solve(&k->corrector, apply, k, MAX(factor, 1e-13), k->steps_left);
    k->steps_left -= k->corrector.steps;
    if (failed(k->cx)) return false;
    solve_upper(k, correction, correction);
    for (size_t i = 0; i < k->size; i++) {
        Precise sum = {correction[i] * k->units[i], 0};
        precise_add(&sum, x[i].high, x[i].low);
        x[i] = (Precise){sum.high, 0};
        precise_add(&x[i], sum.low, 0);
    }
    krylov_measure(k, x, supply);
    return k->norm <= before / 8 && !failed(k->cx);
}
