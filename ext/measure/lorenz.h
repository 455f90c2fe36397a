/* Lorenz curves. */
#pragma once

#include <stddef.h>

/* Sets `steps + 1` points, from the origin in equal steps of population. The shares are NaN if the
 * total is zero. */
void lorenz_curve(const double *ascending, size_t count, size_t steps, double *population,
                  double *shares);
