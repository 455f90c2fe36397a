/* A breadth-first sample of addresses that follows only transfers made after the funds arrived. */
#pragma once

#include "graph/chain.h"
#include "source/source.h"

/* In order of admission: by depth, then arrival, then address. */
typedef struct {
    uint32_t count;
    uint32_t *addresses, *depths;
    uint32_t *parents;       /* who first led to it; NO_ID for a seed */
    int64_t *times, *blocks; /* of the earliest arrival found; missing for a seed */
} Sample;

/* The seeds are always admitted. Each transfer is followed at most once: O(transfers). */
bool sample_wallets(Source *source, const Selection *selection, const Start *seeds,
                    uint32_t max_wallets, uint32_t max_depth, Sample *sample);
