#include "ledger/known_logs.h"

#include "base/hash.h"
#include "base/key_table.h"
#include "ledger/chunk.h"
#include "ledger/pending.h"

struct KnownLogs {
    Store *store;
    ChunkList unread;
    Chunk reader;
    Pending pending;
    KeyTable keys;
    int64_t *rowids; /* by key */
    size_t capacity;
};

int log_keys(const Transfer *transfer, LogKey keys[2]) {
    if (transfer->log_index == NO_NUMBER) return 0;
    int count = 0;
    if (transfer->hash.size) {
        XXH128_hash_t digest =
            XXH3_128bits_withSeed(transfer->hash.bytes, transfer->hash.size, transfer->log_index);
        keys[count++] = (LogKey){digest.low64, digest.high64};
    }
    if (transfer->block != NO_NUMBER) {
        int64_t place[] = {transfer->block, transfer->log_index};
        XXH128_hash_t digest = XXH3_128bits(place, sizeof place);
        keys[count++] = (LogKey){digest.low64, digest.high64};
    }
    return count;
}

bool known_logs_add(KnownLogs *known, const Transfer *transfer, int64_t rowid) {
    LogKey keys[2];
    for (int i = log_keys(transfer, keys); i-- > 0;) {
        uint32_t id = key_table_add(&known->keys, (Key){(uint8_t *)&keys[i], sizeof *keys});
        if (id == NO_ID || !RESERVE(known->store->cx, known->rowids, known->capacity, id + 1))
            return false;
        known->rowids[id] = rowid;
    }
    return true;
}

KnownLogs *known_logs_open(const Store *attached) {
    Context *cx = context_child(attached->cx);
    Store *store = cx ? store_open(cx, attached->db, attached->schema, attached->name) : NULL;
    KnownLogs *known = store ? NEW(cx, KnownLogs, 1) : NULL;
    if (known) {
        store_release(store);
        *known = (KnownLogs){store, .keys.cx = cx};
        chunks_read_transfers(store, store->cx, &known->unread);
        pending_read(store, 1, INT64_MAX, &known->pending);
        for (size_t i = 0; i < known->pending.count && !failed(cx); i++) {
            const PendingRow *row = &known->pending.rows[i];
            if (!row->deleted) known_logs_add(known, &row->transfer, row->rowid);
        }
        if (!failed(cx)) return known;
    }
    context_free(cx);
    return NULL;
}

void known_logs_free(KnownLogs *known) {
    if (known) context_free(known->store->cx);
}

static bool read_chunk(KnownLogs *known, const Chunk *chunk) {
    chunk_reuse(&known->reader, chunk);
    unsigned fields =
        HASH_FIELDS | FIELD_BIT(FIELD_BLOCK) | FIELD_BIT(FIELD_LOG_INDEX) | FIELD_BIT(FIELD_ROWID);
    if (!chunk_load(known->store, known->store->cx, &known->reader, fields)) return false;
    const PendingRow *edits = known->pending.rows;
    for (size_t position = 0, edit = 0; position < chunk->header.rows; position++) {
        ChunkRow row;
        chunk_row(&known->reader, position, &row);
        while (edit < known->pending.count && edits[edit].rowid < row.rowid) edit++;
        if (edit < known->pending.count && edits[edit].rowid == row.rowid) continue;
        if (!known_logs_add(known, &row.transfer, row.rowid)) return false;
    }
    return true;
}

static bool may_hold(const ChunkHeader *header, int64_t block) {
    const Extent *blocks = &header->extents[FIELD_BLOCK];
    return header->extents[FIELD_LOG_INDEX].missing < header->rows &&
           (block == NO_NUMBER || blocks->missing ||
            (blocks->low <= block && block <= blocks->high));
}

int64_t known_logs_find(KnownLogs *known, const Transfer *transfer) {
    LogKey keys[2];
    int count = log_keys(transfer, keys);
    ChunkList *unread = &known->unread;
    for (size_t i = unread->count; count && i-- > 0;) {
        if (!may_hold(&unread->items[i].header, transfer->block)) continue;
        if (!read_chunk(known, &unread->items[i])) return 0;
        unread->items[i] = unread->items[--unread->count];
    }
    for (int i = 0; i < count; i++) {
        uint32_t id = key_table_find(&known->keys, (Key){(uint8_t *)&keys[i], sizeof *keys});
        if (id != NO_ID && known->rowids[id]) return known->rowids[id];
    }
    return 0;
}
