#include "measure/bands.h"

#include <math.h>
#include <stddef.h>

HhiLimits hhi_limits(int guidelines_year) {
    return guidelines_year == 2010 ? (HhiLimits){1500, 2500} : (HhiLimits){1000, 1800};
}

const char *hhi_band(double hhi, int guidelines_year) {
    /* Ten equal holders are on a limit, however their shares were rounded. */
    const double rounding = 1e-9;
    HhiLimits limits = hhi_limits(guidelines_year);
    if (isnan(hhi)) return NULL;
    if (hhi < limits.moderate_from - rounding) return "unconcentrated";
    return hhi > limits.high_above + rounding ? "high" : "moderate";
}
