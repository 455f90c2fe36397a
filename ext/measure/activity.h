/* What each address did. */
#pragma once

#include "source/balances.h"
#include "source/flows.h"

/* What to find besides `transfers`. */
enum {
    ACTIVITY_COUNTS = 1,
    ACTIVITY_AMOUNTS = 2,
    ACTIVITY_PARTNERS = 4,
    ACTIVITY_TIMES = 8,
    ACTIVITY_BLOCKS = 16,
    ACTIVITY_BALANCES = 32,
    ACTIVITY_PEAKS = 64,
};

/* Arrays by address id, in pairs by Direction; only balances and peaks go past transfer_ids. Those
 * that were not asked for, or that the data cannot support, are NULL. */
typedef struct {
    int64_t *transfers; /* a self-transfer counts once here, and on both sides below */
    int64_t *counts[2];
    uint64_t *amounts[2];
    uint32_t *partners[2], *all_partners; /* distinct other addresses */
    int64_t *times[2], *blocks[2];        /* the first and the last; NO_NUMBER if there is none */
    uint64_t *balances;                   /* at `until` */
    uint64_t *peaks;     /* the most held from `since` on; for a mint source, its balance */
    const char *refusal; /* why there are no balances or no peaks */
    const char *note;    /* what could mislead */
} Activity;

/* The WITH_ flags to open a source with, for these ACTIVITY_ flags. */
unsigned activity_columns(unsigned parts);
/* `labels` are needed for balances and peaks only. */
bool activity_measure(Source *source, const Labels *labels, const Selection *dates, unsigned parts,
                      Activity *activity);
