#include "learn/procrustes.h"

#include "base/matrix.h"

#include <math.h>

static double anchor_distance(Points points, Points reference, const uint32_t *partners) {
    double squares = 0;
    for (uint32_t row = 0; row < points.count; row++)
        if (partners[row] != NO_ID)
            squares +=
                square_distance(point(points, row), point(reference, partners[row]), points.width);
    return sqrt(squares);
}

/* With A and B the anchors' rows and A'B = U S V', the rotation is U V'. */
static Matrix best_rotation(Context *cx, Points points, Points reference,
                            const uint32_t *partners) {
    int width = points.width;
    Matrix cross = matrix_new(cx, width, width), rotation = matrix_new(cx, width, width);
    Matrix u = matrix_new(cx, width, width), vt = matrix_new(cx, width, width);
    double *values = NEW(cx, double, width);
    if (failed(cx)) return rotation;
    for (uint32_t row = 0; row < points.count; row++)
        for (int j = 0; partners[row] != NO_ID && j < width; j++)
            for (int i = 0; i < width; i++)
                *cell(cross, i, j) +=
                    (double)point(points, row)[i] * point(reference, partners[row])[j];
    if (!matrix_svd(cx, cross, u, values, vt)) return rotation;
    for (int j = 0; j < width; j++)
        for (int k = 0; k < width; k++)
            for (int i = 0; i < width; i++)
                *cell(rotation, i, j) += *cell(u, i, k) * *cell(vt, k, j);
    return rotation;
}

bool procrustes_align(Context *cx, Points points, Points reference, const uint32_t *partners,
                      Residuals *residuals) {
    Matrix rotation = best_rotation(cx, points, reference, partners);
    double *turned = NEW(cx, double, points.width), squares = 0;
    if (failed(cx)) return false;
    double before = anchor_distance(points, reference, partners);
    for (uint32_t row = 0; row < points.count; row++) {
        if (row % 4096 == 0 && !keep_going(cx)) return false;
        float *cells = point(points, row);
        for (int j = 0; j < points.width; j++) {
            turned[j] = 0;
            for (int i = 0; i < points.width; i++) turned[j] += cells[i] * *cell(rotation, i, j);
        }
        for (int j = 0; j < points.width; j++) cells[j] = (float)turned[j];
        if (partners[row] != NO_ID) squares += pow(point_length(reference, partners[row]), 2);
    }
    *residuals = (Residuals){before, anchor_distance(points, reference, partners), sqrt(squares)};
    return true;
}
