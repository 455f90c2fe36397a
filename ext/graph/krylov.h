/* Expected visits to the states of a chain until it reaches a pinned one: x (I - Q) = b.
 *
 * Corrections come from BiCGSTAB with an incomplete LU preconditioner. The solution and its
 * residual are kept with twice a double's digits, so that refinement goes on gaining where the
 * visits run into billions. */
#pragma once

#include "graph/bicgstab.h"
#include "graph/chain.h"

/* The exact sum of the two. */
typedef struct {
    double high, low;
} Precise;

typedef struct {
    Context *cx;
    const Chain *chain; /* its weights are probabilities */
    size_t size;
    int steps_left; /* the caller's to set; corrections use them up */
    bool *pinned;   /* the caller's to set; x keeps its value at these states */
    double *residual, norm;
    double *units; /* the norm is the sum of |residual| / unit */
    Digraph inward;
    uint32_t *inward_edge;
    double *inward_weights;    /* in those units */
    uint32_t *middle;          /* by state: its first inward edge from a later state */
    double *pivots, *inverses; /* of the incomplete factorisation; the inverse is 0 where pinned */
    Precise *balance;
    double *spare;
    Bicgstab corrector;
} Krylov;

/* Nothing is pinned yet. */
bool krylov_init(Krylov *k, Context *cx, const Chain *chain);
/* Call this after pinning, before a solve. Each state will count in proportion to the inverse of
 * its size; NULL, or a size that is too small to invert, stands for 1. */
void krylov_prepare(Krylov *k, const double *sizes);
/* A few Gauss-Seidel sweeps in place: each state that is not pinned becomes its inflow. They end
 * early once no state changes by more than `settled` of itself. */
void krylov_sweep(const Krylov *k, double *x, double settled);
/* Sets the residual, which is `supply`, if any, plus inflow less outflow, and its norm. */
void krylov_measure(Krylov *k, const Precise *x, const double *supply);
/* Tries to shrink the residual just measured by `factor`, and measures again. False if that barely
 * helped. */
bool krylov_refine(Krylov *k, Precise *x, const double *supply, double factor);
