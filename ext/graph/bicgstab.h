/* BiCGSTAB (van der Vorst, 1992) for A x = r, with the same bits on any number of threads. */
#pragma once

#include "base/context.h"

/* Sets `image` to A times `vector`. It may use the vector's spare room. */
typedef void Operator(void *arg, double *vector, double *image);

typedef struct {
    Context *cx;
    size_t size;
    double *x, *r;
    double *p, *p_image, *r_image;
    float *shadow;
    double alpha, beta, omega;
    int steps;         /* that the latest solve took; all of its patience if it stalled */
    double (*sums)[2]; /* by range */
} Bicgstab;

/* `room`, at least `size`, is the length of the vectors that the operator is given. */
bool bicgstab_init(Bicgstab *solver, Context *cx, size_t size, size_t room);
/* Finds `x` for the `r` that the caller has set, until the L1 norm of `r` has shrunk by `factor` or
 * `patience` steps have passed. Returns what it has shrunk by, which may be NaN or above 1. */
double bicgstab_solve(Bicgstab *solver, Operator *apply, void *arg, double factor, int patience);
