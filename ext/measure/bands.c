#include "measure/bands.h"

#include <math.h>
#include <stddef.h>

const char *hhi_band(double hhi, int guidelines_year) {
    /* Ten equal holders are on a limit, however their shares were rounded. */
    const double rounding = 1e-9;
    double moderate_from = guidelines_year == 2010 ? 1500 : 1000;
    double high_above = guidelines_year == 2010 ? 2500 : 1800;
    if (isnan(hhi)) return NULL;
    if (hhi < moderate_from - rounding) return "unconcentrated";
    return hhi > high_above + rounding ? "high" : "moderate";
}
