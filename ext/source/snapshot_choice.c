#include "source/snapshot_choice.h"

#include "base/text.h"

#include <math.h>

const char *snapshot_words(Context *cx, const Snapshot *snapshot) {
    if (snapshot->block != NO_NUMBER)
        return text_format(cx, "the snapshot of block %lld", snapshot->block);
    if (snapshot->time != NO_NUMBER)
        return text_format(cx, "the snapshot of %s", time_words(cx, snapshot->time));
    return "the undated closing snapshot";
}

static bool is_earlier(const Snapshot *snapshot, const Transfer *row) {
    if (row->block != NO_NUMBER && snapshot->closing_block != NO_NUMBER)
        return row->block < snapshot->closing_block;
    return row->time != NO_NUMBER && row->time < snapshot->closing_time;
}

/* Earlier history may be filled in; anything else added since is beyond the snapshot. */
static bool has_later_transfers(Source *source, const Snapshot *snapshot) {
    const SourceState *state = source->state;
    const unsigned fields = FIELD_BIT(FIELD_TIME) | FIELD_BIT(FIELD_BLOCK) | FIELD_BIT(FIELD_ROWID);
    Chunk reader = {0};
    for (size_t i = state->ledger_chunks.count; snapshot->closing_rowid != NO_NUMBER && i-- > 0;) {
        const Chunk *chunk = &state->ledger_chunks.items[i];
        if (chunk->id <= snapshot->closing_rowid) break;
        if (!chunk->staged) {
            chunk_reuse(&reader, chunk);
            if (!chunk_load(state->store, source->cx, &reader, fields)) break;
            chunk = &reader;
        }
        for (size_t position = 0; position < chunk->header.rows; position++) {
            ChunkRow row;
            chunk_row(chunk, position, &row);
            if (row.rowid > snapshot->closing_rowid && !is_earlier(snapshot, &row.transfer))
                return true;
        }
    }
    return false;
}

static const char *refuse_undated(Source *source, const Snapshot *snapshot, int64_t until) {
    if (has_later_transfers(source, snapshot))
        return "later transfers were added after the undated balance snapshot, which no longer "
               "closes the ledger; import it again with 'as_of=', or import a new one";
    int64_t last = snapshot->closing_time != NO_NUMBER ? snapshot->closing_time : source->time.last;
    if (until == NO_NUMBER || until > last) return NULL;
    return "the balance snapshot is undated, so it gives only the closing balances; import it "
           "again "
           "with 'as_of=' to roll it to another time";
}

static const char *refuse_dated(const Source *source, const Snapshot *snapshot) {
    if (snapshot->block != NO_NUMBER && source->block.missing)
        return "the balance snapshot is dated by block, but transfers lack block numbers; import "
               "it "
               "again with a time in 'as_of='";
    if (snapshot->block == NO_NUMBER && source->time.missing)
        return "the balance snapshot is dated by time, but transfers lack times; import it again "
               "with "
               "'as_of=block N', or undated";
    return NULL;
}

typedef struct {
    const Snapshot *snapshots;
    size_t count;
    int64_t until;
    double *distances; /* infinite for a snapshot that will not do */
} Contest;

static void count_between(void *arg, const Transfers *batch) {
    const Contest *contest = arg;
    for (size_t s = 0; s < contest->count; s++) {
        if (!snapshot_is_dated(&contest->snapshots[s])) continue;
        size_t between = 0;
        for (size_t i = 0; i < batch->size; i++)
            between += snapshot_includes(&contest->snapshots[s], batch->time[i], batch->block[i]) !=
                       (batch->time[i] < contest->until);
        contest->distances[s] += (double)between;
    }
}

/* Between snapshots with no transfer to tell them apart. */
static bool is_nearer(const Snapshot *a, const Snapshot *b, int64_t until) {
    if (a->time != NO_NUMBER && b->time != NO_NUMBER && until != INT64_MAX)
        return fabs((double)a->time - (double)until) <= fabs((double)b->time - (double)until);
    if (a->time != NO_NUMBER && b->time != NO_NUMBER) return a->time > b->time;
    return a->block == NO_NUMBER || a->block > b->block;
}

int snapshot_choose(Source *source, int64_t until, const char **refusal) {
    const SourceState *state = source->state;
    Contest contest = {state->snapshots, state->snapshot_count,
                       until == NO_NUMBER ? INT64_MAX : until,
                       NEW(source->cx, double, state->snapshot_count)};
    if (!contest.distances) return -1;
    size_t dated = 0, usable = 0;
    for (size_t i = 0; i < contest.count; i++) {
        const Snapshot *snapshot = &contest.snapshots[i];
        const char *why = snapshot_is_dated(snapshot) ? refuse_dated(source, snapshot)
                                                      : refuse_undated(source, snapshot, until);
        contest.distances[i] = why ? INFINITY : 0;
        if (why) *refusal = why;
        usable += !why;
        dated += !why && snapshot_is_dated(snapshot);
    }
    if (usable > 1 && dated)
        source_scan(source, &ALL_TRANSFERS, WITH_TIME | WITH_BLOCK, count_between, &contest);
    if (!usable || failed(source->cx)) return -1;
    *refusal = NULL;
    size_t best = 0;
    for (size_t i = 1; i < contest.count; i++)
        if (contest.distances[i] < contest.distances[best] ||
            (contest.distances[i] == contest.distances[best] &&
             is_nearer(&contest.snapshots[i], &contest.snapshots[best], contest.until)))
            best = i;
    return (int)best;
}
