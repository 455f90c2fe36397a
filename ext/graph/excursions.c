/* The error of visits with residual r is r (I - Q)^-1, and that inverse has no negative entry. So:
 *
 * - if the only hub is the outside, every unit of r ends there, and the flows into it are wrong by
 *   at most the sum of |r|;
 * - whatever the hubs, any y with y (I - Q) >= |r| bounds the error of every visit count.
 *
 * Either needs hubs that the chain soon returns to, so each group of states that only dust leaves
 * gets its own. */
#include "graph/excursions.h"

#include "graph/krylov.h"

#include <math.h>
#include <string.h>

enum { MAX_REFINEMENTS = 12, MAX_VISIT_COUNTS = 1 << 24 };
#define DUST 1e-7 /* as the probability of a step */

typedef struct {
    Krylov k;
    int patience;
    Precise *x, *y;
    double *slack; /* y (I - Q) */
} Proof;

/* Solves from scratch, until the residual's L1 norm is at most `goal`. */
static bool solve(Proof *p, uint32_t hub, double goal) {
    Krylov *k = &p->k;
    memset(p->x, 0, k->size * sizeof *p->x);
    p->x[hub].high = 1;
    k->steps_left = p->patience;
    krylov_prepare(k, NULL);
    krylov_measure(k, p->x, NULL);
    for (int round = 0; round < MAX_REFINEMENTS && k->norm > goal; round++)
        if (!krylov_refine(k, p->x, NULL, goal / k->norm / 16)) break;
    return k->norm <= goal;
}

/* No visit count is negative, so raising one to zero only brings it nearer the truth. */
static void round_visits(const Proof *p, double *visits) {
    for (size_t i = 0; i < p->k.size; i++) visits[i] = MAX(p->x[i].high, 0);
}

/* Finds y whose slack is at least half of `visits` everywhere. */
static bool find_bound(Proof *p, const double *visits) {
    Krylov *k = &p->k;
    memset(p->y, 0, k->size * sizeof *p->y);
    k->steps_left = p->patience;
    krylov_measure(k, p->y, visits);
    for (int round = 0; round < MAX_REFINEMENTS; round++) {
        bool helped = krylov_refine(k, p->y, visits, 1e-4), holds = true;
        for (size_t i = 0; i < k->size; i++) {
            p->slack[i] = visits[i] - k->residual[i];
            holds &= p->slack[i] >= visits[i] / 2;
        }
        if (holds || !helped) return holds;
    }
    return false;
}

/* The largest relative error that the residual just measured allows. */
static double relative_error(const Proof *p) {
    const Krylov *k = &p->k;
    double multiple = 0, spread = 0;
    for (size_t i = 0; i < k->size; i++) {
        double x = p->x[i].high;
        bool behind_hubs = x == 0 && k->residual[i] == 0;
        if (k->pinned[i] || behind_hubs) continue;
        if (!(x > 0) || !isfinite(k->residual[i]) || !isfinite(p->y[i].high)) return INFINITY;
        /* The second term allows for the rounding of the residual itself. */
        multiple = MAX(multiple, (fabs(k->residual[i]) + 0x1p-90 * x) / p->slack[i]);
        spread = MAX(spread, p->y[i].high / x);
    }
    return multiple * spread;
}

/* Every visit count within `tolerance` of itself, however small it is. */
static bool solve_relative(Proof *p, uint32_t hub, double tolerance, double *visits) {
    Krylov *k = &p->k;
    if (!solve(p, hub, 1e-10)) return false;
    round_visits(p, visits);
    krylov_sweep(k, visits, 1e-6);
    for (size_t i = 0; i < k->size; i++) p->x[i] = (Precise){visits[i], 0};
    krylov_prepare(k, visits);
    if (!find_bound(p, visits)) return false;
    krylov_measure(k, p->x, NULL);
    k->steps_left = p->patience;
    double excess = relative_error(p) / tolerance;
    for (int round = 0; round < MAX_REFINEMENTS && excess > 1; round++) {
        bool helped = krylov_refine(k, p->x, NULL, 0.01 / excess);
        excess = relative_error(p) / tolerance;
        if (!helped) break;
    }
    round_visits(p, visits);
    return excess <= 1;
}

