#include "ledger/chunk_finder.h"

/* A slot has a chunk's position + 1 in its low bits, and some bits of the key above them. */
enum { CHUNK_MASK = MOST_FINDER_CHUNKS, FEWEST_SLOTS = 1 << 16, LOOKAHEAD = 16 };

static size_t home_of(const ChunkFinder *finder, uint64_t key) {
    return (size_t)((Uint128)key * finder->size >> 64);
}

static size_t slot_after(const ChunkFinder *finder, size_t slot) {
    return slot + 1 == finder->size ? 0 : slot + 1;
}

static uint32_t mark_of(uint64_t key) {
    return (uint32_t)key & ~(uint32_t)CHUNK_MASK;
}

static void add_keys(ChunkFinder *finder, const uint64_t *keys, size_t count) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&finder->slots[home_of(finder, keys[MIN(i + LOOKAHEAD, count - 1)])], 1);
        uint32_t entry = mark_of(keys[i]) | (uint32_t)(finder->chunks + 1);
        size_t slot = home_of(finder, keys[i]);
        while (finder->slots[slot] && finder->slots[slot] != entry) slot = slot_after(finder, slot);
        finder->slots[slot] = entry;
    }
}

static bool add_chunk(ChunkFinder *finder, int kind, Store *store, Context *cx, Chunk *chunk) {
    int way = way_of(kind);
    size_t rows = chunk->header.rows, count = 0;
    if (way != BY_NOTHING && chunk->header.extents[place_field(way)].missing == rows) return true;
    bool with_log = kind >= WAYS;
    unsigned fields =
        with_log ? FIELD_BIT(FIELD_LOG_INDEX) : FIELD_BIT(FIELD_FROM) | FIELD_BIT(FIELD_TO);
    if (!chunk_load(store, cx, chunk,
                    fields | (way == BY_NOTHING ? 0 : FIELD_BIT(place_field(way)))))
        return false;
    int64_t places[CHUNK_ROWS], first[CHUNK_ROWS], second[CHUNK_ROWS];
    uint64_t keys[CHUNK_ROWS];
    chunk_places(chunk, way, places);
    chunk_numbers(chunk, with_log ? FIELD_LOG_INDEX : FIELD_FROM, first);
    chunk_numbers(chunk, with_log ? FIELD_LOG_INDEX : FIELD_TO, second);
    for (size_t i = 0; i < rows; i++)
        if (places[i] != NO_NUMBER && first[i] != NO_NUMBER)
            keys[count++] =
                match_key(kind, places[i], first[i], (uint32_t)first[i], (uint32_t)second[i]);
    add_keys(finder, keys, count);
    return keep_going(cx);
}

bool finder_catch_up(ChunkFinder *finder, int kind, Store *store, Context *cx,
                     const ChunkList *chunks) {
    for (size_t i = finder->chunks; i < chunks->count; i++)
        finder->rows += chunks->items[i].header.rows;
    /* The slots hold too little of their keys to move, so a larger table starts afresh. */
    if (4 * finder->rows >= 3 * finder->size) {
        memory_free(finder->slots);
        finder->size = 2 * finder->rows + FEWEST_SLOTS;
        finder->slots = NEW_ZEROED(cx, uint32_t, finder->size);
        finder->chunks = 0;
    }
    Chunk reader = {0};
    for (; !failed(cx) && finder->chunks < chunks->count; finder->chunks++) {
        chunk_reuse(&reader, &chunks->items[finder->chunks]);
        add_chunk(finder, kind, store, cx, &reader);
    }
    chunk_unload(&reader);
    return !failed(cx);
}

void finder_mark(const ChunkFinder *finder, uint64_t key, bool *wanted) {
    for (size_t slot = home_of(finder, key); finder->slots[slot]; slot = slot_after(finder, slot))
        if (mark_of(finder->slots[slot]) == mark_of(key))
            wanted[(finder->slots[slot] & CHUNK_MASK) - 1] = true;
}
