/* The columns are centred, which takes care of the intercept, and scaled to length 1. Their rows
 * are folded into one small triangle by QR, and everything else is worked out on that. */
#include "measure/regression.h"

#include "base/matrix.h"
#include "measure/probability.h"
#include "measure/ranks.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { BLOCK_ROWS = 512 };
/* A column is collinear if less than this much of it is new, as in R's lm. */
static const double COLLINEAR = 1e-7;

typedef struct {
    const double *values;
    double mean, length; /* the length after centring; 0 if constant */
    int place;           /* in the results */
} Variable;

typedef struct {
    Context *cx;
    const Observations *data;
    Variable *variables; /* `count` regressors, then y */
    int count;
    Matrix triangle; /* R of the scaled variables; in the end, the regressors' part is inverted */
    double *slopes;  /* of the scaled variables */
} Model;

static Variable describe(const double *values, size_t rows, int place) {
    double mean = mean_of(values, rows);
    long double squares = 0;
    for (size_t i = 0; i < rows; i++) {
        long double deviation = (long double)values[i] - mean;
        squares += deviation * deviation;
    }
    bool only_rounding = sqrtl(squares / rows) <= 4 * DBL_EPSILON * fabs(mean);
    return (Variable){values, mean, only_rounding ? 0 : (double)sqrtl(squares), place};
}

static double scaled(const Variable *variable, size_t row) {
    return (variable->values[row] - variable->mean) / variable->length;
}

static bool fold_rows(Model *model) {
    int size = model->count + 1;
    size_t rows = model->data->rows;
    Matrix stack = matrix_new(model->cx, size + (int)MIN(rows, BLOCK_ROWS), size);
    for (size_t first = 0; first < rows && keep_going(model->cx); first += BLOCK_ROWS) {
        int block = (int)MIN(rows - first, BLOCK_ROWS);
        for (int j = 0; j < size; j++)
            for (int i = 0; i < block; i++)
                *cell(stack, size + i, j) = scaled(&model->variables[j], first + i);
        matrix_triangulate(model->cx, matrix_corner(stack, size + block, size));
    }
    model->triangle = matrix_corner(stack, size, size);
    return !failed(model->cx);
}

static void move_variable(Model *model, int from, int to) {
    model->variables[to] = model->variables[from];
    memmove(cell(model->triangle, 0, to), cell(model->triangle, 0, from),
            model->triangle.rows * sizeof(double));
}

/* Admits regressors in order, so that of two collinear ones it is the later that goes. */
static bool drop_collinear(Model *model) {
    int kept = 0, rows = model->triangle.rows;
    for (int j = 0; j < model->count && keep_going(model->cx); j++) {
        move_variable(model, j, kept);
        Matrix candidates = matrix_corner(model->triangle, rows, kept + 1);
        kept += matrix_rank(model->cx, candidates, COLLINEAR) > kept;
    }
    move_variable(model, model->count, kept);
    model->count = kept;
    return matrix_triangulate(model->cx, matrix_corner(model->triangle, rows, kept + 1));
}

static bool solve(Model *model) {
    int count = model->count;
    Matrix r = model->triangle;
    model->slopes = NEW_ZEROED(model->cx, double, count);
    if (!model->slopes || !matrix_invert_triangle(model->cx, matrix_corner(r, count, count)))
        return false;
    for (int i = 0; i < count; i++)
        for (int j = i; j < count; j++) model->slopes[i] += *cell(r, i, j) * *cell(r, j, count);
    return true;
}

/* Turns weights on the scaled regressors into their effect on the intercept, in units of y's
 * length. */
static double intercept_effect(const Model *model, const double *weights) {
    double effect = 0;
    for (int j = 0; j < model->count; j++)
        effect -= weights[j] * (model->variables[j].mean / model->variables[j].length);
    return effect;
}

/* Variances are of the scaled slopes and, last, of the intercept. */
static void classical_variances(const Model *model, double residual_variance, double *variances) {
    int count = model->count;
    variances[count] = residual_variance / (double)model->data->rows;
    for (int j = 0; j < count; j++) {
        const double *column = cell(model->triangle, 0, j);
        for (int i = 0; i <= j; i++) variances[i] += residual_variance * column[i] * column[i];
        variances[count] += residual_variance * pow(intercept_effect(model, column), 2);
    }
}

