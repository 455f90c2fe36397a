#include "measure/activity.h"

#include "base/cpu.h"
#include "base/text.h"
#include "graph/edges.h"
#include "graph/partners.h"
#include "graph/timeline.h"
#include "source/tally.h"

typedef struct {
    Source *source;
    Activity *activity;
    EdgeSummer *pairs; /* NULL unless partners are wanted */
} Reading;

static unsigned scanned_columns(unsigned parts) {
    return WITH_COUNT | (parts & ACTIVITY_AMOUNTS ? WITH_VALUE : 0) |
           (parts & ACTIVITY_TIMES ? WITH_TIME : 0) | (parts & ACTIVITY_BLOCKS ? WITH_BLOCK : 0);
}

unsigned activity_columns(unsigned parts) {
    return scanned_columns(parts) | (parts & ACTIVITY_BALANCES ? WITH_VALUE : 0) |
           (parts & ACTIVITY_PEAKS ? WITH_VALUE | TIMELINE_COLUMNS : 0);
}

static inline uint32_t id_ahead(const uint32_t *ids, size_t row, size_t size) {
    return ids[MIN(row + PREFETCH_ROWS, size - 1)];
}

/* Leaves out rows whose two ends are the same, if given the `other` end. */
static void add_counts(int64_t *totals, const uint32_t *ids, const uint32_t *other,
                       Transfers batch) {
    for (size_t i = 0; i < batch.size; i++) {
        __builtin_prefetch(&totals[id_ahead(ids, i, batch.size)], 1);
        totals[ids[i]] += other && other[i] == ids[i] ? 0 : batch.count ? batch.count[i] : 1;
    }
}

ALWAYS_INLINE void add_amounts(uint64_t *sums, const uint32_t *ids, Transfers batch, int limbs) {
    for (size_t i = 0; i < batch.size; i++) {
        __builtin_prefetch(sums + (size_t)id_ahead(ids, i, batch.size) * limbs, 1);
        sum_add(sums + (size_t)ids[i] * limbs, batch.value + i * limbs, limbs);
    }
}

/* Less one and unsigned, NO_NUMBER lies above every other number, so it never wins a minimum. */
static inline uint64_t earliness(int64_t number) {
    return ((uint64_t)number ^ 1ULL << 63) - 1;
}

static void add_extremes(int64_t *const extremes[2], const uint32_t *ids, const int64_t *places,
                         size_t size) {
    int64_t *first = extremes[0], *last = extremes[1];
    for (size_t i = 0; i < size; i++) {
        __builtin_prefetch(&first[id_ahead(ids, i, size)], 1);
        __builtin_prefetch(&last[id_ahead(ids, i, size)], 1);
        int64_t place = places[i], earliest = first[ids[i]];
        first[ids[i]] = earliness(place) < earliness(earliest) ? place : earliest;
        last[ids[i]] = MAX(last[ids[i]], place);
    }
}

static void read_batch(void *arg, const Transfers *batch) {
    Reading *reading = arg;
    const Activity *activity = reading->activity;
    for (Direction side = FLOW_OUT; side <= FLOW_IN; side++) {
        const uint32_t *ids = side == FLOW_OUT ? batch->from : batch->to;
        add_counts(activity->transfers, ids, side == FLOW_IN ? batch->from : NULL, *batch);
        if (activity->counts[side]) add_counts(activity->counts[side], ids, NULL, *batch);
        if (activity->amounts[side])
            WITH_LIMBS(reading->source->limbs, add_amounts, activity->amounts[side], ids, *batch);
        if (activity->times[0]) add_extremes(activity->times, ids, batch->time, batch->size);
        if (activity->blocks[0]) add_extremes(activity->blocks, ids, batch->block, batch->size);
    }
    if (reading->pairs) edges_add(reading->pairs, batch);
}

static bool count_partners(Context *cx, EdgeSummer *pairs, Activity *activity) {
    Edges edges;
    Partners partners;
    if (!edges_end(pairs, &edges) || !partners_count(cx, &edges.graph, true, &partners))
        return false;
    activity->partners[FLOW_OUT] = partners.paid;
    activity->partners[FLOW_IN] = partners.payers;
    activity->all_partners = partners.all;
    return true;
}

static int64_t *no_numbers(Context *cx, size_t count) {
    int64_t *numbers = NEW(cx, int64_t, count);
    for (size_t i = 0; numbers && i < count; i++) numbers[i] = NO_NUMBER;
    return numbers;
}

