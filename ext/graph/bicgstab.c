#include "graph/bicgstab.h"

#include "base/cpu.h"
#include "base/random.h"
#include "graph/ranges.h"

#include <math.h>

enum { LANES = 8 };
/* Once well under way, a solve has stalled if its next digit takes this many steps more than twice
 * all before. */
enum { STALL = 30 };

/* The usual shadow, the first residual, is sparse for one seed and soon breaks down. */
static void draw_shadow(void *arg, Range range) {
    const Bicgstab *s = arg;
    Random random = random_stream(0, range.number);
    for (size_t i = range.begin; i < range.end; i++) s->shadow[i] = (float)random_real(&random);
}

bool bicgstab_init(Bicgstab *solver, Context *cx, size_t size, size_t room) {
    *solver = (Bicgstab){cx,
                         size,
                         .x = NEW(cx, double, size),
                         .r = NEW(cx, double, room),
                         .p = NEW(cx, double, room),
                         .p_image = NEW(cx, double, size),
                         .r_image = NEW(cx, double, size),
                         .shadow = NEW(cx, float, size),
                         .sums = memory_new(cx, range_count(size), sizeof *solver->sums)};
    return !failed(cx) && parallel_ranges(cx, size, draw_shadow, solver);
}

/* Sets the range's sum number `which` to that of `term`, an expression in i. */
#define SUM_RANGE(s, range, which, term)                                                           \
    do {                                                                                           \
        double lanes[LANES] = {0}, total = 0;                                                      \
        size_t at = (range).begin;                                                                 \
        for (; at + LANES <= (range).end; at += LANES)                                             \
            for (size_t lane = 0, i = at; lane < LANES; lane++, i++) lanes[lane] += (term);        \
        for (size_t i = at; i < (range).end; i++) total += (term);                                 \
        for (int lane = 0; lane < LANES; lane++) total += lanes[lane];                             \
        (s)->sums[(range).number][which] = total;                                                  \
    } while (0)

VECTORISED static void measure_residual(const Bicgstab *s, Range range) {
    SUM_RANGE(s, range, 0, s->shadow[i] * s->r[i]);
    SUM_RANGE(s, range, 1, fabs(s->r[i]));
}

static void begin(void *arg, Range range) {
    const Bicgstab *s = arg;
    for (size_t i = range.begin; i < range.end; i++) s->x[i] = 0;
    for (size_t i = range.begin; i < range.end; i++) s->p[i] = s->r[i];
    measure_residual(s, range);
}

VECTORISED static void project_direction(void *arg, Range range) {
    const Bicgstab *s = arg;
    SUM_RANGE(s, range, 0, s->shadow[i] * s->p_image[i]);
    s->sums[range.number][1] = 0;
}

VECTORISED static void project_residual(void *arg, Range range) {
    const Bicgstab *s = arg;
    SUM_RANGE(s, range, 0, s->r_image[i] * s->r[i]);
    SUM_RANGE(s, range, 1, s->r_image[i] * s->r_image[i]);
}

VECTORISED static void move(const Bicgstab *s, Range range, double length, const double *direction,
                            const double *image) {
    double *x = s->x, *r = s->r;
    for (size_t i = range.begin; i < range.end; i++) x[i] += length * direction[i];
    for (size_t i = range.begin; i < range.end; i++) r[i] -= length * image[i];
    measure_residual(s, range);
}

static void move_along_direction(void *arg, Range range) {
    const Bicgstab *s = arg;
    move(s, range, s->alpha, s->p, s->p_image);
}

static void move_along_residual(void *arg, Range range) {
    const Bicgstab *s = arg;
    move(s, range, s->omega, s->r, s->r_image);
}

VECTORISED static void turn(void *arg, Range range) {
    const Bicgstab *s = arg;
    double beta = s->beta, omega = s->omega;
    for (size_t i = range.begin; i < range.end; i++)
        s->p[i] = s->r[i] + beta * (s->p[i] - omega * s->p_image[i]);
}

typedef struct {
    double first, second;
} Sums;

/* NaN once the call has failed, which ends the iteration. */
static Sums sum_ranges(Bicgstab *s, void (*run)(void *arg, Range range)) {
    if (!keep_going(s->cx) || !parallel_ranges(s->cx, s->size, run, s)) return (Sums){NAN, NAN};
    Sums sums = {0};
    for (size_t range = 0; range < range_count(s->size); range++)
        sums = (Sums){sums.first + s->sums[range][0], sums.second + s->sums[range][1]};
    return sums;
}

double bicgstab_solve(Bicgstab *s, Operator *apply, void *arg, double factor, int patience) {
    Sums start = sum_ranges(s, begin), now = start;
    double goal = start.second * factor, milestone = start.second * 1e-4;
    int deadline = patience;
    for (s->steps = 0; s->steps < patience && now.second > goal; s->steps++) {
        if (now.second < milestone) {
            milestone = now.second / 10;
            deadline = 3 * s->steps + STALL;
        }
        if (s->steps >= deadline) {
            s->steps = patience;
            break;
        }
        double rho = now.first;
        apply(arg, s->p, s->p_image);
        s->alpha = rho / sum_ranges(s, project_direction).first;
        if (!isfinite(s->alpha) || (now = sum_ranges(s, move_along_direction)).second <= goal)
            break;
        apply(arg, s->r, s->r_image);
        Sums projection = sum_ranges(s, project_residual);
        s->omega = projection.first / projection.second;
        if (!isfinite(s->omega) || (now = sum_ranges(s, move_along_residual)).second <= goal) break;
        s->beta = now.first / rho * (s->alpha / s->omega);
        if (!isfinite(s->beta) || !parallel_ranges(s->cx, s->size, turn, s)) break;
    }
    return now.second / start.second;
}
