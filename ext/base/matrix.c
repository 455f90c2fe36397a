#include "base/matrix.h"

#include <math.h>
#include <string.h>

/* Fortran takes every argument by reference, and then the length of each string by value. */
void dgeqrf_(const int *rows, const int *columns, double *a, const int *stride, double *tau,
             double *work, const int *work_size, int *info);
void dgeqp3_(const int *rows, const int *columns, double *a, const int *stride, int *pivots,
             double *tau, double *work, const int *work_size, int *info);
void dtrtri_(const char *half, const char *diagonal, const int *order, double *a, const int *stride,
             int *info, size_t half_size, size_t diagonal_size);
void dposv_(const char *half, const int *order, const int *sides, double *a, const int *stride,
            double *b, const int *b_stride, int *info, size_t half_size);
void dgesvd_(const char *u_part, const char *vt_part, const int *rows, const int *columns,
             double *a, const int *stride, double *values, double *u, const int *u_stride,
             double *vt, const int *vt_stride, double *work, const int *work_size, int *info,
             size_t u_part_size, size_t vt_part_size);

/* LAPACK's own handler of a bad argument prints and stops the process. With this one in its place,
 * the routine returns a negative `info`. */
void xerbla_(const char *routine, const int *argument, size_t routine_size);
void xerbla_(const char *routine, const int *argument, size_t routine_size) {
    (void)routine, (void)argument, (void)routine_size;
}

/* Fortran's `//`, which is all else that LAPACK needs of libgfortran. */
void fortran_join(size_t size, char *joined, size_t first_size, const char *first,
                  size_t second_size, const char *second) __asm__("_gfortran_concat_string");
void fortran_join(size_t size, char *joined, size_t first_size, const char *first,
                  size_t second_size, const char *second) {
    size_t head = MIN(size, first_size);
    memset(joined, ' ', size);
    memcpy(joined, first, head);
    memcpy(joined + head, second, MIN(size - head, second_size));
}

static bool succeeded(Context *cx, const char *routine, int info) {
    return info == 0 || fail(cx, "LAPACK's %s failed with code %d", routine, info);
}

Matrix matrix_new(Context *cx, int rows, int columns) {
    return (Matrix){NEW_ZEROED(cx, double, (size_t)rows *columns), rows, columns, MAX(rows, 1)};
}

Matrix matrix_copy(Context *cx, Matrix matrix) {
    Matrix copy = matrix_new(cx, matrix.rows, matrix.columns);
    for (int j = 0; copy.cells && j < matrix.columns; j++)
        memcpy(cell(copy, 0, j), cell(matrix, 0, j), matrix.rows * sizeof(double));
    return copy;
}

/* Room for blocked QR to work in, then for its reflectors' factors. */
static double *qr_workspace(Context *cx, Matrix matrix, int *work_size) {
    enum { BLOCK = 32 };
    *work_size = (matrix.columns + 1) * (BLOCK + 2);
    return NEW(cx, double, (size_t)*work_size + matrix.columns);
}

bool matrix_triangulate(Context *cx, Matrix matrix) {
    int work_size, info;
    double *work = qr_workspace(cx, matrix, &work_size);
    if (!work) return false;
    dgeqrf_(&matrix.rows, &matrix.columns, matrix.cells, &matrix.stride, work + work_size, work,
            &work_size, &info);
    memory_free(work);
    for (int j = 0; j < matrix.columns; j++)
        for (int i = j + 1; i < matrix.rows; i++) *cell(matrix, i, j) = 0;
    return succeeded(cx, "dgeqrf", info);
}

int matrix_rank(Context *cx, Matrix matrix, double tolerance) {
    int work_size, info, rank = 0;
    Matrix r = matrix_copy(cx, matrix);
    double *work = qr_workspace(cx, r, &work_size);
    int *pivots = NEW_ZEROED(cx, int, r.columns);
    if (!r.cells || !work || !pivots) return -1;
    dgeqp3_(&r.rows, &r.columns, r.cells, &r.stride, pivots, work + work_size, work, &work_size,
            &info);
    while (rank < MIN(r.rows, r.columns) && fabs(*cell(r, rank, rank)) > tolerance * fabs(*r.cells))
        rank++;
    memory_free(r.cells);
    memory_free(work);
    memory_free(pivots);
    return succeeded(cx, "dgeqp3", info) ? rank : -1;
}

bool matrix_invert_triangle(Context *cx, Matrix matrix) {
    int info;
    dtrtri_("U", "N", &matrix.columns, matrix.cells, &matrix.stride, &info, 1, 1);
    return succeeded(cx, "dtrtri", info);
}

bool matrix_solve_positive(Context *cx, Matrix matrix, double *right) {
    int sides = 1, info;
    dposv_("U", &matrix.columns, &sides, matrix.cells, &matrix.stride, right, &matrix.columns,
           &info, 1);
    return succeeded(cx, "dposv", info);
}

bool matrix_svd(Context *cx, Matrix matrix, Matrix u, double *values, Matrix vt) {
    int work_size = 5 * matrix.columns, info;
    double *work = NEW(cx, double, work_size);
    if (!work) return false;
    dgesvd_("A", "A", &matrix.rows, &matrix.columns, matrix.cells, &matrix.stride, values, u.cells,
            &u.stride, vt.cells, &vt.stride, work, &work_size, &info, 1, 1);
    memory_free(work);
    return succeeded(cx, "dgesvd", info);
}