static void add_arrivals(const Krylov *k, const Excursions *found, double *visits) {
    const Digraph *graph = &k->chain->graph;
    double arrivals[MAX_HUBS] = {0};
    for (size_t state = 0; state < k->size; state++) {
        for (uint32_t edge = graph->first[state]; edge < graph->first[state + 1]; edge++) {
            if (!k->pinned[graph->target[edge]]) continue;
            uint32_t hub = 0;
            while (found->hubs[hub] != graph->target[edge]) hub++;
            arrivals[hub] += visits[state] * k->chain->weights[edge];
        }
    }
    for (uint32_t hub = 0; hub < found->hub_count; hub++) visits[found->hubs[hub]] = arrivals[hub];
}

/* The busiest state of each group that only dust leaves; of all states if there are too many. */
static bool choose_hubs(Krylov *k, double *mass, Excursions *found) {
    Components groups;
    const bool *leaks = chain_groups(k->cx, k->chain, DUST, &groups);
    if (!leaks) return false;
    for (size_t state = 0; state < k->size; state++) mass[state] = 1;
    krylov_prepare(k, NULL);
    krylov_sweep(k, mass, 0.5);
    size_t count = 0, busiest = 0;
    for (uint32_t group = 0; group < groups.count; group++) {
        if (leaks[group]) continue;
        uint32_t hub = groups.members[groups.first[group]];
        for (uint32_t at = groups.first[group]; at < groups.first[group + 1]; at++)
            if (mass[groups.members[at]] > mass[hub]) hub = groups.members[at];
        if (!count || mass[hub] > mass[busiest]) busiest = hub;
        found->hubs[count++ % MAX_HUBS] = hub;
    }
    found->hub_count = count <= MAX_HUBS && count * k->size <= MAX_VISIT_COUNTS ? count : 1;
    if (found->hub_count == 1) found->hubs[0] = busiest;
    return true;
}

/* A chance that is too small for a double could cut the hubs apart. */
static bool hubs_connect(const Excursions *found) {
    uint64_t reach[MAX_HUBS] = {0}, all = 0, common = UINT64_MAX;
    for (uint32_t from = 0; from < found->hub_count; from++)
        for (uint32_t to = 0; to < found->hub_count; to++)
            reach[from] |= (uint64_t)(from == to || found->visits[from][found->hubs[to]] > 1e-290)
                           << to;
    for (uint32_t via = 0; via < found->hub_count; via++)
        for (uint32_t from = 0; from < found->hub_count; from++)
            if (reach[from] >> via & 1) reach[from] |= reach[via];
    for (uint32_t from = 0; from < found->hub_count; from++) {
        all |= 1ULL << from;
        common &= reach[from];
    }
    return common == all;
}

static bool solve_from_hubs(Proof *p, double tolerance, Excursions *found) {
    Krylov *k = &p->k;
    p->y = NEW(k->cx, Precise, k->size);
    p->slack = NEW(k->cx, double, k->size);
    if (!p->y || !p->slack || !choose_hubs(k, p->slack, found)) return false;
    for (uint32_t hub = 0; hub < found->hub_count; hub++) k->pinned[found->hubs[hub]] = true;
    /* Each hub's row passes its error on to the hubs' levels, and scaling to a total doubles it. */
    tolerance /= 4.0 * found->hub_count;
    for (uint32_t hub = 0; hub < found->hub_count; hub++) {
        double *visits = found->visits[hub] = NEW(k->cx, double, k->size);
        if (!visits || !solve_relative(p, found->hubs[hub], tolerance, visits)) return false;
        add_arrivals(k, found, visits);
    }
    return hubs_connect(found);
}

/* The quickest proof, which fails when almost nothing leaks. */
static bool solve_from_outside(Proof *p, double tolerance, Excursions *found) {
    p->k.pinned[0] = true;
    p->k.pinned[0] = solve(p, 0, tolerance);
    if (!p->k.pinned[0] || !(found->visits[0] = NEW(p->k.cx, double, p->k.size))) return false;
    found->hub_count = 1;
    found->hubs[0] = 0;
    round_visits(p, found->visits[0]);
    return true;
}

bool find_excursions(Context *cx, const Chain *chain, bool open, double tolerance, int patience,
                     Excursions *found) {
    Proof p = {.patience = patience, .x = NEW(cx, Precise, chain->graph.node_count)};
    if (!p.x || !krylov_init(&p.k, cx, chain)) return false;
    found->is_hub = p.k.pinned;
    return ((open && solve_from_outside(&p, tolerance, found)) ||
            solve_from_hubs(&p, tolerance, found)) &&
           !failed(cx);
}