/* For each cluster, the sums of the residual times each scaled regressor, and times 1. */
static double *cluster_scores(const Model *model) {
    const Observations *data = model->data;
    size_t count = model->count;
    double *scores = NEW_ZEROED(model->cx, double, (count + 1) * data->cluster_count);
    double *x = NEW(model->cx, double, count);
    if (!scores || !x) return NULL;
    for (size_t row = 0; row < data->rows; row++) {
        if (row % BLOCK_ROWS == 0 && !keep_going(model->cx)) return NULL;
        double residual = scaled(&model->variables[count], row);
        for (size_t j = 0; j < count; j++) {
            x[j] = scaled(&model->variables[j], row);
            residual -= model->slopes[j] * x[j];
        }
        double *score = scores + data->clusters[row] * (count + 1);
        for (size_t j = 0; j < count; j++) score[j] += residual * x[j];
        score[count] += residual;
    }
    return scores;
}

/* score = R^-1 R^-T score, in place: how far the cluster pulls each slope. */
static void apply_inverse_gram(Matrix inverse, int count, double *score) {
    for (int j = count - 1; j >= 0; j--) {
        score[j] *= *cell(inverse, j, j);
        for (int i = 0; i < j; i++) score[j] += *cell(inverse, i, j) * score[i];
    }
    for (int i = 0; i < count; i++) {
        score[i] *= *cell(inverse, i, i);
        for (int j = i + 1; j < count; j++) score[i] += *cell(inverse, i, j) * score[j];
    }
}

static bool clustered_variances(const Model *model, double *variances) {
    int count = model->count;
    double rows = (double)model->data->rows, clusters = model->data->cluster_count;
    double correction = clusters / (clusters - 1) * (rows - 1) / (rows - count - 1);
    double *pull = cluster_scores(model);
    for (uint32_t c = 0; pull && c < model->data->cluster_count; c++, pull += count + 1) {
        if (c % BLOCK_ROWS == 0 && !keep_going(model->cx)) return false;
        apply_inverse_gram(model->triangle, count, pull);
        pull[count] = pull[count] / rows + intercept_effect(model, pull);
        for (int j = 0; j <= count; j++) variances[j] += correction * pull[j] * pull[j];
    }
    return pull != NULL;
}

static void report_term(Regression *fit, int place, double coefficient, double error) {
    fit->coefficients[place] = coefficient;
    fit->errors[place] = error;
    fit->t[place] = coefficient / error;
    fit->p[place] = t_two_sided(fit->t[place], fit->degrees);
}

static bool report(const Model *model, Regression *fit) {
    const Observations *data = model->data;
    int count = model->count, terms = data->regressors + 1;
    double rows = (double)data->rows, spare = rows - count - 1;
    double unexplained = count ? fmin(1, pow(*cell(model->triangle, count, count), 2)) : 1;
    double *variances = NEW_ZEROED(model->cx, double, count + 1);
    double *all = NEW(model->cx, double, 4 * (size_t)terms);
    if (!variances || !all) return false;
    if (!data->clusters)
        classical_variances(model, unexplained / spare, variances);
    else if (!clustered_variances(model, variances))
        return false;

    for (int i = 0; i < 4 * terms; i++) all[i] = NAN;
    *fit = (Regression){.rank = count + 1,
                        .degrees = data->clusters ? data->cluster_count - 1 : spare,
                        .r2 = 1 - unexplained,
                        .adjusted_r2 = 1 - unexplained * ((rows - 1) / spare),
                        .coefficients = all,
                        .errors = all + terms,
                        .t = all + 2 * terms,
                        .p = all + 3 * terms};
    const Variable *y = &model->variables[count];
    report_term(fit, 0, y->mean + y->length * intercept_effect(model, model->slopes),
                y->length * sqrt(variances[count]));
    for (int j = 0; j < count; j++) {
        double unit = y->length / model->variables[j].length;
        report_term(fit, model->variables[j].place, unit * model->slopes[j],
                    unit * sqrt(variances[j]));
    }
    return true;
}

bool regression_fit(Context *cx, const Observations *data, Regression *fit) {
    *fit = (Regression){0};
    if (data->rows < 2 || (data->clusters && data->cluster_count < 2)) return true;
    Model model = {.cx = cx, .data = data, .variables = NEW(cx, Variable, data->regressors + 1)};
    if (!model.variables) return false;
    for (int j = 0; j < data->regressors; j++) {
        model.variables[model.count] = describe(data->x[j], data->rows, j + 1);
        model.count += model.variables[model.count].length > 0;
    }
    model.variables[model.count] = describe(data->y, data->rows, 0);
    if (model.variables[model.count].length == 0) return true;
    if (!fold_rows(&model) || !drop_collinear(&model)) return false;
    return data->rows <= (size_t)model.count + 1 || (solve(&model) && report(&model, fit));
}
