#include "learn/logistic.h"

#include "base/cpu.h"
#include "base/matrix.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = 200, GROUP = 4, ROWS_PER_POLL = 1024 };

typedef struct {
    Context *cx;
    Points points;
    const bool *positive, *used;
    double class_weights[2];
    int size;         /* of the coefficients, with the intercept */
    double *gradient; /* these two, and `rows`, have columns padded to whole groups */
    Matrix hessian, rows;
} Problem;

double logistic_score(const double *coefficients, Points points, uint32_t row) {
    double score = coefficients[points.width];
    for (int j = 0; j < points.width; j++) score += coefficients[j] * point(points, row)[j];
    return score;
}

/* Adds a few rows at once to the gradient and to the upper triangle of the Hessian. */
VECTORISED static void add_group(const Problem *problem, const double slopes[GROUP],
                                 const double curvatures[GROUP]) {
    typedef double Four __attribute__((vector_size(32), aligned(8), may_alias));
    const double *a = cell(problem->rows, 0, 0), *b = cell(problem->rows, 0, 1),
                 *c = cell(problem->rows, 0, 2), *d = cell(problem->rows, 0, 3);
    for (int j = 0; j < problem->size; j++) {
        double *column = cell(problem->hessian, 0, j);
        double aj = curvatures[0] * a[j], bj = curvatures[1] * b[j], cj = curvatures[2] * c[j],
               dj = curvatures[3] * d[j];
        problem->gradient[j] +=
            (slopes[0] * a[j] + slopes[1] * b[j]) + (slopes[2] * c[j] + slopes[3] * d[j]);
        for (int i = 0; i <= j; i += GROUP)
            *(Four *)(column + i) += (aj * *(const Four *)(a + i) + bj * *(const Four *)(b + i)) +
                                     (cj * *(const Four *)(c + i) + dj * *(const Four *)(d + i));
    }
}

static double start_with_penalty(const Problem *problem, const double *coefficients) {
    double penalty = 0;
    memset(problem->hessian.cells, 0, sizeof(double) * problem->hessian.stride * problem->size);
    for (int j = 0; j < problem->size - 1; j++) {
        penalty += coefficients[j] * coefficients[j] / 2;
        problem->gradient[j] = coefficients[j];
        *cell(problem->hessian, j, j) = 1;
    }
    problem->gradient[problem->size - 1] = 0;
    return penalty;
}

/* Returns the objective, and sets its derivatives. */
static double evaluate(const Problem *problem, const double *coefficients) {
    Points points = problem->points;
    long double objective = start_with_penalty(problem, coefficients);
    for (uint32_t row = 0, groups = 0; row < points.count; groups++) {
        double slopes[GROUP] = {0}, curvatures[GROUP] = {0};
        for (int filled = 0; filled < GROUP && row < points.count; row++) {
            if (problem->used && !problem->used[row]) continue;
            double sign = problem->positive[row] ? 1 : -1;
            double weight = problem->class_weights[problem->positive[row]];
            double margin = sign * logistic_score(coefficients, points, row);
            double odds = exp(-fmin(fabs(margin), 200)), likelier = 1 / (1 + odds);
            objective += weight * (MAX(-margin, 0) - log(likelier));
            slopes[filled] = -sign * weight * (margin > 0 ? odds * likelier : likelier);
            curvatures[filled] = weight * odds * likelier * likelier;
            double *copy = cell(problem->rows, 0, filled++);
            for (int j = 0; j < points.width; j++) copy[j] = point(points, row)[j];
            copy[points.width] = 1;
        }
        add_group(problem, slopes, curvatures);
        if (groups % ROWS_PER_POLL == 0 && !keep_going(problem->cx)) break;
    }
    return (double)objective;
}

static void balance_classes(Problem *problem) {
    double counts[2] = {0, 0};
    for (uint32_t row = 0; row < problem->points.count; row++)
        counts[problem->positive[row]] += !problem->used || problem->used[row];
    for (int y = 0; y < 2; y++)
        problem->class_weights[y] = (counts[0] + counts[1]) / (2 * counts[y]);
}

/* A step that does not lower the objective is halved. */
static bool descend(const Problem *problem, double *coefficients, double *step) {
    int size = problem->size;
    double lowest = INFINITY;
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        double objective = evaluate(problem, coefficients), gain = 0;
        if (failed(problem->cx)) return false;
        if (!(objective < lowest)) {
            for (int j = 0; j < size; j++) coefficients[j] += step[j] /= 2;
            continue;
        }
        lowest = objective;
        memcpy(step, problem->gradient, size * sizeof *step);
        if (!matrix_solve_positive(problem->cx, matrix_corner(problem->hessian, size, size), step))
            return false;
        for (int j = 0; j < size; j++) {
            coefficients[j] -= step[j];
            gain += step[j] * problem->gradient[j];
        }
        if (gain <= 1e-9 * objective) return true;
    }
    return fail(problem->cx, "the classifier did not converge in %d steps", MOST_STEPS);
}

double *logistic_fit(Context *cx, Points points, const bool *positive, const bool *used) {
    int size = points.width + 1, padded = size + GROUP - 1;
    double *coefficients = NEW_ZEROED(cx, double, 2 * (size_t)size);
    Context *scratch = context_child(cx);
    if (failed(cx)) return NULL;
    Problem problem = {scratch,
                       points,
                       positive,
                       used,
                       .size = size,
                       .gradient = NEW(scratch, double, padded),
                       .hessian = matrix_new(scratch, padded, size),
                       .rows = matrix_new(scratch, padded, GROUP)};
    balance_classes(&problem);
    bool ok = !failed(cx) && descend(&problem, coefficients, coefficients + size);
    context_free(scratch);
    return ok ? coefficients : NULL;
}

bool logistic_scores(Context *cx, Points points, const bool *positive, double *scores) {
    const double *coefficients = logistic_fit(cx, points, positive, NULL);
    for (uint32_t row = 0; coefficients && row < points.count; row++)
        scores[row] = logistic_score(coefficients, points, row);
    return coefficients != NULL;
}
