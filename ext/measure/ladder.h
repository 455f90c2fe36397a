/* Positive values kept in order while they change in batches.
 *
 * They lie in short sorted rungs, each with its own sums. A batch costs its size, the rungs that it
 * touches and a glance at the others. No sum is ever subtracted from, so nothing drifts. */
#pragma once

#include "base/reals.h"
#include "measure/summary.h"

typedef struct {
    struct Rung *items;
    size_t count, capacity;
} Rungs;

/* Start one as `{.cx = cx}`. */
typedef struct {
    Context *cx;
    Reals removed, added; /* the next batch, in any order; each removed value must be there */
    Rungs rungs, rebuilt;
    Reals merged;
    double **spare; /* room for a rung each */
    size_t spare_count, spare_capacity, rungs_made;
} Ladder;

/* Applies the batch and empties it. */
bool ladder_update(Ladder *ladder);
/* With TERM_SQUARE. */
Summary ladder_summary(const Ladder *ladder);
/* The sum of the `count` largest values. */
double ladder_top(const Ladder *ladder, size_t count);
/* The fewest values that reach half of `total`. Sets `too_close` if rounding could have decided. */
size_t ladder_majority(const Ladder *ladder, double total, bool *too_close);
