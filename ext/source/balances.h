/* Who holds how much at a given time. */
#pragma once

#include "source/labels.h"

typedef struct {
    uint64_t *values;   /* a sum per address id; never negative */
    const char *origin; /* in words: "the snapshot of 2026-06-25" */
    const char *note;   /* what could mislead, or NULL */
    uint64_t fingerprint;
    bool from_transfers; /* no snapshot or table was used */
    bool uses_transfers; /* some were applied, so faults in the history matter */
    /* When the data cannot give balances, `values` is NULL and this names the cause and remedy. */
    const char *refusal;
    uint32_t negative; /* addresses that came out below zero, mint sources aside */
} Balances;

/* The labels that balances depend on, for source_labels_among. */
#define BALANCE_LABEL_WORDS ((const char *const[]){"burn", "mint", NULL})

/* Balances just before `until` (NO_NUMBER: after the last transfer), found as the `balances`
 * argument given to source_open says. NULL on an error; see also `refusal`. */
Balances *source_balances(Source *source, const Labels *labels, int64_t until);
