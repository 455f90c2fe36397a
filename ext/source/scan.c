/* Chunks to column arrays. The calling thread reads while others unpack, select and visit. */
#include "base/parallel.h"
#include "source/state.h"

_Static_assert((int)MAX_BATCH == (int)CHUNK_ROWS, "a batch is a chunk");

/* The integer columns, in the order of number_columns(). */
static const struct {
    unsigned flag;
    Field field;
} NUMBERS[] = {{WITH_TIME, FIELD_TIME},
               {WITH_BLOCK, FIELD_BLOCK},
               {WITH_LOG_INDEX, FIELD_LOG_INDEX},
               {WITH_COUNT, FIELD_TRANSFERS},
               {WITH_ROUNDING, FIELD_ROUNDING}};
enum { NUMBER_COLUMNS = COUNT_OF(NUMBERS) };

static int64_t **number_column(Transfers *transfers, int column) {
    int64_t **columns[] = {&transfers->time, &transfers->block, &transfers->log_index,
                           &transfers->count, &transfers->rounding};
    return columns[column];
}

static bool allocate(Context *cx, size_t rows, unsigned columns, int limbs, Transfers *transfers) {
    *transfers = (Transfers){.from = NEW(cx, uint32_t, rows), .to = NEW(cx, uint32_t, rows)};
    if (columns & WITH_VALUE) transfers->value = NEW(cx, uint64_t, rows * limbs);
    for (int i = 0; i < NUMBER_COLUMNS; i++)
        if (columns & NUMBERS[i].flag) *number_column(transfers, i) = NEW(cx, int64_t, rows);
    return !failed(cx);
}

enum { FOLD = 1 << 13 };

typedef struct {
    Chunk reader;
    const Chunk *chunk;
    Transfers batch;
} Slot;

typedef struct {
    Context *cx;
    Source *source;
    const ChunkList *chunks;
    size_t next;
    Selection selection;
    Sum min_value; /* at least 1 if zero values are dropped */
    bool by_value, by_time;
    unsigned asked, unpacked, fields;
    void (*visit)(void *arg, const Transfers *batch);
    void *arg;
    Slot slots[PIPELINE_SLOTS];
    uint8_t *folded_bans; /* by the low bits of an id, so that they stay in the cache */
} Scan;

static bool outside_dates(const Scan *scan, const Chunk *chunk) {
    const Extent *time = &chunk->header.extents[FIELD_TIME];
    return scan->by_time &&
           (time->high < scan->selection.since || time->low >= scan->selection.until);
}

static bool read_chunk(void *arg, size_t item, int number) {
    (void)item;
    Scan *scan = arg;
    const ChunkList *chunks = scan->chunks;
    while (scan->next < chunks->count && outside_dates(scan, &chunks->items[scan->next]))
        scan->next++;
    if (scan->next == chunks->count) return false;
    Slot *slot = &scan->slots[number];
    slot->chunk = &chunks->items[scan->next++];
    if (!slot->batch.from &&
        !allocate(scan->cx, CHUNK_ROWS, scan->unpacked, scan->source->limbs, &slot->batch))
        return false;
    if (slot->chunk->staged) return true;
    chunk_reuse(&slot->reader, slot->chunk);
    slot->chunk = &slot->reader;
    return report_progress(scan->cx, "reading", (double)scan->next / (double)chunks->count) &&
           chunk_load(scan->source->state->store, scan->cx, &slot->reader, scan->fields);
}

/* Each test is a loop of its own, without branches. */
static void mark_dropped(const Scan *scan, const Transfers *batch, uint8_t *restrict dropped) {
    const Selection *selection = &scan->selection;
    const uint32_t *from = batch->from, *to = batch->to;
    const uint8_t *banned = selection->banned;
    size_t size = batch->size;
    int limbs = scan->source->limbs;
    bool without_self = selection->without_self;
    for (size_t i = 0; i < size; i++) dropped[i] = without_self & (from[i] == to[i]);
    for (size_t i = 0; banned && i < size; i++)
        if (scan->folded_bans[from[i] % FOLD] | scan->folded_bans[to[i] % FOLD])
            dropped[i] |= (banned[from[i]] & AS_SENDER) | (banned[to[i]] & AS_RECIPIENT) >> 1;
    for (size_t i = 0; scan->by_time && i < size; i++)
        dropped[i] |= (batch->time[i] < selection->since) | (batch->time[i] >= selection->until);
    if (!scan->by_value) return;
    const uint64_t *least = scan->min_value.limb;
    if (limbs == NARROW_LIMBS) {
        Uint128 narrow = least[2] | least[3] | least[4] ? ~(Uint128)0 : narrow_load(least);
        for (size_t i = 0; i < size; i++) dropped[i] |= narrow_load(batch->value + 2 * i) < narrow;
    } else {
        for (size_t i = 0; i < size; i++)
            dropped[i] |= sum_compare(batch->value + i * limbs, least, limbs) < 0;
    }
}

static void move_rows(Transfers *batch, size_t place, size_t start, size_t count, int limbs) {
    memmove(batch->from + place, batch->from + start, count * sizeof *batch->from);
    memmove(batch->to + place, batch->to + start, count * sizeof *batch->to);
    if (batch->value)
        memmove(batch->value + place * limbs, batch->value + start * limbs,
                count * limbs * sizeof *batch->value);
    for (int i = 0; i < NUMBER_COLUMNS; i++) {
        int64_t *numbers = *number_column(batch, i);
        if (numbers) memmove(numbers + place, numbers + start, count * sizeof *numbers);
    }
}

