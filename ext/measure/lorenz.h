/* Lorenz curves. */
#pragma once

#include "base/context.h"

/* Fails if so many curves would make too many rows. `what` they are of, in the plural. */
bool lorenz_fits(Context *cx, size_t curves, size_t points, const char *what);
/* Sets `steps + 1` points, from the origin in equal steps of population. The shares are NaN if the
 * total is zero. */
void lorenz_curve(const double *ascending, size_t count, size_t steps, double *population,
                  double *shares);
