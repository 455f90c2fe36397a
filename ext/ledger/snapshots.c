#include "ledger/snapshots.h"

/* Each snapshot has this many negative chunk ids; a chunk's is the first plus its first row. */
static const int64_t IDS_PER_SNAPSHOT = (int64_t)1 << 30, LAST_SNAPSHOT = 1 << 19;

static int64_t first_chunk_id(const Snapshot *snapshot) {
    return -snapshot->id * IDS_PER_SNAPSHOT;
}

static int64_t last_chunk_id(const Snapshot *snapshot) {
    return first_chunk_id(snapshot) + IDS_PER_SNAPSHOT - 1;
}

static bool is_valid(const Snapshot *snapshot) {
    return snapshot->id >= 1 && snapshot->id <= LAST_SNAPSHOT && is_time_or_none(snapshot->time) &&
           is_count_or_none(snapshot->block) && is_count_or_none(snapshot->closing_rowid) &&
           is_time_or_none(snapshot->closing_time) && is_count_or_none(snapshot->closing_block);
}

Snapshot *snapshots_read(Store *store) {
    int64_t count = store->state.snapshots;
    Snapshot *all = store_get_all(store, SHADOW_SNAPSHOTS, count, sizeof *all);
    for (int64_t i = 0; all && i < count; i++) {
        if (is_valid(&all[i]) && (!i || all[i].id > all[i - 1].id)) continue;
        store_report_damage(store, SHADOW_SNAPSHOTS, all[i].id, "is not valid");
        return NULL;
    }
    return all;
}

bool snapshot_chunks(Store *store, const Snapshot *snapshot, ChunkList *chunks) {
    if (!chunks_read(store, store->cx, first_chunk_id(snapshot), last_chunk_id(snapshot), chunks))
        return false;
    return chunks_rows(chunks) == snapshot->rows ||
           store_damaged(store, SHADOW_SNAPSHOTS, snapshot->id, "has lost a chunk");
}

bool snapshot_begin(Store *store, int64_t time, int64_t block, Snapshot *snapshot) {
    const Snapshot *all = snapshots_read(store);
    if (!all) return false;
    *snapshot = (Snapshot){1, time, block, 0, NO_NUMBER, NO_NUMBER, NO_NUMBER};
    for (const Snapshot *old = all, *end = all + store->state.snapshots; old < end; old++) {
        if (old->time != time || old->block != block) {
            snapshot->id = MAX(snapshot->id, old->id + 1);
            continue;
        }
        chunks_erase(store, first_chunk_id(old), last_chunk_id(old));
        store_erase(store, SHADOW_SNAPSHOTS, old->id, old->id);
        store->state.snapshots--;
    }
    if (snapshot->id > LAST_SNAPSHOT)
        return fail(store->cx, "a ledger takes at most %,lld snapshots", LAST_SNAPSHOT);
    return !failed(store->cx);
}

bool snapshot_add_chunk(Store *store, Snapshot *snapshot, Chunk *chunk) {
    chunk->id = first_chunk_id(snapshot) + snapshot->rows;
    snapshot->rows += (int64_t)chunk->header.rows;
    return chunk_write(store, chunk);
}

static bool save(Store *store, const Snapshot *snapshot) {
    return store_put_copy(store, SHADOW_SNAPSHOTS, snapshot->id, snapshot, sizeof *snapshot);
}

bool snapshot_finish(Store *store, const Snapshot *snapshot) {
    store->state.snapshots++;
    return save(store, snapshot);
}

bool snapshots_anchor(Store *store) {
    Snapshot *all = snapshots_read(store);
    for (int64_t i = 0; all && store->state.sealed_rows && i < store->state.snapshots; i++) {
        if (snapshot_is_dated(&all[i]) || all[i].closing_rowid != NO_NUMBER) continue;
        ChunkList chunks = {0};
        if (!chunks_read_transfers(store, store->cx, &chunks)) return false;
        all[i].closing_rowid = store->state.sealed_rowid;
        all[i].closing_time = chunks_span(&chunks, FIELD_TIME).last;
        all[i].closing_block = chunks_span(&chunks, FIELD_BLOCK).last;
        return save(store, &all[i]);
    }
    return all != NULL;
}
