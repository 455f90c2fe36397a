#include "ledger/filters.h"

/* A row's place in the filters is its rowid less one. */
static int64_t first_place(const Chunk *chunk) {
    return MAX(chunk->header.extents[FIELD_ROWID].low - 1, 0);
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

typedef struct {
    Store *store;
    Context *cx;
    ChunkList chunks;
    size_t next; /* groups are built in order */
    Chunk reader;
    uint64_t *words;
} Builder;

/* Adds the rows with places from `start` up to `end`, and returns whether there are any. */
static bool add_chunk(Builder *builder, const Chunk *stored, int64_t start, int64_t end) {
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
    bool any = false;
    for (size_t i = 0, rows = chunk->header.rows; i < rows; i++) {
        int64_t place = offsets[i] + (int64_t)i - 1;
        if (place < start || place >= end) continue;
        bloom_add(words, item_of(FIELD_FROM, from[i]), bloom_stretch_bit(place));
        bloom_add(words, item_of(FIELD_TO, to[i]), bloom_stretch_bit(place));
        any = true;
    }
    return any;
}

/* The filter of the group that starts at `start`; NULL if it has no rows. */
static uint64_t *build(Builder *builder, int64_t start) {
    const ChunkList *chunks = &builder->chunks;
    int64_t end = MIN(start + GROUP_SIZE, builder->store->state.filtered_rowid);
    while (builder->next < chunks->count && chunks->items[builder->next].id <= start)
        builder->next++;
    memset(builder->words, 0, BLOOM_WORDS * sizeof *builder->words);
    bool any = false;
    for (size_t i = builder->next; i < chunks->count && first_place(&chunks->items[i]) < end; i++)
        any |= add_chunk(builder, &chunks->items[i], start, end);
    return any ? builder->words : NULL;
}

static bool builder_start(Store *store, Builder *builder) {
    Context *cx = context_child(store->cx);
    *builder = (Builder){store, cx, .words = cx ? NEW(cx, uint64_t, BLOOM_WORDS) : NULL};
    return builder->words && chunks_read_transfers(store, cx, &builder->chunks);
}

static bool touches(const ChunkList *chunks, int64_t start) {
    for (size_t i = 0; chunks && i < chunks->count; i++)
        if (first_place(&chunks->items[i]) < start + GROUP_SIZE && chunks->items[i].id > start)
            return true;
    return false;
}

bool filters_refresh(Store *store, const ChunkList *changed) {
    int64_t before = store->state.filtered_rowid;
    int64_t covered = store->state.filtered_rowid = bloom_covered(store->state.sealed_rowid);
    Builder builder = {.cx = NULL};
    for (int64_t start = 0; start < covered && keep_going(store->cx); start += GROUP_SIZE) {
        if (MIN(start + GROUP_SIZE, covered) <= before && !touches(changed, start)) continue;
        if (!builder.cx && !builder_start(store, &builder)) break;
        bloom_replace(store, rowid_filter(start), build(&builder, start));
    }
    context_free(builder.cx);
    return store_save_state(store);
}

bool filters_verify(Store *store) {
    Builder builder;
    bool started = builder_start(store, &builder);
    for (int64_t start = 0; started && start < store->state.filtered_rowid && keep_going(store->cx);
         start += GROUP_SIZE)
        if (build(&builder, start)) bloom_verify(store, rowid_filter(start), builder.words);
    context_free(builder.cx);
    return !failed(store->cx);
}
