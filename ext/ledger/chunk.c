#include "ledger/chunk.h"

#include "ledger/pieces.h"

enum { IDS_PER_CHUNK = 16 };
_Static_assert(sizeof(ChunkHeader) == 24 + 24 * FIELD_COUNT, "the header is stored as it is");

bool chunk_list_add(Context *cx, ChunkList *list, const Chunk *chunk) {
    if (!RESERVE(cx, list->items, list->capacity, list->count + 1)) return false;
    list->items[list->count++] = *chunk;
    return true;
}

Span chunks_span(const ChunkList *chunks, Field field) {
    Span span = EMPTY_SPAN;
    for (size_t i = 0; i < chunks->count; i++) {
        const Extent *extent = &chunks->items[i].header.extents[field];
        span_include(&span, extent->low);
        span_include(&span, extent->high);
        span.missing += extent->missing;
    }
    return span;
}

int64_t chunks_rows(const ChunkList *chunks) {
    int64_t rows = 0;
    for (size_t i = 0; i < chunks->count; i++) rows += (int64_t)chunks->items[i].header.rows;
    return rows;
}

static bool lies_within(const Extent *extent, int64_t low, int64_t high) {
    return !extent->missing && extent->low >= low && extent->high <= high;
}

/* A checksum catches accidents. This keeps a forged header from sending us out of bounds. */
static bool header_is_valid(const ChunkHeader *header, int64_t addresses) {
    const Extent *extents = header->extents, *time = &extents[FIELD_TIME];
    uint64_t rows = header->rows;
    if (!rows || rows > CHUNK_ROWS) return false;
    for (int field = 0; field < NUMBER_FIELDS; field++)
        if (!numbers_are_valid(&extents[field], rows)) return false;
    bool has_hashes = extents[FIELD_HASH_TAG].missing < rows;
    return lies_within(&extents[FIELD_FROM], 0, addresses - 1) &&
           lies_within(&extents[FIELD_TO], 0, addresses - 1) &&
           lies_within(&extents[FIELD_TRANSFERS], 1, MAX_TRANSFER_COUNT) &&
           lies_within(&extents[FIELD_ROUNDING], 0, UINT8_MAX) &&
           lies_within(&extents[FIELD_ROWID], 0, (int64_t)1 << ROWID_BITS) &&
           is_time_or_none(time->low) && is_time_or_none(time->high) &&
           is_count_or_none(extents[FIELD_BLOCK].low) && header->volume >= 0 &&
           header->volume <= 0x1p256 * CHUNK_ROWS &&
           extents[FIELD_VALUE].size <= rows * sizeof(Amount) &&
           extents[FIELD_HASH_BODY].size <= (rows + 1) * (KEY_BUFFER_SIZE + sizeof(uint32_t)) &&
           extents[FIELD_HASH_TAG].size == (has_hashes ? rows * sizeof(uint32_t) : 0) &&
           has_hashes == (extents[FIELD_HASH_BODY].size > 0);
}

/* A chunk of transfers has rowids after the chunk before it, up to its id. */
static bool is_in_place(const Chunk *chunk, const ChunkList *before, int64_t sealed_rowid) {
    const Extent *offsets = &chunk->header.extents[FIELD_ROWID];
    return chunk->id < 0 ||
           (offsets->low > (before->count ? before->items[before->count - 1].id : 0) &&
            offsets->high + (int64_t)chunk->header.rows - 1 == chunk->id &&
            chunk->id <= sealed_rowid);
}

typedef struct {
    Store *store;
    Context *cx;
    ChunkList *list;
} Listing;

static bool add_header(void *arg, int64_t id, const uint8_t *bytes, size_t size) {
    const Listing *listing = arg;
    const StoreState *state = &listing->store->state;
    Chunk chunk = {.id = id};
    if (size == sizeof chunk.header) memcpy(&chunk.header, bytes, size);
    if (!header_is_valid(&chunk.header, state->addresses) ||
        !is_in_place(&chunk, listing->list, state->sealed_rowid))
        return store_damaged(listing->store, SHADOW_CHUNKS, id, "is not valid");
    return chunk_list_add(listing->cx, listing->list, &chunk);
}

bool chunks_read(Store *store, Context *cx, int64_t first, int64_t last, ChunkList *list) {
    return store_each(store, SHADOW_CHUNKS, first, last, add_header, &(Listing){store, cx, list});
}

bool chunks_read_transfers(Store *store, Context *cx, ChunkList *list) {
    if (!chunks_read(store, cx, 1, INT64_MAX, list)) return false;
    return chunks_rows(list) == store->state.sealed_rows ||
           store_damaged(store, SHADOW_CHUNKS, store->state.sealed_rowid,
                         "or an earlier is missing");
}

static bool fits_header(const Chunk *chunk, Field field) {
    const Blob *blob = &chunk->blobs[field];
    const ChunkHeader *header = &chunk->header;
    if (blob->size != header->extents[field].size) return false;
    if (field == FIELD_VALUE) return amounts_are_within(blob, header->rows, header->volume);
    return field != FIELD_HASH_BODY || !blob->size ||
           keys_are_valid(&chunk->blobs[FIELD_HASH_TAG], blob, header->rows, HASH_WIDTH);
}

