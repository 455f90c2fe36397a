#include "ledger/stager.h"

#include "base/hash.h"

struct OpenChunk {
    ChunkHeader header;
    int64_t numbers[NUMBER_FIELDS][CHUNK_ROWS + 8]; /* padded, or all would share cache sets */
    Amount values[CHUNK_ROWS];
    uint32_t hash_ends[CHUNK_ROWS + 1];
    uint8_t *hash_bytes;
    size_t hash_capacity;
};

uint64_t row_fingerprint(const Transfer *row, uint64_t from_hash, uint64_t to_hash) {
    const uint64_t *value = row->value.limb;
    uint64_t words[] = {from_hash, to_hash,   value[0],   value[1],  value[2],
                        value[3],  row->time, row->block, row->count};
    return hash_bytes(words, sizeof words);
}

static inline bool add_hash(Stager *stager, size_t row, Key hash) {
    OpenChunk *open = stager->open;
    size_t start = open->hash_ends[row];
    if (!RESERVE(stager->cx, open->hash_bytes, open->hash_capacity, start + hash.size))
        return false;
    if (hash.size == HASH_WIDTH)
        memcpy(open->hash_bytes + start, hash.bytes, HASH_WIDTH);
    else if (hash.size)
        memcpy(open->hash_bytes + start, hash.bytes, hash.size);
    open->hash_ends[row + 1] = (uint32_t)(start + hash.size);
    open->header.extents[FIELD_HASH_TAG].missing += !hash.size;
    return true;
}

static bool open_chunk(Stager *stager) {
    OpenChunk *open = stager->open = NEW(stager->cx, OpenChunk, 1);
    if (!open) return false;
    open->header = (ChunkHeader){0};
    open->hash_ends[0] = 0;
    open->hash_bytes = NULL;
    open->hash_capacity = 0;
    return true;
}

static inline bool add(Stager *stager, const Transfer *transfer, StagedRow staged, int64_t rowid) {
    if (!stager->open && !open_chunk(stager)) return false;
    OpenChunk *open = stager->open;
    size_t row = open->header.rows++;
    open->numbers[FIELD_FROM][row] = staged.from;
    open->numbers[FIELD_TO][row] = staged.to;
    open->numbers[FIELD_TIME][row] = transfer->time;
    open->numbers[FIELD_BLOCK][row] = transfer->block;
    open->numbers[FIELD_LOG_INDEX][row] = transfer->log_index;
    open->numbers[FIELD_TRANSFERS][row] = transfer->count;
    open->numbers[FIELD_ROUNDING][row] = transfer->rounding;
    open->numbers[FIELD_ROWID][row] = rowid == NO_NUMBER ? 0 : rowid - (int64_t)row;
    open->values[row] = transfer->value;
    open->header.fingerprint += staged.fingerprint;
    return add_hash(stager, row, transfer->hash) && (row + 1 < CHUNK_ROWS || stager_flush(stager));
}

bool stager_add_row(Stager *stager, const ChunkRow *row, uint64_t fingerprint) {
    return add(stager, &row->transfer, (StagedRow){row->from, row->to, fingerprint}, row->rowid);
}

bool stager_add(Stager *stager, const Transfer *rows, const int64_t *rowids, size_t count,
                StagedRow *staged) {
    enum { GROUP = 256 };
    Key keys[2 * GROUP];
    uint64_t hashes[2 * GROUP];
    uint32_t ids[2 * GROUP];
    for (size_t start = 0; start < count; start += GROUP) {
        const Transfer *group = rows + start;
        size_t size = MIN(count - start, GROUP);
        for (size_t i = 0; i < size; i++) {
            keys[2 * i] = group[i].from.size ? group[i].from : group[i].to;
            keys[2 * i + 1] = group[i].to;
        }
        for (size_t i = 0; i < 2 * size; i++)
            hashes[i] = keys[i].size == ADDRESS_WIDTH ? hash_bytes(keys[i].bytes, ADDRESS_WIDTH)
                                                      : hash_bytes(keys[i].bytes, keys[i].size);
        if (!key_table_add_many(stager->addresses, keys, hashes, 2 * size, ids)) return false;
        for (size_t i = 0; i < size; i++) {
            StagedRow row = {ids[2 * i], ids[2 * i + 1],
                             row_fingerprint(&group[i], hashes[2 * i], hashes[2 * i + 1])};
            if (staged) staged[start + i] = row;
            if (!add(stager, &group[i], row, rowids ? rowids[start + i] : NO_NUMBER)) return false;
        }
    }
    return true;
}

static double volume_of(const Amount *values, size_t count) {
    Uint128 totals[AMOUNT_LIMBS] = {0};
    for (size_t i = 0; i < count; i++)
        for (int limb = 0; limb < AMOUNT_LIMBS; limb++) totals[limb] += values[i].limb[limb];
    double volume = 0;
    for (int limb = AMOUNT_LIMBS - 1; limb >= 0; limb--)
        volume = volume * 0x1p64 + (double)totals[limb];
    return volume;
}

bool stager_flush(Stager *stager) {
    Context *cx = stager->cx;
    OpenChunk *open = stager->open;
    if (failed(cx) || !open || !open->header.rows) return !failed(cx);
    Chunk chunk = {.header = open->header, .loaded = ALL_FIELDS, .staged = true};
    open->header = (ChunkHeader){0};
    size_t rows = chunk.header.rows;
    Extent *extents = chunk.header.extents;
    for (int field = 0; field < NUMBER_FIELDS; field++)
        numbers_pack(cx, open->numbers[field], rows, &extents[field], &chunk.blobs[field]);
    amounts_pack(cx, open->values, rows, &chunk.blobs[FIELD_VALUE]);
    if (extents[FIELD_HASH_TAG].missing < rows)
        keys_pack(cx, open->hash_bytes, open->hash_ends, rows, HASH_WIDTH,
                  &chunk.blobs[FIELD_HASH_TAG], &chunk.blobs[FIELD_HASH_BODY]);
    for (int field = NUMBER_FIELDS; field < FIELD_COUNT; field++)
        extents[field].size = (uint32_t)chunk.blobs[field].size;
    chunk.header.volume = volume_of(open->values, rows);
    chunk.id = open->numbers[FIELD_ROWID][rows - 1] + (int64_t)rows - 1;
    return !failed(cx) && chunk_list_add(cx, &stager->done, &chunk);
}

bool chunk_renumber(Context *cx, Chunk *chunk, const uint32_t *ids) {
    int64_t numbers[CHUNK_ROWS];
    for (int field = FIELD_FROM; field <= FIELD_TO; field++) {
        chunk_numbers(chunk, field, numbers);
        for (size_t row = 0; row < chunk->header.rows; row++) numbers[row] = ids[numbers[row]];
        if (!numbers_pack(cx, numbers, chunk->header.rows, &chunk->header.extents[field],
                          &chunk->blobs[field]))
            return false;
    }
    return true;
}

void chunk_place(Chunk *chunk, int64_t first_rowid) {
    Extent *rowids = &chunk->header.extents[FIELD_ROWID];
    rowids->low = rowids->high = first_rowid;
    chunk->id = first_rowid + (int64_t)chunk->header.rows - 1;
}
