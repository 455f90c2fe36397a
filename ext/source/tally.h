/* The steps of source_balances, for a caller that carries balances on from moment to moment. */
#pragma once

#include "source/balances.h"
#include "source/snapshot_choice.h"

#include <math.h>

/* Start one as `{source, labels, until, by_block}`. Its arrays are the caller's to free. */
typedef struct {
    Source *source;
    const Labels *labels;
    int64_t until; /* INT64_MAX: after the last transfer */
    bool by_block;

    uint64_t *values; /* by id; they may be negative */
    double *doubt;    /* by id, how far rounding may have moved each; NULL if nothing is rounded */
    const ChunkList *holdings; /* the snapshot or table; NULL: start from nothing */
    const Snapshot *snapshot;  /* NULL unless it has a date */
    const char *origin;
    int64_t applied; /* transfers applied or undone */
    uint32_t dust;   /* how many balances are dust; the caller counts */
    Sum listed;      /* the total of the holdings */
} Tally;

/* Rolls the chosen snapshot, the table of balances or nothing to `until`. */
bool tally_take(Tally *tally, int snapshot);
/* A table of balances and an undated snapshot stand as they are. */
static inline bool tally_rolls(const Tally *tally) {
    return !tally->holdings || tally->snapshot;
}

/* Sets `doubt`. */
bool tally_find_doubt(Tally *tally);
/* Visits the transfers' roundings, if there are any, with these other columns. */
bool tally_scan_rounding(const Tally *tally, unsigned columns,
                         void (*visit)(void *arg, const Transfers *batch), void *arg);
/* Whether rounding alone could have made the balance, which then counts as nothing. A listed
 * balance is real however small; it is in doubt only once transfers are set against it. */
static inline bool tally_forgives(const Tally *tally, size_t id) {
    int limbs = tally->source->limbs;
    return tally->doubt && tally->applied && tally->doubt[id] > 0 &&
           fabs(sum_to_double(tally->values + id * limbs, limbs)) < tally->doubt[id];
}

/* A positive balance that is forgiven. */
static inline bool tally_is_dust(const Tally *tally, size_t id) {
    int limbs = tally->source->limbs;
    return tally_forgives(tally, id) && sum_to_double(tally->values + id * limbs, limbs) > 0;
}

/* Whether the address may go below zero. */
bool tally_is_mint(const Tally *tally, uint32_t id);
/* All but `values` and `fingerprint`, given the other addresses that are below zero. */
Balances tally_conclude(const Tally *tally, const uint32_t *debtors, uint32_t count);
