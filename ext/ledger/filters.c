#include "ledger/filters.h"

/* A row's place in the filters is its rowid less one. */
static int64_t first_place(const Chunk *chunk) {
    return chunk->header.extents[FIELD_ROWID].low - 1;
}

static uint64_t item_of(Field field, uint32_t id) {
    return 2 * (uint64_t)id + field;
}

bool filters_admit(Store *store, BloomProbe *probe, const Chunk *chunk, Field field, uint32_t id) {
    const Extent *ids = &chunk->header.extents[field];
    if (id < ids->low || id > ids->high) return false;
    if (chunk->id > store->state.filtered_rowid) return true;
    int64_t first = first_place(chunk);
    for (int64_t place = first - first % STRETCH_SIZE; place < chunk->id; place += STRETCH_SIZE)
        if (bloom_admits(store, probe, rowid_filter(place), place, item_of(field, id))) return true;
    return false;
}

/* A group with fewer rows is quicker to scan than its filter is to keep. */
enum { FEWEST_FILTERED_ROWS = CHUNK_ROWS };

typedef struct {
    Store *store;
    Context *cx;
    bool verifies; /* or else stores */
    ChunkList chunks;
    size_t next; /* groups are built in order */
    Chunk reader;
    uint64_t *words;
} Builder;

typedef struct {
    int64_t start, end; /* of its places */
    int64_t rows;
    int64_t following; /* the first place after it that has a row, as far as is known */
} Group;

static int64_t group_start(int64_t place) {
    return place - place % GROUP_SIZE;
}

static bool add_chunk(Builder *builder, const Chunk *stored, Group *group) {
    Chunk *chunk = &builder->reader;
    chunk_reuse(chunk, stored);
    unsigned fields = FIELD_BIT(FIELD_FROM) | FIELD_BIT(FIELD_TO) | FIELD_BIT(FIELD_ROWID);
    if (!chunk_load(builder->store, builder->cx, chunk, fields)) return false;
    int64_t offsets[CHUNK_ROWS];
    uint32_t from[CHUNK_ROWS], to[CHUNK_ROWS];
    chunk_numbers(chunk, FIELD_ROWID, offsets);
    chunk_ids(chunk, FIELD_FROM, from);
    chunk_ids(chunk, FIELD_TO, to);
    uint64_t *words = builder->words;
    Group sum = *group;
    for (size_t i = 0, rows = chunk->header.rows; i < rows; i++) {
        int64_t place = offsets[i] + (int64_t)i - 1;
        if (place >= sum.end) sum.following = MIN(sum.following, place);
        if (place < sum.start || place >= sum.end) continue;
        bloom_add(words, item_of(FIELD_FROM, from[i]), bloom_stretch_bit(place));
        bloom_add(words, item_of(FIELD_TO, to[i]), bloom_stretch_bit(place));
        sum.rows++;
    }
    *group = sum;
    return true;
}

/* Stores or verifies the filter of the group at `start`. Returns where the next row lies. */
static int64_t build_group(Builder *builder, int64_t start) {
    Store *store = builder->store;
    const ChunkList *chunks = &builder->chunks;
    Group group = {start, MIN(start + GROUP_SIZE, store->state.filtered_rowid), 0, INT64_MAX};
    while (builder->next < chunks->count && chunks->items[builder->next].id <= start)
        builder->next++;
    memset(builder->words, 0, BLOOM_WORDS * sizeof *builder->words);
    size_t i = builder->next;
    for (; i < chunks->count && first_place(&chunks->items[i]) < group.end; i++)
        if (!add_chunk(builder, &chunks->items[i], &group)) return INT64_MAX;
    if (group.rows >= FEWEST_FILTERED_ROWS)
        bloom_keep(store, rowid_filter(start), builder->words, builder->verifies);
    return i < chunks->count ? MIN(group.following, first_place(&chunks->items[i]))
                             : group.following;
}

/* Those of the groups that hold the places from `first` up to `end`. Returns the last one's end. */
static int64_t build_groups(Builder *builder, int64_t first, int64_t end) {
    Store *store = builder->store;
    end = MIN(end, store->state.filtered_rowid);
    if (first >= end) return 0;
    if (!builder->cx) {
        builder->cx = context_child(store->cx);
        builder->words = builder->cx ? NEW(builder->cx, uint64_t, BLOOM_WORDS) : NULL;
        if (!builder->words || !chunks_read_transfers(store, builder->cx, &builder->chunks))
            return 0;
    }
    if (!builder->verifies) bloom_erase(store, rowid_filter(first), rowid_filter(end - 1));
    int64_t last_end = MIN(group_start(end - 1) + GROUP_SIZE, store->state.filtered_rowid);
    while (first < last_end && keep_going(store->cx))
        first = build_group(builder, group_start(first));
    return last_end;
}

bool filters_refresh(Store *store, const ChunkList *changed) {
    int64_t before = store->state.filtered_rowid, done = 0;
    store->state.filtered_rowid = bloom_covered(store->state.sealed_rowid);
    Builder builder = {.store = store};
    for (size_t i = 0; changed && i < changed->count; i++) {
        const Chunk *chunk = &changed->items[i];
        int64_t end = build_groups(&builder, MAX(first_place(chunk), done), MIN(chunk->id, before));
        done = MAX(done, end);
    }
    build_groups(&builder, MAX(before, done), INT64_MAX);
    context_free(builder.cx);
    return store_save_state(store);
}

bool filters_verify(Store *store) {
    Builder builder = {store, .verifies = true};
    build_groups(&builder, 0, INT64_MAX);
    context_free(builder.cx);
    return !failed(store->cx);
}
