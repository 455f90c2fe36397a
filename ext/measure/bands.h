/* The concentration bands of the US merger guidelines. */
#pragma once

/* "unconcentrated", "moderate" or "high"; NULL for NaN. The limits are 1,500 and 2,500 in the
 * guidelines of 2010, and 1,000 and 1,800 in those of 2023, which any other year selects. A figure
 * on a limit is moderate. */
const char *hhi_band(double hhi, int guidelines_year);
