/* How many addresses have each degree, window by window. */
#pragma once

#include "source/flows.h"

typedef struct {
    int64_t degree, addresses;
} DegreeCount;

/* Over every address in the window's transfers, by ascending degree from 0. */
typedef struct {
    size_t count;
    DegreeCount *items;
    int64_t addresses;
} Degrees;

/* Two for each window, by Direction. A degree counts transfers, or else distinct other addresses.
 */
Degrees *degrees_count(Source *source, const Selection *selection, const Windows *windows,
                       bool by_transfers);

/* NaN if no degree is positive. */
typedef struct {
    double gini, mean, most;
} DegreeSpread;

DegreeSpread degrees_spread(const Degrees *degrees, bool with_zeros);
