#include "measure/ladder.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "measure/inequality.h"

#include <math.h>

enum { RUNG_ROOM = 128, RUNG_FILL = 96, PARALLEL_BATCH = 2048 };

typedef struct Rung {
    double *values; /* ascending */
    size_t count;
    double most;
    BlockSums sums;
} Rung;

static void sum_rung(Rung *rung) {
    rung->most = rung->values[rung->count - 1];
    sum_block(rung->values, rung->count, &rung->sums);
}

/* Makes sure of room for `count` more rungs. */
static bool stock_rungs(Ladder *ladder, size_t count) {
    if (count <= ladder->spare_count) return true;
    size_t more = MAX(count - ladder->spare_count, ladder->rungs_made / 4 + 1);
    double *room = NEW(ladder->cx, double, more *RUNG_ROOM);
    ladder->rungs_made += more;
    if (!room || !RESERVE(ladder->cx, ladder->spare, ladder->spare_capacity, ladder->rungs_made))
        return false;
    while (more--) ladder->spare[ladder->spare_count++] = room + more * RUNG_ROOM;
    return true;
}

/* Appends ascending values as rungs. A few join the last rung, so that rungs do not thin out. */
static bool add_rungs(Ladder *ladder, const double *values, size_t count) {
    Rungs *rungs = &ladder->rebuilt;
    Rung *last = rungs->count ? &rungs->items[rungs->count - 1] : NULL;
    if (count && last && last->count + count <= RUNG_FILL) {
        memcpy(last->values + last->count, values, count * sizeof *values);
        last->count += count;
        sum_rung(last);
        return true;
    }
    size_t pieces = count <= RUNG_ROOM ? count > 0 : (count + RUNG_FILL - 1) / RUNG_FILL;
    if (!stock_rungs(ladder, pieces)) return false;
    for (; pieces; pieces--) {
        Rung *rung = &rungs->items[rungs->count++];
        *rung = (Rung){ladder->spare[--ladder->spare_count], .count = count / pieces};
        memcpy(rung->values, values, rung->count * sizeof *values);
        sum_rung(rung);
        values += rung->count;
        count -= rung->count;
    }
    return true;
}

/* What is left of a sorted batch. Each list ends with an infinity. */
typedef struct {
    const double *removed, *added;
} Batch;

/* Merges into `out` the rung and the changes that belong to it. A value to remove that the rung
 * has run out of belongs to the next. */
static size_t merge_rung(const Rung *rung, Batch *batch, double *out) {
    const double *value = rung->values, *end = value + rung->count;
    const double *removed = batch->removed, *added = batch->added, most = rung->most;
    double *next = out;
    for (double change; value < end && (change = MIN(*removed, *added)) <= most;) {
        while (*value < change) *next++ = *value++;
        if (*added <= *removed) {
            *next++ = *added++;
        } else {
            removed++;
            value++;
        }
    }
    memcpy(next, value, (end - value) * sizeof *value);
    *batch = (Batch){removed, added};
    return next - out + (end - value);
}

static void sort_list(void *arg, size_t task, int worker) {
    (void)worker;
    Ladder *ladder = arg;
    Reals *list = task ? &ladder->removed : &ladder->added;
    sort_reals(ladder->cx, list->items, list->count);
}

static bool sort_batch(Ladder *ladder) {
    if (MIN(ladder->removed.count, ladder->added.count) >= PARALLEL_BATCH)
        parallel_for(ladder->cx, 2, sort_list, ladder);
    else
        for (size_t task = 0; task < 2; task++) sort_list(ladder, task, 0);
    reals_add(ladder->cx, &ladder->removed, INFINITY);
    reals_add(ladder->cx, &ladder->added, INFINITY);
    return !failed(ladder->cx);
}

bool ladder_update(Ladder *ladder) {
    Rungs old = ladder->rungs, *rebuilt = &ladder->rebuilt;
    Reals *merged = &ladder->merged;
    size_t added = ladder->added.count;
    size_t most_rungs = old.count + 2 * MIN(old.count, added) + added / RUNG_FILL + 1;
    if (!sort_batch(ladder) ||
        !RESERVE(ladder->cx, rebuilt->items, rebuilt->capacity, most_rungs) ||
        !RESERVE(ladder->cx, merged->items, merged->capacity, added + RUNG_ROOM))
        return false;
    Batch batch = {ladder->removed.items, ladder->added.items};
    rebuilt->count = 0;
    bool is_busy = added > old.count / 2; /* most rungs will be read */
    for (size_t i = 0; i < old.count; i++) {
        const Rung *rung = &old.items[i], *later = &old.items[MIN(i + 2, old.count - 1)];
        for (size_t k = 0; is_busy && k < later->count; k += 8)
            __builtin_prefetch(later->values + k);
        if (MIN(*batch.removed, *batch.added) > rung->most) {
            rebuilt->items[rebuilt->count++] = *rung;
            continue;
        }
        size_t count = merge_rung(rung, &batch, merged->items);
        ladder->spare[ladder->spare_count++] = rung->values;
        if (!add_rungs(ladder, merged->items, count)) return false;
    }
    if (!add_rungs(ladder, batch.added, ladder->added.items + added - batch.added)) return false;
    ladder->rungs = *rebuilt;
    *rebuilt = old;
    ladder->removed.count = ladder->added.count = 0;
    return true;
}

Summary ladder_summary(const Ladder *ladder) {
    Summary all = {0};
    for (size_t i = 0; i < ladder->rungs.count; i++) {
        const Rung *rung = &ladder->rungs.items[i];
        summary_append(&all, &(Summary){rung->count, 0, rung->most, rung->sums.total,
                                        rung->sums.ranked, rung->sums.squares});
    }
    if (all.count) all.least = ladder->rungs.items[0].values[0];
    return all;
}

double ladder_top(const Ladder *ladder, size_t count) {
    long double top = 0;
    size_t left = ladder->rungs.count;
    const Rung *rungs = ladder->rungs.items;
    for (; left && rungs[left - 1].count <= count; left--) {
        top += rungs[left - 1].sums.total;
        count -= rungs[left - 1].count;
    }
    for (; left && count; count--) top += rungs[left - 1].values[rungs[left - 1].count - count];
    return (double)top;
}

size_t ladder_majority(const Ladder *ladder, double total, bool *too_close) {
    const double doubt = 1e-12 * total, least = total / 2 - doubt;
    long double reached = 0;
    size_t count = 0;
    const Rung *rung = &ladder->rungs.items[ladder->rungs.count - 1];
    for (; rung > ladder->rungs.items && reached + rung->sums.total < least; rung--) {
        reached += rung->sums.total;
        count += rung->count;
    }
    for (size_t i = rung->count; i && reached < least; count++) reached += rung->values[--i];
    *too_close = reached <= total / 2 + doubt;
    return count;
}
