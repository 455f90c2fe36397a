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

/* The lent ledger's transfers that lie between a snapshot and the dates of a table or view. */
typedef struct {
    const Snapshot *snapshot;
    int64_t first, last; /* those dates */
    bool by_block;
    Span before, after; /* as moments are given */
} Gaps;

static void widen_gaps(void *arg, const Transfers *batch) {
    Gaps *gaps = arg;
    for (size_t i = 0; i < batch->size; i++) {
        int64_t time = batch->time[i], place = gaps->by_block ? batch->block[i] : time;
        bool included = snapshot_includes(gaps->snapshot, time, batch->block[i]);
        if (included ? time > gaps->last : time < gaps->first && time != NO_NUMBER)
            span_include(included ? &gaps->after : &gaps->before, place);
    }
}

static Gaps find_gaps(Source *source, const Snapshot *snapshot, bool by_block) {
    const ChunkList *lent = &source->state->ledger_chunks;
    Gaps gaps = {snapshot, source->time.first, source->time.last, by_block, EMPTY_SPAN, EMPTY_SPAN};
    if (source->state->relation.is_ledger || gaps.last == NO_NUMBER) return gaps;
    if (gaps.last % SECONDS_PER_DAY == 0) gaps.last += SECONDS_PER_DAY - 1; /* it has only dates */
    Span all = chunks_span(lent, FIELD_TIME);
    if (all.first < gaps.first || all.last > gaps.last)
        scan_chunks(source, lent, &ALL_TRANSFERS, WITH_TIME | WITH_BLOCK, widen_gaps, &gaps);
    return gaps;
}

static const char *refuse_gap(const Gaps *gaps, int64_t until) {
    if (until > gaps->after.last &&
        (gaps->before.first == NO_NUMBER || until <= gaps->before.first))
        return NULL;
    return "the source lacks the ledger's transfers between the balance snapshot and the time "
           "asked for; ask the ledger itself, and set the dates with since and until";
}

typedef struct {
    const Snapshot *snapshot;
    const char *refusal; /* whatever the moment */
    Gaps gaps;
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

static size_t first_moment_after(const Moments *moments, int64_t place) {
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

/* Call it for each moment in turn. */
static SnapshotChoice choose_next(const Source *source, const Contest *contest, size_t moment) {
    int64_t until = contest->moments->untils[moment];
    bool by_block = contest->moments->by_block;
    const Candidate *best = NULL;
    const char *refusal = NULL;
    for (Candidate *c = contest->candidates; c < contest->candidates + contest->count; c++) {
        if (c->steps) c->distance += c->steps[moment];
        refusal = c->refusal ? c->refusal
                  : snapshot_is_dated(c->snapshot)
                      ? refuse_gap(&c->gaps, until)
                      : refuse_early(source, c->snapshot, until, by_block);
        if (!refusal && (!best || c->distance < best->distance ||
                         (c->distance == best->distance &&
                          is_nearer(c->snapshot, best->snapshot, by_block ? INT64_MAX : until))))
            best = c;
    }
    return best ? (SnapshotChoice){(int)(best - contest->candidates), NULL}
                : (SnapshotChoice){-1, refusal};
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
        if (c->refusal || !dated) continue;
        c->gaps = find_gaps(source, c->snapshot, moments->by_block);
        if (count == 1) continue;
        c->steps = NEW_ZEROED(source->cx, int64_t, moments->count + 1);
        must_count = true;
    }
    if (must_count && !failed(source->cx))
        source_scan(source, &ALL_TRANSFERS, WITH_TIME | WITH_BLOCK, count_between, &contest);
    for (size_t i = 0; i < moments->count; i++) choices[i] = choose_next(source, &contest, i);
    return failed(source->cx) ? NULL : choices;
}
