#include "measure/lorenz.h"

#include <math.h>

/* The curve is straight between rows, so a point may take in part of one. */
bool lorenz_fits(Context *cx, size_t curves, size_t points, const char *what) {
    enum { MOST_ROWS = 20000000 };
    return curves * points <= MOST_ROWS ||
           fail(cx, "over %,d rows; ask for fewer points or %s", MOST_ROWS, what);
}

void lorenz_curve(const double *ascending, size_t count, size_t steps, double *population,
                  double *shares) {
    long double total = 0, below = 0;
    for (size_t i = 0; i < count; i++) total += ascending[i];
    for (size_t step = 0, row = 0; step <= steps; step++) {
        size_t whole = step * count / steps, part = step * count % steps;
        for (; row < whole; row++) below += ascending[row];
        long double rest = part ? (long double)ascending[row] * part / steps : 0;
        population[step] = (double)step / (double)steps;
        shares[step] = total > 0 ? (double)((below + rest) / total) : NAN;
    }
}
