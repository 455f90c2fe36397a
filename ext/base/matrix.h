/* Dense linear algebra, by LAPACK.
 *
 * The reference LAPACK and BLAS are linked statically and hidden: the host keeps its own, and no
 * thread starts. To add a routine, declare it in matrix.c and wrap it as the others are. */
#pragma once

#include "base/context.h"

/* Column-major. `stride` is the distance between columns. */
typedef struct {
    double *cells;
    int rows, columns, stride;
} Matrix;

static inline double *cell(Matrix matrix, int row, int column) {
    return matrix.cells + (size_t)column * matrix.stride + row;
}

/* A view of the first rows and columns. */
static inline Matrix matrix_corner(Matrix matrix, int rows, int columns) {
    return (Matrix){matrix.cells, rows, columns, matrix.stride};
}

/* All zeros. `cells` is NULL on failure. */
Matrix matrix_new(Context *cx, int rows, int columns);
Matrix matrix_copy(Context *cx, Matrix matrix);

/* Replaces the matrix by the R of its QR factorisation, with zeros below the diagonal. */
bool matrix_triangulate(Context *cx, Matrix matrix);
/* By QR with column pivoting: how many pivots exceed `tolerance` times the first. -1 on failure. */
int matrix_rank(Context *cx, Matrix matrix, double tolerance);
/* Inverts an upper triangle in place. A singular one is an error. */
bool matrix_invert_triangle(Context *cx, Matrix matrix);
/* By Cholesky's method: replaces `right` by the solution of matrix x = right. Reads, and
 * overwrites, the upper triangle of a matrix that must be positive definite. */
bool matrix_solve_positive(Context *cx, Matrix matrix, double *right);
/* Factors a square matrix, which is overwritten, as u x diag(values) x vt. Values descend. */
bool matrix_svd(Context *cx, Matrix matrix, Matrix u, double *values, Matrix vt);
