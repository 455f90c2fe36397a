/* Up to CHUNK_ROWS rows as one packed BLOB for each field, stored or only in memory. */
#pragma once

#include "base/span.h"
#include "base/transfer.h"
#include "ledger/packing.h"

enum { CHUNK_ROWS = 4096 };

typedef enum {
    FIELD_FROM,
    FIELD_TO,
    FIELD_TIME,
    FIELD_BLOCK,
    FIELD_LOG_INDEX,
    FIELD_TRANSFERS,
    FIELD_ROUNDING,
    FIELD_ROWID, /* less the row's position, so it is constant until a row is deleted */
    NUMBER_FIELDS,
    FIELD_VALUE = NUMBER_FIELDS,
    FIELD_HASH_TAG,
    FIELD_HASH_BODY,
    FIELD_COUNT
} Field;

#define FIELD_BIT(field) (1U << (field))
enum {
    HASH_FIELDS = FIELD_BIT(FIELD_HASH_TAG) | FIELD_BIT(FIELD_HASH_BODY),
    ALL_FIELDS = FIELD_BIT(FIELD_COUNT) - 1
};

typedef struct {
    uint64_t rows;
    uint64_t fingerprint; /* the sum of its rows' */
    double volume;        /* about the sum of its values, to choose the width of sums */
    Extent extents[FIELD_COUNT];
} ChunkHeader;

typedef struct {
    int64_t id; /* a ledger's transfers: the last rowid. Snapshots have negative ids */
    ChunkHeader header;
    Blob blobs[FIELD_COUNT];
    unsigned loaded; /* the fields whose BLOBs are at hand */
    bool staged;     /* built in memory; all of it is loaded */
} Chunk;

typedef struct {
    Chunk *items;
    size_t count, capacity;
} ChunkList;

bool chunk_list_add(Context *cx, ChunkList *list, const Chunk *chunk);
Span chunks_span(const ChunkList *chunks, Field field);
int64_t chunks_rows(const ChunkList *chunks);

/* Appends the headers of the stored chunks with ids in a range. */
bool chunks_read(Store *store, Context *cx, int64_t first, int64_t last, ChunkList *list);
/* Those of all transfers, checked against the ledger's totals. */
bool chunks_read_transfers(Store *store, Context *cx, ChunkList *list);
/* Reads whichever of these fields are not loaded, into the memory of `cx`. */
bool chunk_load(Store *store, Context *cx, Chunk *chunk, unsigned fields);
/* Reads only what one row needs of these fields, for chunk_row_part. */
bool chunk_load_row(Store *store, Context *cx, Chunk *chunk, unsigned fields, size_t position);
/* Makes `reader` stand for a stored chunk, keeping its buffers for the next chunk_load. */
void chunk_reuse(Chunk *reader, const Chunk *chunk);
void chunk_unload(Chunk *chunk);
bool chunk_write(Store *store, const Chunk *chunk);
bool chunks_erase(Store *store, int64_t first, int64_t last);

static inline int64_t chunk_number(const Chunk *chunk, Field field, size_t row) {
    return number_at(&chunk->header.extents[field], &chunk->blobs[field], row);
}

static inline int64_t chunk_rowid(const Chunk *chunk, size_t row) {
    return chunk_number(chunk, FIELD_ROWID, row) + (int64_t)row;
}

static inline void chunk_numbers(const Chunk *chunk, Field field, int64_t *numbers) {
    numbers_unpack(&chunk->header.extents[field], &chunk->blobs[field], chunk->header.rows,
                   numbers);
}

static inline void chunk_ids(const Chunk *chunk, Field field, uint32_t *ids) {
    ids_unpack(&chunk->header.extents[field], &chunk->blobs[field], chunk->header.rows, ids);
}

/* A transfer with ids in place of its address keys. Its hash may point into itself. */
typedef struct {
    Transfer transfer;
    uint32_t from, to;
    int64_t rowid;
    uint8_t hash_bytes[HASH_WIDTH];
} ChunkRow;

/* The other fields come out as missing. */
void chunk_row_part(const Chunk *chunk, size_t position, unsigned fields, ChunkRow *row);

static inline void chunk_row(const Chunk *chunk, size_t position, ChunkRow *row) {
    chunk_row_part(chunk, position, chunk->loaded, row);
}
