/* Builds chunks in memory, row by row. */
#pragma once

#include "base/key_table.h"
#include "ledger/chunk.h"

typedef struct OpenChunk OpenChunk;

/* Start one as `Stager stager = {cx, &addresses}`. A chunk moves to `done` when it is full. */
typedef struct {
    Context *cx;
    KeyTable *addresses; /* gives stager_add its ids */
    ChunkList done;
    OpenChunk *open;
} Stager;

/* What stager_add worked out for a row. */
typedef struct {
    uint32_t from, to;
    uint64_t fingerprint;
} StagedRow;

/* Interns the addresses and adds the rows. Without `rowids`, each chunk counts from 0: see
 * chunk_place. `staged` may be NULL. A row without a sender has its recipient's id for one. */
bool stager_add(Stager *stager, const Transfer *rows, const int64_t *rowids, size_t count,
                StagedRow *staged);
/* Adds a row that has its ids. Fingerprints are summed, so one row may bring a whole chunk's. */
bool stager_add_row(Stager *stager, const ChunkRow *row, uint64_t fingerprint);
/* Closes the open chunk, if it has rows. */
bool stager_flush(Stager *stager);

/* Of all that an analysis can see in a row, from the hash_bytes of its address keys. */
uint64_t row_fingerprint(const Transfer *row, uint64_t from_hash, uint64_t to_hash);

/* Replaces each address id of a staged chunk by ids[id]. */
bool chunk_renumber(Context *cx, Chunk *chunk, const uint32_t *ids);
/* Gives consecutive rowids to a chunk that was staged without any. */
void chunk_place(Chunk *chunk, int64_t first_rowid);
