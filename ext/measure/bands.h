/* The concentration bands of the US merger guidelines. */
#pragma once

typedef struct {
    double moderate_from, high_above;
} HhiLimits;

/* 1,500 and 2,500 in the guidelines of 2010; 1,000 and 1,800 in those of 2023, which any other year
 * selects. */
HhiLimits hhi_limits(int guidelines_year);
/* "unconcentrated", "moderate" or "high"; NULL for NaN. A figure on a limit is moderate. */
const char *hhi_band(double hhi, int guidelines_year);
