/* Balances at the end of each window in turn, as source_balances would give them. The transfers are
 * filed by window once for each snapshot that is used, and each window then costs only its own. */
#pragma once

#include "base/cpu.h"
#include "source/flows.h"
#include "source/tally.h"

typedef struct {
    /* Of the window last reached. */
    Balances balances; /* without values: see history_balance */
    uint32_t *changed; /* the addresses whose balance may differ from the window before */
    uint32_t changed_count;

    Source *source;
    const Labels *labels;
    const Windows *windows;
    const SnapshotChoice *choices;
    size_t next;
    uint8_t *flags; /* by id */
    uint32_t *debtors, debtor_count, dust;

    /* For the run of windows that share a snapshot. */
    Context *run;
    Tally tally;
    int64_t since, until;
    Flows transfers, doubts;
    int64_t *undone; /* by window: its transfers that the snapshot includes */
} History;

/* The windows must not be pooled. */
bool history_begin(History *history, Source *source, const Labels *labels, const Windows *windows);
/* Moves to the end of the next window. */
bool history_advance(History *history);

/* NULL for an address that holds nothing. Not for a window whose snapshot was refused. */
static inline const uint64_t *history_balance(const History *history, uint32_t id) {
    int limbs = history->source->limbs;
    const uint64_t *value = history->tally.values + (size_t)id * limbs;
    return sum_is_positive(value, limbs) && !tally_forgives(&history->tally, id) ? value : NULL;
}

/* For a loop that is at this place in `changed`: asks for a later balance, and returns whose. */
static inline uint32_t history_prefetch(const History *history, uint32_t place) {
    uint32_t id = history->changed[MIN(place + PREFETCH_ROWS / 2, history->changed_count - 1)];
    __builtin_prefetch(history->tally.values + (size_t)id * history->source->limbs);
    return id;
}
