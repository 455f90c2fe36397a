#include "source/lent_history.h"

typedef struct {
    const Source *source;
    const Snapshot *snapshot;
    const Moments *moments;
    int64_t last_time; /* the source's, to the end of its last day if it has only dates */
    /* By the first moment after a transfer: the volume that the snapshot includes, and the rest. */
    double *included, *later;
} Volumes;

static bool follows_source(const Volumes *volumes, int64_t time, int64_t block) {
    int64_t last_block = volumes->source->block.last;
    if (block != NO_NUMBER && last_block != NO_NUMBER) return block > last_block;
    return time != NO_NUMBER && volumes->last_time != NO_NUMBER ? time > volumes->last_time
                                                                : !volumes->source->rows;
}

static void add_volumes(void *arg, const Transfers *batch) {
    const Volumes *volumes = arg;
    const Moments *moments = volumes->moments;
    int limbs = volumes->source->limbs;
    for (size_t i = 0; i < batch->size; i++) {
        int64_t time = batch->time[i], block = batch->block[i];
        int64_t place = moments->by_block ? block : time;
        bool included = snapshot_includes(volumes->snapshot, time, block);
        if (batch->from[i] == batch->to[i] || (!included && follows_source(volumes, time, block)))
            continue;
        /* A row without a place is known only to come before the close. */
        if (place == NO_NUMBER && !included) place = INT64_MAX - 1;
        (included ? volumes->included : volumes->later)[first_moment_after(moments, place)] +=
            sum_to_double(batch->value + i * limbs, limbs);
    }
}

/* By moment, in `later`. */
static const double *volume_between(Source *source, Context *cx, const ChunkList *chunks,
                                    Volumes volumes) {
    size_t count = volumes.moments->count;
    double *included = volumes.included = NEW_ZEROED(cx, double, count + 1);
    double *later = volumes.later = NEW_ZEROED(cx, double, count + 1);
    if (failed(cx) || !scan_chunks(source, chunks, &ALL_TRANSFERS,
                                   WITH_VALUE | WITH_TIME | WITH_BLOCK, add_volumes, &volumes))
        return NULL;
    for (size_t i = 1; i < count; i++) later[i] += later[i - 1];
    for (size_t i = count; i-- > 0;) {
        later[i] += included[i + 1];
        included[i] += included[i + 1];
    }
    return later;
}

const bool *lent_history_gaps(Source *source, const Snapshot *snapshot, const Moments *moments) {
    const SourceState *state = source->state;
    const ChunkList *lent = &state->ledger_chunks;
    bool *gaps = NEW_ZEROED(source->cx, bool, moments->count);
    if (!gaps || state->relation.is_ledger) return gaps;
    bool stands_as_it_is = moments->untils[0] == INT64_MAX &&
                           snapshot_includes(snapshot, chunks_span(lent, FIELD_TIME).last,
                                             chunks_span(lent, FIELD_BLOCK).last);
    if (stands_as_it_is) return gaps;
    Volumes volumes = {source, snapshot, moments, .last_time = source->time.last};
    if (volumes.last_time % SECONDS_PER_DAY == 0) volumes.last_time += SECONDS_PER_DAY - 1;
    Context *scratch = context_child(source->cx);
    const double *whole = scratch ? volume_between(source, scratch, lent, volumes) : NULL;
    const double *own = whole ? volume_between(source, scratch, &state->chunks, volumes) : NULL;
    for (size_t i = 0; own && i < moments->count; i++) gaps[i] = own[i] < whole[i] * (1 - 1e-11);
    context_free(scratch);
    return own ? gaps : NULL;
}
