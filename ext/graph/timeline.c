/* Rows are dealt into buckets by the top of their key as they are read. Each bucket is then sorted
 * in the cache while earlier ones are being visited. */
#include "graph/timeline.h"

#include "base/cpu.h"
#include "base/parallel.h"
#include "base/sort.h"

enum { FIELDS = 3, MAX_BUCKET_BITS = 10, PAGE_RECORDS = 128, SLAB_BITS = 22 };

/* Where the time, block or log index lies in the key. It is stored as its distance from `zero`,
 * which stands for a missing one. */
typedef struct {
    uint64_t zero, mask; /* the mask is 0 if the field is not used */
    int word, shift;
} Field;

/* Records are numbered through all slabs, and handed to buckets a page at a time. */
typedef struct {
    uint64_t *cursor;
    uint32_t size, first_page, last_page;
} Bucket;

typedef struct {
    uint64_t *keys, *values;
    uint32_t *records, *from, *to;
    int64_t *fields[FIELDS];
    size_t size, capacity;
    Context *cx;
} Slot;

typedef struct {
    Context *cx;
    unsigned columns;
    Field fields[FIELDS];
    int key_words, limbs, stride; /* a record is both ids, the key, then the value */
    int bucket_shift;
    uint32_t bucket_count, page_count, page_limit;
    Bucket *buckets;
    uint32_t *next_page;
    uint64_t **slabs;
    Slot slots[PIPELINE_SLOTS];
    void (*visit)(void *arg, const Transfers *batch);
    void *arg;
} Timeline;

static const unsigned FIELD_COLUMNS[FIELDS] = {WITH_TIME, WITH_BLOCK, WITH_LOG_INDEX};

bool timeline_require(Source *source, const char *purpose) {
    if (source->has_counts)
        return fail(source->cx,
                    "%s needs single transfers, but rows of %s stand for several (transfer_count "
                    "is above 1); import the transfers themselves",
                    purpose, source->name);
    if (source->time.missing && source->block.missing)
        return fail(source->cx,
                    "%s needs the order of the transfers, but of the %,lld rows of %s, %,lld have "
                    "no time and %,lld no block number; give every row one or the other",
                    purpose, source->rows, source->name, source->time.missing,
                    source->block.missing);
    return source->rows < INT32_MAX ||
           fail(source->cx, "%s is limited to %,d transfers", purpose, INT32_MAX);
}

static int bit_length(uint64_t value) {
    int bits = 1;
    while (value >>= 1) bits++;
    return bits;
}

/* Packs the fields, least significant first, into as few words as will hold them: nearly always
 * one. Returns the source's columns that they need. */
static unsigned lay_out_key(Timeline *t, const Source *source) {
    const Span *spans[FIELDS] = {&source->time, &source->block, &source->log_index};
    unsigned columns = 0;
    int word = 0, used = 0;
    for (int i = FIELDS; i-- > 0;) {
        if (spans[i]->first == NO_NUMBER || (i == 0 && spans[i]->missing)) continue;
        uint64_t zero = (uint64_t)spans[i]->first - 1;
        int bits = bit_length((uint64_t)spans[i]->last - zero);
        if (used + bits > 64) {
            word++;
            used = 0;
        }
        t->fields[i] = (Field){zero, UINT64_MAX >> (64 - bits), word, used};
        used += bits;
        columns |= FIELD_COLUMNS[i];
    }
    int bucket_bits = MIN(MIN(bit_length(source->rows / MAX_BATCH) + 1, MAX_BUCKET_BITS), used);
    t->key_words = word + 1;
    t->bucket_count = 1U << bucket_bits;
    t->bucket_shift = used - bucket_bits;
    return columns;
}

static inline uint64_t *record_at(const Timeline *t, uint32_t record) {
    return t->slabs[record >> SLAB_BITS] + (size_t)(record & ((1U << SLAB_BITS) - 1)) * t->stride;
}

static bool add_page(Timeline *t, Bucket *bucket) {
    uint32_t page = t->page_count++, record = page * PAGE_RECORDS;
    uint64_t **slab = &t->slabs[record >> SLAB_BITS];
    size_t records_left = (size_t)(t->page_limit - page) * PAGE_RECORDS;
    if (!*slab) *slab = NEW(t->cx, uint64_t, MIN(records_left, 1U << SLAB_BITS) * t->stride);
    if (!*slab) return false;
    *(bucket->size ? &t->next_page[bucket->last_page] : &bucket->first_page) = page;
    bucket->last_page = page;
    bucket->cursor = record_at(t, record);
    return true;
}

VECTORISED static void pack_field(Field field, const int64_t *values, size_t size, uint64_t *keys) {
    for (size_t i = 0; i < size; i++) {
        uint64_t distance = values[i] == NO_NUMBER ? 0 : (uint64_t)values[i] - field.zero;
        keys[i] |= (distance & field.mask) << field.shift;
    }
}

static void deal_batch(void *arg, const Transfers *batch) {
    enum { STEP = 512 };
    Timeline *t = arg;
    const int64_t *columns[FIELDS] = {batch->time, batch->block, batch->log_index};
    const int words = t->key_words, limbs = t->limbs, shift = t->bucket_shift;
    for (size_t begin = 0; begin < batch->size; begin += STEP) {
        size_t size = MIN(STEP, batch->size - begin);
        uint64_t keys[FIELDS][STEP];
        memset(keys, 0, words * sizeof *keys);
        for (int i = 0; i < FIELDS; i++)
            if (t->fields[i].mask)
                pack_field(t->fields[i], columns[i] + begin, size, keys[t->fields[i].word]);
        for (size_t i = 0, row = begin; i < size; i++, row++) {
            Bucket *bucket = &t->buckets[keys[words - 1][i] >> shift];
            if (bucket->size % PAGE_RECORDS == 0 && !add_page(t, bucket)) return;
            uint64_t *record = bucket->cursor;
            bucket->cursor += 1 + words + limbs;
            bucket->size++;
            __builtin_prefetch(record + 16, 1);
            record[0] = (uint64_t)batch->from[row] << 32 | batch->to[row];
            record[1] = keys[0][i];
            if (words > 1) record[2] = keys[1][i];
            if (words > 2) record[3] = keys[2][i];
            if (limbs) sum_copy(record + 1 + words, batch->value + row * limbs, limbs);
        }
    }
}

