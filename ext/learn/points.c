#include "learn/points.h"

#include "base/parallel.h"
#include "learn/lanes.h"

#include <math.h>
#include <string.h>

Points points_new(Context *cx, uint32_t count, int width) {
    int stride = (int)groups_of(width, LANES) * LANES;
    return (Points){NEW_ZEROED(cx, float, groups_of(count, LANES) * LANES * stride), count, width,
                    stride};
}

Points points_copy(Context *cx, Points points) {
    Points copy = points_new(cx, points.count, points.width);
    if (copy.cells) memcpy(copy.cells, points.cells, sizeof(float) * copy.count * copy.stride);
    return copy;
}

/* Sums are taken around the first row, so that a constant column has a deviation of exactly 0. */
static bool standardise(Context *cx, Points from, double guard, Points to) {
    double *mean = NEW_ZEROED(cx, double, 2 * (size_t)from.width);
    if (!mean || !to.cells) return false;
    double *scale = mean + from.width;
    for (uint32_t row = 0; row < from.count; row++) {
        for (int j = 0; j < from.width; j++) {
            double excess = (double)point(from, row)[j] - from.cells[j];
            mean[j] += excess;
            scale[j] += excess * excess;
        }
    }
    for (int j = 0; from.count && j < from.width; j++) {
        double excess = mean[j] / from.count, variance = scale[j] / from.count - excess * excess;
        mean[j] = from.cells[j] + excess;
        scale[j] = variance > 0 ? 1 / (sqrt(variance) + guard) : 0;
    }
    for (uint32_t row = 0; row < from.count; row++)
        for (int j = 0; j < from.width; j++)
            point(to, row)[j] = (float)((point(from, row)[j] - mean[j]) * scale[j]);
    memory_free(mean);
    return keep_going(cx);
}

Points points_standardised(Context *cx, Points points) {
    Points copy = points_new(cx, points.count, points.width);
    return standardise(cx, points, 0, copy) ? copy : (Points){0};
}

enum { ROWS_PER_TASK = 4096 };

typedef struct {
    const double *const *columns;
    Points points;
} Logarithms;

static void take_logarithms(void *arg, size_t task, int worker) {
    (void)worker;
    const Logarithms *job = arg;
    uint32_t end = MIN((task + 1) * ROWS_PER_TASK, job->points.count);
    for (uint32_t row = task * ROWS_PER_TASK; row < end; row++)
        for (int j = 0; j < job->points.width; j++)
            point(job->points, row)[j] = (float)log1p(job->columns[j][row]);
}

Points points_from_features(Context *cx, const double *const *columns, int width, uint32_t count) {
    Logarithms job = {columns, points_new(cx, count, width)};
    bool ok = job.points.cells &&
              parallel_for(cx, groups_of(count, ROWS_PER_TASK), take_logarithms, &job) &&
              standardise(cx, job.points, 1e-8, job.points);
    return ok ? job.points : (Points){0};
}

bool points_are_tame(Points points) {
    int wild = 0;
    for (size_t i = 0; i < (size_t)points.count * points.stride; i++)
        wild |= !(fabsf(points.cells[i]) <= 1e15f);
    return !wild;
}

double point_length(Points points, uint32_t row) {
    double square = 0;
    for (int j = 0; j < points.width; j++)
        square += (double)point(points, row)[j] * point(points, row)[j];
    return sqrt(square);
}

double square_distance(const float *a, const float *b, int width) {
    double square = 0;
    for (int j = 0; j < width; j++) square += ((double)a[j] - b[j]) * ((double)a[j] - b[j]);
    return square;
}

ALWAYS_INLINE void compare_rows(const float *rows, uint32_t count, size_t stride,
                                const float *other, bool distance, float *results) {
    for (uint32_t i = 0; i < count; i += LANES, rows += LANES * stride) {
        Lanes partial[LANES];
        UNROLLED for (int lane = 0; lane < LANES; lane++) partial[lane] = SPREAD(0);
        for (size_t j = 0; j < stride; j += LANES) {
            UNROLLED for (int lane = 0; lane < LANES; lane++) {
                Lanes own = AT(rows + lane * stride + j), gap = own - AT(other + j);
                partial[lane] += distance ? gap * gap : own * AT(other + j);
            }
        }
        add_across(partial, &AT(results + i));
    }
}

VECTORISED static uint32_t compare_batch(Points points, uint32_t start, const float *other,
                                         bool distance, float *results) {
    uint32_t count = MIN(POINT_BATCH, points.count - start);
    if (distance)
        compare_rows(point(points, start), count, points.stride, other, true, results);
    else
        compare_rows(point(points, start), count, points.stride, other, false, results);
    return count;
}

uint32_t points_dot(Points points, uint32_t start, const float *other, float dots[POINT_BATCH]) {
    return compare_batch(points, start, other, false, dots);
}

uint32_t points_square_distance(Points points, uint32_t start, const float *other,
                                float squares[POINT_BATCH]) {
    return compare_batch(points, start, other, true, squares);
}