static void select_rows(const Scan *scan, Transfers *batch) {
    uint8_t dropped[CHUNK_ROWS];
    mark_dropped(scan, batch, dropped);
    size_t kept = 0, size = batch->size;
    for (size_t start = 0, end; start < size; start = end + 1) {
        const uint8_t *next = memchr(dropped + start, 1, size - start);
        end = next ? (size_t)(next - dropped) : size;
        if (kept != start && end > start)
            move_rows(batch, kept, start, end - start, scan->source->limbs);
        kept += end - start;
    }
    batch->size = kept;
}

static bool unpack_chunk(void *arg, size_t item, int number) {
    (void)item;
    Scan *scan = arg;
    const Chunk *chunk = scan->slots[number].chunk;
    Transfers *batch = &scan->slots[number].batch;
    batch->size = chunk->header.rows;
    chunk_ids(chunk, FIELD_FROM, batch->from);
    chunk_ids(chunk, FIELD_TO, batch->to);
    if (batch->value)
        amounts_unpack(&chunk->blobs[FIELD_VALUE], batch->size, scan->source->limbs, batch->value);
    for (int i = 0; i < NUMBER_COLUMNS; i++)
        if (scan->unpacked & NUMBERS[i].flag)
            chunk_numbers(chunk, NUMBERS[i].field, *number_column(batch, i));
    if (scan->by_time || scan->by_value || scan->selection.without_self || scan->selection.banned)
        select_rows(scan, batch);
    return true;
}

static bool visit_batch(void *arg, size_t item, int number) {
    (void)item;
    Scan *scan = arg;
    Transfers batch = scan->slots[number].batch;
    if (!(scan->asked & WITH_VALUE)) batch.value = NULL;
    if (!(scan->asked & WITH_TIME)) batch.time = NULL;
    if (batch.size) scan->visit(scan->arg, &batch);
    return true;
}

/* Leaves out the counts if all are 1, and the rounding if there is none. */
static unsigned columns_present(const ChunkList *chunks, unsigned columns) {
    unsigned absent = WITH_COUNT | WITH_ROUNDING;
    for (size_t i = 0; i < chunks->count; i++) {
        const Extent *extents = chunks->items[i].header.extents;
        if (extents[FIELD_TRANSFERS].high > 1) absent &= ~WITH_COUNT;
        if (extents[FIELD_ROUNDING].high > 0) absent &= ~WITH_ROUNDING;
    }
    return columns & ~absent;
}

static void fold_bans(Scan *scan, const uint8_t *banned) {
    uint8_t *restrict folded = scan->folded_bans = NEW_ZEROED(scan->cx, uint8_t, FOLD);
    size_t count = scan->source->transfer_ids;
    for (size_t start = 0; folded && start < count; start += FOLD)
        for (size_t i = 0; i < MIN(count - start, FOLD); i++) folded[i] |= banned[start + i];
}

static void plan_scan(Scan *scan, const Selection *selection, unsigned columns) {
    scan->selection = *selection;
    if (selection->banned) fold_bans(scan, selection->banned);
    scan->by_time = selection->since != NO_NUMBER || selection->until != NO_NUMBER;
    if (selection->until == NO_NUMBER) scan->selection.until = INT64_MAX;
    if (selection->min_value) scan->min_value = *selection->min_value;
    if (selection->without_zero && sum_is_zero(scan->min_value.limb, WIDE_LIMBS))
        scan->min_value.limb[0] = 1;
    scan->by_value = !sum_is_zero(scan->min_value.limb, WIDE_LIMBS);
    scan->asked = columns_present(scan->chunks, columns);
    scan->unpacked =
        scan->asked | (scan->by_time ? WITH_TIME : 0) | (scan->by_value ? WITH_VALUE : 0);
    scan->fields = FIELD_BIT(FIELD_FROM) | FIELD_BIT(FIELD_TO);
    if (scan->unpacked & WITH_VALUE) scan->fields |= FIELD_BIT(FIELD_VALUE);
    for (int i = 0; i < NUMBER_COLUMNS; i++)
        if (scan->unpacked & NUMBERS[i].flag) scan->fields |= FIELD_BIT(NUMBERS[i].field);
}

bool scan_chunks(Source *source, const ChunkList *chunks, const Selection *selection,
                 unsigned columns, void (*visit)(void *arg, const Transfers *batch), void *arg) {
    static const Stage STAGES[] = {
        {STAGE_OWNER, read_chunk}, {STAGE_PARALLEL, unpack_chunk}, {STAGE_ORDERED, visit_batch}};
    Scan scan = {context_child(source->cx), source, chunks, .visit = visit, .arg = arg};
    if (!scan.cx) return false;
    plan_scan(&scan, selection, columns);
    if (chunks == &source->state->chunks && scan.unpacked & ~source->state->columns)
        context_fail(scan.cx, SQLITE_INTERNAL,
                     "a column was not asked for when the source was opened");
    if (source->has_counts && selection->min_value &&
        !sum_is_zero(selection->min_value->limb, WIDE_LIMBS))
        context_fail(scan.cx, SQLITE_ERROR,
                     "min_amount needs single transfers, but rows of %s stand for several "
                     "(transfer_count is above 1); leave out small transfers before summing",
                     source->name);
    if (!scan.by_time || source_require(source, WITH_TIME, "since and until"))
        pipeline_run(scan.cx, STAGES, COUNT_OF(STAGES), &scan);
    context_free(scan.cx);
    return !failed(source->cx);
}

bool source_scan(Source *source, const Selection *selection, unsigned columns,
                 void (*visit)(void *arg, const Transfers *batch), void *arg) {
    return scan_chunks(source, &source->state->chunks, selection, columns, visit, arg);
}
