/* Which snapshot serves for the balances at a time. */
#pragma once

#include "base/timestamp.h"
#include "source/state.h"

/* Whether a transfer is already reflected in a dated snapshot. A block includes its own transfers
 * and a time those of its second, but midnight stands for a date, and means the start of it. */
static inline bool snapshot_includes(const Snapshot *snapshot, int64_t time, int64_t block) {
    if (snapshot->block != NO_NUMBER) return block <= snapshot->block;
    return time < snapshot->time || (time == snapshot->time && time % SECONDS_PER_DAY != 0);
}

/* The index of the one with the fewest transfers between it and `until`. If none will do, returns
 * -1 and, unless the context has failed, says why in `refusal`. */
int snapshot_choose(Source *source, int64_t until, const char **refusal);
/* "the snapshot of 2026-06-25". */
const char *snapshot_words(Context *cx, const Snapshot *snapshot);
