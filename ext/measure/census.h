/* Counts that describe a source's transfers as a whole. */
#pragma once

#include "source/labels.h"

typedef struct {
    int64_t transfers; /* a row that stands for several counts as that many, here and below */
    int64_t addresses, mints, burns, zero_value, self_transfers;
} Census;

/* A mint comes from a burn address or one of the kind `mint`; a burn goes to a burn address. */
bool census_take(Source *source, const Labels *labels, Census *census);
