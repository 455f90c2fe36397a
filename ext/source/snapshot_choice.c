#include "source/snapshot_choice.h"

#include "base/text.h"
#include "source/lent_history.h"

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

static const char *refuse_undated(Source *source, const Snapshot *snapshot) {
    if (!has_later_transfers(source, snapshot)) return NULL;
    return "later transfers were added after the undated balance snapshot, which no longer "
           "closes the ledger; import it again with 'as_of=', or import a new one";
}

static const char *refuse_early(const Source *source, const Snapshot *snapshot, int64_t until,
                                bool by_block) {
    int64_t last = by_block ? snapshot->closing_block : snapshot->closing_time;
    if (last == NO_NUMBER) last = by_block ? source->block.last : source->time.last;
    if (until > last) return NULL;
    return "the balance snapshot is undated, so it gives only the closing balances; import it "
           "again with 'as_of=' to roll it to another time";
}

static const char *refuse_dated(const Source *source, const Snapshot *snapshot) {
    if (snapshot->block != NO_NUMBER && source->block.missing)
        return "the balance snapshot is dated by block, but transfers lack block numbers; import "
               "it again with a time in 'as_of='";
    if (snapshot->block == NO_NUMBER && source->time.missing)
        return "the balance snapshot is dated by time, but transfers lack times; import it again "
               "with 'as_of=block N', or undated";
    if (snapshot->block == NO_NUMBER && source->has_counts && snapshot->time % SECONDS_PER_DAY &&
        snapshot->time < source->time.last)
        return "the balance snapshot is dated within a day, but rows are sums of several "
               "transfers; take one at midnight UTC";
    return NULL;
}

typedef struct {
    const Snapshot *snapshot;
    const char *refusal; /* whatever the moment */
    const bool *gaps;    /* by moment, once known */
    /* By moment, and one more: how the number of transfers between the two changes there. NULL
     * where there is no need to count. */
    int64_t *steps;
    int64_t distance;
} Candidate;

typedef struct {
    const Moments *moments;
    Candidate *candidates;
    size_t count;
} Contest;

/* A transfer in the snapshot lies between it and the moments up to the transfer; any other, between
 * it and the later ones. */
static void count_between(void *arg, const Transfers *batch) {
    const Contest *contest = arg;
    const int64_t *places = contest->moments->by_block ? batch->block : batch->time;
    uint32_t after[MAX_BATCH];
    for (size_t i = 0; i < batch->size; i++)
        after[i] = (uint32_t)first_moment_after(contest->moments, places[i]);
    for (Candidate *c = contest->candidates; c < contest->candidates + contest->count; c++) {
        int64_t included = 0;
        for (size_t i = 0; c->steps && i < batch->size; i++) {
            bool includes = snapshot_includes(c->snapshot, batch->time[i], batch->block[i]);
            included += includes;
            c->steps[after[i]] += includes ? -1 : 1;
        }
        c->distance += included;
    }
}

/* Between snapshots with no transfer to tell them apart. */
static bool is_nearer(const Snapshot *a, const Snapshot *b, int64_t time) {
    if (a->time != NO_NUMBER && b->time != NO_NUMBER && time != INT64_MAX)
        return fabs((double)a->time - (double)time) <= fabs((double)b->time - (double)time);
    if (a->time != NO_NUMBER && b->time != NO_NUMBER) return a->time > b->time;
    return a->block == NO_NUMBER || a->block > b->block;
}

static const char *refuse_at(const Source *source, const Candidate *c, const Moments *moments,
                             size_t moment) {
    if (c->refusal) return c->refusal;
    if (!snapshot_is_dated(c->snapshot))
        return refuse_early(source, c->snapshot, moments->untils[moment], moments->by_block);
    if (!c->gaps || !c->gaps[moment]) return NULL;
    return "the source lacks some of the ledger's transfers between the balance snapshot and the "
           "time asked for; ask the ledger itself, and set the dates with since and until";
}

static SnapshotChoice choose_nearest(const Source *source, const Contest *contest, size_t moment) {
    const Moments *moments = contest->moments;
    int64_t time = moments->by_block ? INT64_MAX : moments->untils[moment];
    const Candidate *best = NULL;
    const char *refusal = NULL;
    for (const Candidate *c = contest->candidates; c < contest->candidates + contest->count; c++) {
        refusal = refuse_at(source, c, moments, moment);
        if (!refusal &&
            (!best || c->distance < best->distance ||
             (c->distance == best->distance && is_nearer(c->snapshot, best->snapshot, time))))
            best = c;
    }
    return best ? (SnapshotChoice){(int)(best - contest->candidates), NULL}
                : (SnapshotChoice){-1, refusal};
}

/* Call it for each moment in turn. Gaps take a scan, so they are looked for only in a winner. */
static SnapshotChoice choose_next(Source *source, const Contest *contest, size_t moment) {
    for (Candidate *c = contest->candidates; c < contest->candidates + contest->count; c++)
        if (c->steps) c->distance += c->steps[moment];
    for (;;) {
        SnapshotChoice choice = choose_nearest(source, contest, moment);
        Candidate *best = choice.index < 0 ? NULL : &contest->candidates[choice.index];
        if (!best || best->gaps || !snapshot_is_dated(best->snapshot) ||
            !(best->gaps = lent_history_gaps(source, best->snapshot, contest->moments)))
            return choice;
    }
}

SnapshotChoice *snapshots_choose(Source *source, const Moments *moments) {
    const SourceState *state = source->state;
    size_t count = state->balance_table || state->net_balances ? 0 : state->snapshot_count;
    Contest contest = {moments, NEW_ZEROED(source->cx, Candidate, count), count};
    SnapshotChoice *choices = NEW(source->cx, SnapshotChoice, moments->count);
    if (!contest.candidates || !choices) return NULL;
    bool must_count = false;
    for (size_t i = 0; i < count; i++) {
        Candidate *c = &contest.candidates[i];
        c->snapshot = &state->snapshots[i];
        bool dated = snapshot_is_dated(c->snapshot);
        c->refusal =
            dated ? refuse_dated(source, c->snapshot) : refuse_undated(source, c->snapshot);
        if (c->refusal || !dated || count == 1) continue;
        c->steps = NEW_ZEROED(source->cx, int64_t, moments->count + 1);
        must_count = true;
    }
    if (must_count && !failed(source->cx))
        source_scan(source, &ALL_TRANSFERS, WITH_TIME | WITH_BLOCK, count_between, &contest);
    for (size_t i = 0; i < moments->count; i++) choices[i] = choose_next(source, &contest, i);
    return failed(source->cx) ? NULL : choices;
}
