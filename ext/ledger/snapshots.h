/* Stored balance snapshots. Their rows lie in chunks, with the holder as recipient. */
#pragma once

#include "ledger/chunk.h"

typedef struct {
    int64_t id;
    int64_t time, block; /* its date; both NO_NUMBER if it has none */
    int64_t rows;
    /* An undated snapshot closes the transfers up to this rowid, whose latest time and block these
     * are. The rowid is NO_NUMBER until the ledger has had transfers. */
    int64_t closing_rowid, closing_time, closing_block;
} Snapshot;

static inline bool snapshot_is_dated(const Snapshot *snapshot) {
    return snapshot->time != NO_NUMBER || snapshot->block != NO_NUMBER;
}

/* All of them, oldest import first: the state says how many. */
Snapshot *snapshots_read(Store *store);
/* The headers of its chunks. */
bool snapshot_chunks(Store *store, const Snapshot *snapshot, ChunkList *chunks);

/* Removes any snapshot with the same date, and starts one without rows. */
bool snapshot_begin(Store *store, int64_t time, int64_t block, Snapshot *snapshot);
bool snapshot_add_chunk(Store *store, Snapshot *snapshot, Chunk *chunk);
/* The caller saves the state. */
bool snapshot_finish(Store *store, const Snapshot *snapshot);
/* Ties an undated snapshot that closes nothing yet to the stored transfers, if there are any. */
bool snapshots_anchor(Store *store);