static bool allocate(Source *source, unsigned parts, Activity *activity) {
    Context *cx = source->cx;
    size_t count = source->transfer_ids;
    activity->transfers = NEW_ZEROED(cx, int64_t, count);
    for (int i = 0; i < 2; i++) {
        if (parts & ACTIVITY_COUNTS) activity->counts[i] = NEW_ZEROED(cx, int64_t, count);
        if (parts & ACTIVITY_AMOUNTS)
            activity->amounts[i] = NEW_ZEROED(cx, uint64_t, count * source->limbs);
        if (parts & ACTIVITY_TIMES) activity->times[i] = no_numbers(cx, count);
        if (parts & ACTIVITY_BLOCKS) activity->blocks[i] = no_numbers(cx, count);
    }
    return !failed(cx);
}

static bool read_transfers(Source *source, const Selection *dates, unsigned parts,
                           Activity *activity) {
    Context *scratch = context_child(source->cx);
    Reading reading = {source, .activity = activity};
    if (scratch && parts & ACTIVITY_PARTNERS)
        reading.pairs = edges_begin(scratch, source->transfer_ids, source->rows, source->limbs, 0);
    bool done = allocate(source, parts, activity) &&
                source_scan(source, dates, scanned_columns(parts), read_batch, &reading) &&
                (!reading.pairs || count_partners(source->cx, reading.pairs, activity));
    context_free(scratch);
    return done;
}

/* `below` is how far each address stands below its peak. It grows with what is sent, and shrinks
 * with what is received, but not past zero. */
ALWAYS_INLINE void follow_rows(uint64_t *below, Transfers batch, int limbs) {
    for (size_t i = 0; i < batch.size; i++) {
        __builtin_prefetch(below + (size_t)id_ahead(batch.from, i, batch.size) * limbs, 1);
        __builtin_prefetch(below + (size_t)id_ahead(batch.to, i, batch.size) * limbs, 1);
        uint64_t *payee = below + (size_t)batch.to[i] * limbs;
        sum_add(below + (size_t)batch.from[i] * limbs, batch.value + i * limbs, limbs);
        sum_subtract(payee, batch.value + i * limbs, limbs);
        uint64_t kept = sum_is_negative(payee, limbs) ? 0 : UINT64_MAX;
        for (int limb = 0; limb < limbs; limb++) payee[limb] &= kept;
    }
}

static void follow_batch(void *arg, const Transfers *batch) {
    const Reading *reading = arg;
    WITH_LIMBS(reading->source->limbs, follow_rows, reading->activity->peaks, *batch);
}

static const char *refuse_peaks(Source *source, const Balances *balances) {
    Context *cx = source->cx;
    if (balances->negative) return "net flows of a partial history give no peak balances";
    if (timeline_require(source, "a peak balance") || context_code(cx) != PLAIN_ERROR) return NULL;
    const char *refusal = text_copy(cx, context_message(cx));
    if (refusal) context_recover(cx);
    return refusal;
}

/* A peak is the closing balance and how far that is below it, so no opening balance is needed. */
static bool find_peaks(Source *source, const Labels *labels, const Selection *dates,
                       Activity *activity) {
    size_t limbs = source->limbs;
    uint64_t *peaks = activity->peaks =
        NEW_ZEROED(source->cx, uint64_t, source->address_count * limbs);
    if (!peaks || !timeline_scan(source, dates, WITH_VALUE, follow_batch,
                                 &(Reading){source, .activity = activity}))
        return false;
    for (const Label *label = labels->items; label < labels->items + labels->count; label++)
        if (tally_is_mint(&(Tally){source, .labels = labels}, label->id))
            sum_clear(peaks + label->id * limbs, source->limbs);
    for (size_t id = 0; id < source->address_count; id++)
        sum_add(peaks + id * limbs, activity->balances + id * limbs, source->limbs);
    return true;
}

static bool find_balances(Source *source, const Labels *labels, const Selection *dates,
                          unsigned parts, Activity *activity) {
    const Balances *balances = source_balances(source, labels, dates->until);
    if (!balances) return false;
    activity->balances = balances->values;
    activity->refusal = balances->refusal;
    activity->note = balances->note;
    if (activity->refusal || !(parts & ACTIVITY_PEAKS)) return true;
    activity->refusal = refuse_peaks(source, balances);
    return !failed(source->cx) &&
           (activity->refusal || find_peaks(source, labels, dates, activity));
}

bool activity_measure(Source *source, const Labels *labels, const Selection *dates, unsigned parts,
                      Activity *activity) {
    const unsigned held = ACTIVITY_BALANCES | ACTIVITY_PEAKS;
    *activity = (Activity){0};
    if (source->time.first == NO_NUMBER) parts &= ~ACTIVITY_TIMES;
    if (source->block.first == NO_NUMBER) parts &= ~ACTIVITY_BLOCKS;
    if (!source->has_values && parts & (held | ACTIVITY_AMOUNTS)) {
        activity->refusal = text_format(source->cx, "%s has no column of values", source->name);
        parts &= ~(held | ACTIVITY_AMOUNTS);
    }
    return (!(parts & held) || find_balances(source, labels, dates, parts, activity)) &&
           read_transfers(source, dates, parts, activity);
}
