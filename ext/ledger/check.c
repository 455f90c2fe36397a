#include "ledger/check.h"

#include "base/hash.h"
#include "ledger/contents.h"
#include "ledger/filters.h"
#include "ledger/import_log.h"
#include "ledger/pending.h"
#include "ledger/snapshots.h"

typedef struct {
    Store *store;
    uint64_t *address_hashes;
    Chunk reader;
} Check;

static bool check_addresses(Check *check, Dictionary *dictionary) {
    Context *cx = check->store->cx;
    KeyTable distinct = {.cx = cx};
    check->address_hashes = NEW(cx, uint64_t, dictionary->stored);
    for (uint32_t id = 0; id < dictionary->stored && !failed(cx); id++) {
        Key key = dictionary_key(dictionary, id);
        check->address_hashes[id] = hash_bytes(key.bytes, key.size);
        if (key_table_add(&distinct, key) != id)
            return store_damaged(check->store, SHADOW_ADDRESSES, 0,
                                 "or a later one repeats an address");
    }
    return !failed(cx);
}

static bool check_chunks(Check *check, const ChunkList *chunks) {
    Store *store = check->store;
    int64_t last_rowid = 0;
    for (size_t i = 0; i < chunks->count; i++) {
        const Chunk *chunk = &check->reader;
        chunk_reuse(&check->reader, &chunks->items[i]);
        if (!report_progress(store->cx, "checking", (double)i / (double)chunks->count) ||
            !chunk_load(store, store->cx, &check->reader, ALL_FIELDS))
            return false;
        bool is_snapshot = chunk->id < 0, in_order = true;
        uint64_t fingerprint = 0;
        for (size_t position = 0; position < chunk->header.rows; position++) {
            ChunkRow row;
            chunk_row(chunk, position, &row);
            fingerprint += row_fingerprint(&row.transfer,
                                           check->address_hashes[is_snapshot ? row.to : row.from],
                                           check->address_hashes[row.to]);
            in_order &= row.rowid > last_rowid;
            last_rowid = row.rowid;
        }
        if (fingerprint != chunk->header.fingerprint)
            return store_damaged(store, SHADOW_CHUNKS, chunk->id, "does not match its rows");
        if (!is_snapshot && (!in_order || last_rowid != chunk->id))
            return store_damaged(store, SHADOW_CHUNKS, chunk->id, "has rowids out of order");
    }
    return true;
}

bool ledger_verify(Store *store) {
    Check check = {.store = store};
    Dictionary *dictionary = dictionary_open(store->cx, store);
    ChunkList chunks = {0};
    Contents contents;
    if (!dictionary || !check_addresses(&check, dictionary) ||
        !dictionary_verify_filters(dictionary) ||
        !chunks_read_transfers(store, store->cx, &chunks) || !check_chunks(&check, &chunks) ||
        !pending_check_ends(store) || !contents_read(store, dictionary, &contents))
        return false;
    const Snapshot *snapshots = snapshots_read(store);
    for (int64_t i = 0; snapshots && i < store->state.snapshots; i++) {
        chunks.count = 0;
        if (!snapshot_chunks(store, &snapshots[i], &chunks) || !check_chunks(&check, &chunks))
            return false;
    }
    return import_log_read(store) && filters_verify(store);
}
