#include "learn/kmeans.h"

#include "base/cpu.h"
#include "base/parallel.h"
#include "base/random.h"
#include "learn/meter.h"

#include <math.h>
#include <string.h>

enum { STARTS = 10, MOST_STEPS = 300 };

typedef struct {
    Context *cx;
    Points points;
    int k;
    uint64_t seed;
    double tolerance; /* of the summed squared movement of the centres */
    Meter meter;
    uint8_t *clusters[STARTS];
    double inertias[STARTS];
} Search;

typedef struct {
    Context *cx;
    Points points, centres;
    uint8_t *clusters;
    float *squares; /* by row: the squared distance to its centre */
    double *sums, *sizes;
} Attempt;

static void place_centre(const Attempt *attempt, int centre, uint32_t row) {
    memcpy(point(attempt->centres, centre), point(attempt->points, row),
           attempt->points.stride * sizeof(float));
}

/* The inertia if `row` were a centre too. With `commit`, it is. */
static double add_centre(const Attempt *attempt, uint32_t row, bool commit) {
    Points points = attempt->points;
    double inertia = 0;
    for (uint32_t start = 0; start < points.count; start += POINT_BATCH) {
        float squares[POINT_BATCH];
        uint32_t size = points_square_distance(points, start, point(points, row), squares);
        for (uint32_t i = 0; i < size; i++)
            inertia += squares[i] = MIN(squares[i], attempt->squares[start + i]);
        if (commit) memcpy(attempt->squares + start, squares, size * sizeof *squares);
    }
    return inertia;
}

static uint32_t draw_far_row(const Attempt *attempt, double inertia, Random *random) {
    double goal = random_real(random) * inertia, sum = attempt->squares[0];
    uint32_t row = 0;
    while (sum <= goal && row + 1 < attempt->points.count) sum += attempt->squares[++row];
    return row;
}

static bool seed_centres(const Attempt *attempt, Random random) {
    int k = (int)attempt->centres.count, candidates = 2 + (int)log(k);
    uint32_t best = random_below(&random, attempt->points.count);
    for (uint32_t row = 0; row < attempt->points.count; row++) attempt->squares[row] = INFINITY;
    for (int centre = 0;;) {
        place_centre(attempt, centre, best);
        if (++centre == k) return true;
        double inertia = add_centre(attempt, best, true), lowest = INFINITY;
        if (inertia == 0)
            return fail(attempt->cx,
                        "%d clusters need as many different embeddings, and there are %d; lower k",
                        k, centre);
        for (int i = 0; i < candidates; i++) {
            uint32_t row = draw_far_row(attempt, inertia, &random);
            double trial = add_centre(attempt, row, false);
            if (trial < lowest) best = row;
            lowest = MIN(lowest, trial);
            if (!keep_going(attempt->cx)) return false;
        }
    }
}

/* Gives a batch of rows to their nearest centres, and returns its inertia. */
VECTORISED static double assign_batch(const Attempt *attempt, uint32_t start) {
    Points points = attempt->points;
    float least[POINT_BATCH] = {0}, squares[POINT_BATCH] = {0};
    int32_t nearest[POINT_BATCH] = {0};
    uint32_t size = points_square_distance(points, start, attempt->centres.cells, least);
    for (int32_t centre = 1; centre < (int32_t)attempt->centres.count; centre++) {
        points_square_distance(points, start, point(attempt->centres, centre), squares);
        for (int i = 0; i < POINT_BATCH; i++) {
            nearest[i] = MAX(nearest[i], -(squares[i] < least[i]) & centre);
            least[i] = MIN(squares[i], least[i]);
        }
    }
    double inertia = 0;
    for (uint32_t i = 0; i < size; i++) {
        double *sum = attempt->sums + nearest[i] * points.stride;
        const float *row = point(points, start + i);
        for (int j = 0; j < points.stride; j += 8)
            for (int lane = 0; lane < 8; lane++) sum[j + lane] += row[j + lane];
        attempt->sizes[nearest[i]]++;
        attempt->clusters[start + i] = nearest[i];
        inertia += attempt->squares[start + i] = least[i];
    }
    return inertia;
}

static double assign_rows(const Attempt *attempt) {
    Points centres = attempt->centres;
    double inertia = 0;
    memset(attempt->sums, 0, sizeof(double) * centres.count * centres.stride);
    memset(attempt->sizes, 0, sizeof(double) * centres.count);
    for (uint32_t start = 0; start < attempt->points.count && keep_going(attempt->cx);
         start += POINT_BATCH)
        inertia += assign_batch(attempt, start);
    return inertia;
}

static void revive_centre(const Attempt *attempt, int centre) {
    uint32_t farthest = 0;
    for (uint32_t row = 1; row < attempt->points.count; row++)
        if (attempt->squares[row] > attempt->squares[farthest]) farthest = row;
    place_centre(attempt, centre, farthest);
    add_centre(attempt, farthest, true);
}

/* Returns the summed squared movement. */
static double move_centres(const Attempt *attempt) {
    Points centres = attempt->centres;
    double movement = 0;
    for (int centre = 0; centre < (int)centres.count; centre++) {
        if (attempt->sizes[centre] == 0) {
            revive_centre(attempt, centre);
            movement = INFINITY;
            continue;
        }
        for (int j = 0; j < centres.width; j++) {
            float mean =
                (float)(attempt->sums[centre * centres.stride + j] / attempt->sizes[centre]);
            double shift = mean - point(centres, centre)[j];
            movement += shift * shift;
            point(centres, centre)[j] = mean;
        }
    }
    return movement;
}

static void try_start(void *arg, size_t start, int worker) {
    (void)worker;
    Search *search = arg;
    Points points = search->points;
    Context *cx = context_child(search->cx);
    if (!cx) return;
    Attempt attempt = {cx,
                       points,
                       points_new(cx, search->k, points.width),
                       search->clusters[start] = NEW(search->cx, uint8_t, points.count),
                       NEW(cx, float, points.count),
                       NEW(cx, double, (size_t)search->k *points.stride),
                       NEW(cx, double, search->k)};
    if (failed(cx) || !seed_centres(&attempt, random_stream(search->seed, start))) return;
    for (int step = 0; step < MOST_STEPS; step++) {
        assign_rows(&attempt);
        if (failed(cx) || move_centres(&attempt) <= search->tolerance) break;
    }
    search->inertias[start] = assign_rows(&attempt);
    context_free(cx);
    meter_step(&search->meter);
}

uint8_t *kmeans(Context *cx, Points points, int k, uint64_t seed) {
    Search search = {cx,   points_standardised(cx, points),    k, seed,
                     1e-4, .meter = {cx, "k-means", STARTS, 0}};
    if (!search.points.cells || !parallel_for(cx, STARTS, try_start, &search)) return NULL;
    int best = 0;
    for (int start = 1; start < STARTS; start++)
        if (search.inertias[start] < search.inertias[best]) best = start;
    return search.clusters[best];
}