bool chunk_load(Store *store, Context *cx, Chunk *chunk, unsigned fields) {
    if (fields & FIELD_BIT(FIELD_HASH_BODY)) fields |= HASH_FIELDS;
    for (unsigned needed = fields & ~chunk->loaded; needed; needed &= needed - 1) {
        int field = __builtin_ctz(needed);
        Blob *blob = &chunk->blobs[field];
        int64_t id = chunk->id * IDS_PER_CHUNK + field;
        size_t size = chunk->header.extents[field].size;
        blob->size = 0;
        if (size && !(RESERVE(cx, blob->bytes, blob->capacity, size + 1) &&
                      pieces_get(store, SHADOW_COLUMNS, id, cx, blob)))
            return false;
        if (!fits_header(chunk, field))
            return store_damaged(store, SHADOW_COLUMNS, id * PIECES_PER_BLOB,
                                 "does not fit its chunk");
        chunk->loaded |= FIELD_BIT(field);
    }
    return true;
}

static bool load_cell(Store *store, Context *cx, Chunk *chunk, Field field, size_t position) {
    const Extent *extent = &chunk->header.extents[field];
    Blob *blob = &chunk->blobs[field];
    bool is_number = field < NUMBER_FIELDS;
    size_t width = is_number ? sizeof(uint64_t) : extent->size / chunk->header.rows;
    size_t start = is_number ? number_start(extent, position) : position * width;
    int64_t id = chunk->id * IDS_PER_CHUNK + field;
    blob->size = extent->size;
    if (!blob->size) return true;
    return RESERVE(cx, blob->bytes, blob->capacity, blob->size) &&
           (pieces_get_part(store, SHADOW_COLUMNS, id, start, MIN(width, blob->size - start),
                            blob->bytes + start) ||
            store_damaged(store, SHADOW_COLUMNS, id * PIECES_PER_BLOB,
                          "or a later piece is missing"));
}

bool chunk_load_row(Store *store, Context *cx, Chunk *chunk, unsigned fields, size_t position) {
    if (fields & HASH_FIELDS &&
        chunk->header.extents[FIELD_HASH_BODY].size !=
            chunk->header.rows * (HASH_WIDTH - TAG_SIZE) &&
        !chunk_load(store, cx, chunk, HASH_FIELDS))
        return false;
    for (unsigned needed = fields & ~chunk->loaded; needed; needed &= needed - 1)
        if (!load_cell(store, cx, chunk, __builtin_ctz(needed), position)) return false;
    return true;
}

void chunk_reuse(Chunk *reader, const Chunk *chunk) {
    reader->id = chunk->id;
    reader->header = chunk->header;
    reader->loaded = 0;
}

void chunk_unload(Chunk *chunk) {
    for (int field = 0; field < FIELD_COUNT; field++) {
        memory_free(chunk->blobs[field].bytes);
        chunk->blobs[field] = (Blob){0};
    }
    chunk->loaded = 0;
}

bool chunk_write(Store *store, const Chunk *chunk) {
    for (int field = 0; field < FIELD_COUNT; field++) {
        const Blob *blob = &chunk->blobs[field];
        if (blob->size &&
            !pieces_put(store, SHADOW_COLUMNS, chunk->id * IDS_PER_CHUNK + field, blob))
            return false;
    }
    return store_put_copy(store, SHADOW_CHUNKS, chunk->id, &chunk->header, sizeof chunk->header);
}

bool chunks_erase(Store *store, int64_t first, int64_t last) {
    return store_erase(store, SHADOW_CHUNKS, first, last) &&
           pieces_erase(store, SHADOW_COLUMNS, first * IDS_PER_CHUNK,
                        (last + 1) * IDS_PER_CHUNK - 1);
}

void chunk_row_part(const Chunk *chunk, size_t position, unsigned fields, ChunkRow *row) {
    int64_t numbers[NUMBER_FIELDS];
    for (int field = 0; field < NUMBER_FIELDS; field++)
        numbers[field] =
            fields & FIELD_BIT(field) ? chunk_number(chunk, field, position) : NO_NUMBER;
    row->from = (uint32_t)numbers[FIELD_FROM];
    row->to = (uint32_t)numbers[FIELD_TO];
    row->rowid = numbers[FIELD_ROWID] + (int64_t)position;
    row->transfer = (Transfer){.time = numbers[FIELD_TIME],
                               .block = numbers[FIELD_BLOCK],
                               .log_index = numbers[FIELD_LOG_INDEX],
                               .count = numbers[FIELD_TRANSFERS],
                               .rounding = (uint8_t)numbers[FIELD_ROUNDING]};
    if (fields & FIELD_BIT(FIELD_VALUE))
        row->transfer.value = amount_at(&chunk->blobs[FIELD_VALUE], chunk->header.rows, position);
    if (fields & FIELD_BIT(FIELD_HASH_BODY))
        row->transfer.hash = key_at(&chunk->blobs[FIELD_HASH_TAG], &chunk->blobs[FIELD_HASH_BODY],
                                    position, HASH_WIDTH, row->hash_bytes);
}