static bool next_bucket(void *arg, size_t item, int slot) {
    (void)slot;
    return item < ((const Timeline *)arg)->bucket_count;
}

static bool reserve_slot(const Timeline *t, Slot *slot, size_t size) {
    slot->size = size;
    if (size <= slot->capacity) return true;
    size_t capacity = MAX(size, 2 * slot->capacity);
    context_free(slot->cx);
    Context *cx = context_child(t->cx);
    *slot = (Slot){.size = size, .capacity = capacity, .cx = cx};
    if (!cx) return false;
    slot->keys = NEW(cx, uint64_t, capacity);
    slot->records = NEW(cx, uint32_t, capacity);
    slot->from = NEW(cx, uint32_t, capacity);
    slot->to = NEW(cx, uint32_t, capacity);
    if (t->limbs) slot->values = NEW(cx, uint64_t, capacity * t->limbs);
    for (int i = 0; i < FIELDS; i++)
        if (t->columns & FIELD_COLUMNS[i]) slot->fields[i] = NEW(cx, int64_t, capacity);
    return !failed(cx);
}

static void unpack_records(const Timeline *t, Slot *slot) {
    const int limbs = t->limbs, value_word = 1 + t->key_words;
    for (size_t i = 0; i < slot->size; i++) {
        const uint64_t *record = record_at(t, slot->records[i]);
        slot->from[i] = record[0] >> 32;
        slot->to[i] = (uint32_t)record[0];
        if (limbs) sum_copy(slot->values + i * limbs, record + value_word, limbs);
    }
    for (int f = 0; f < FIELDS; f++) {
        Field field = t->fields[f];
        for (size_t i = 0; slot->fields[f] && i < slot->size; i++) {
            uint64_t distance =
                record_at(t, slot->records[i])[1 + field.word] >> field.shift & field.mask;
            slot->fields[f][i] = distance ? (int64_t)(field.zero + distance) : NO_NUMBER;
        }
    }
}

static bool sort_bucket(void *arg, size_t item, int slot_number) {
    Timeline *t = arg;
    const Bucket *bucket = &t->buckets[item];
    Slot *slot = &t->slots[slot_number];
    if (!reserve_slot(t, slot, bucket->size)) return false;
    for (uint32_t i = 0, page = bucket->first_page; i < bucket->size; i++) {
        if (i && i % PAGE_RECORDS == 0) page = t->next_page[page];
        slot->records[i] = page * PAGE_RECORDS + i % PAGE_RECORDS;
    }
    for (int word = 1; word <= t->key_words; word++) {
        for (size_t i = 0; i < slot->size; i++)
            slot->keys[i] = record_at(t, slot->records[i])[word];
        if (slot->size && !sort_items(t->cx, slot->keys, slot->records, slot->size)) return false;
    }
    unpack_records(t, slot);
    return true;
}

static bool visit_bucket(void *arg, size_t item, int slot_number) {
    (void)item;
    const Timeline *t = arg;
    const Slot *slot = &t->slots[slot_number];
    for (size_t at = 0; at < slot->size && keep_going(t->cx); at += MAX_BATCH) {
        Transfers batch = {.size = MIN(MAX_BATCH, slot->size - at),
                           .from = slot->from + at,
                           .to = slot->to + at,
                           .value = slot->values ? slot->values + at * t->limbs : NULL,
                           .time = slot->fields[0] ? slot->fields[0] + at : NULL,
                           .block = slot->fields[1] ? slot->fields[1] + at : NULL,
                           .log_index = slot->fields[2] ? slot->fields[2] + at : NULL};
        t->visit(t->arg, &batch);
    }
    return true;
}

bool timeline_scan(Source *source, const Selection *selection, unsigned columns,
                   void (*visit)(void *arg, const Transfers *batch), void *arg) {
    static const Stage STAGES[] = {
        {STAGE_ORDERED, next_bucket}, {STAGE_PARALLEL, sort_bucket}, {STAGE_ORDERED, visit_bucket}};
    Timeline t = {.cx = context_child(source->cx), .columns = columns, .visit = visit, .arg = arg};
    if (!t.cx) return false;
    unsigned read = lay_out_key(&t, source) | (columns & WITH_VALUE);
    t.limbs = columns & WITH_VALUE ? source->limbs : 0;
    t.stride = 1 + t.key_words + t.limbs;
    t.page_limit = source->rows / PAGE_RECORDS + t.bucket_count;
    t.buckets = NEW_ZEROED(t.cx, Bucket, t.bucket_count);
    t.next_page = NEW(t.cx, uint32_t, t.page_limit);
    t.slabs = NEW_ZEROED(t.cx, uint64_t *, ((size_t)t.page_limit * PAGE_RECORDS >> SLAB_BITS) + 1);
    bool ok = !failed(t.cx) && source_scan(source, selection, read, deal_batch, &t) &&
              pipeline_run(t.cx, STAGES, COUNT_OF(STAGES), &t);
    context_free(t.cx);
    return ok;
}
