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

/* The WITH_ flag for what snapshot_includes reads. */
static inline unsigned snapshot_columns(const Snapshot *snapshot) {
    return snapshot->block != NO_NUMBER ? WITH_BLOCK : WITH_TIME;
}

/* Moments at which balances are wanted: each is the first time, or block, left out. */
typedef struct {
    const int64_t *untils; /* ascending; INT64_MAX is after the last transfer */
    size_t count;
    bool by_block;
} Moments;

static inline size_t first_moment_after(const Moments *moments, int64_t place) {
    size_t low = 0;
    for (size_t high = moments->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (moments->untils[middle] <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    int index;           /* -1 if no snapshot is used */
    const char *refusal; /* why none will do, or NULL */
} SnapshotChoice;

/* For each moment, the snapshot with the fewest transfers between the two. None is chosen if the
 * source has none, or was opened for other balances. */
SnapshotChoice *snapshots_choose(Source *source, const Moments *moments);
/* "the snapshot of 2026-06-25". */
const char *snapshot_words(Context *cx, const Snapshot *snapshot);
