#include "ledger/pending.h"

#include "ledger/chunk.h"

/* A stored row: this, then the sender's, recipient's and hash's keys. A deletion is empty, and so
 * is the first row of the tail, from which the next one takes its number. */
typedef struct {
    Amount value;
    int64_t time, block, log_index;
    int32_t count;
    uint8_t rounding, key_sizes[3];
} Record;
_Static_assert(sizeof(Record) == 64, "a record is stored as it is");

enum { RECORD_BUFFER_SIZE = sizeof(Record) + 3 * KEY_BUFFER_SIZE + CHECKSUM_SIZE };

static size_t encode(const Transfer *transfer, uint8_t buffer[RECORD_BUFFER_SIZE]) {
    const Key keys[] = {transfer->from, transfer->to, transfer->hash};
    Record record = {transfer->value,     transfer->time,           transfer->block,
                     transfer->log_index, (int32_t)transfer->count, .rounding = transfer->rounding};
    size_t size = sizeof record;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        record.key_sizes[i] = (uint8_t)keys[i].size;
        if (keys[i].size) memcpy(buffer + size, keys[i].bytes, keys[i].size);
        size += keys[i].size;
    }
    memcpy(buffer, &record, sizeof record);
    return size;
}

int64_t pending_insert(Store *store, const Transfer *transfer) {
    uint8_t buffer[RECORD_BUFFER_SIZE];
    int64_t rowid = store_last_rowid(store) + 1;
    return store_put(store, SHADOW_TAIL, rowid, buffer, encode(transfer, buffer)) ? rowid : 0;
}

bool pending_replace(Store *store, int64_t rowid, const Transfer *transfer) {
    uint8_t buffer[RECORD_BUFFER_SIZE];
    return store_put(store, SHADOW_EDITS, rowid, buffer, transfer ? encode(transfer, buffer) : 0);
}

typedef struct {
    Store *store;
    Pending *pending;
    Shadow shadow;
    Pending tail;  /* which edits change in place, before it follows the edits of sealed rows */
    uint8_t *keys; /* the unused part of a block */
    size_t key_room;
} Reader;

static bool decode(Reader *reader, const uint8_t *bytes, size_t size, Transfer *transfer) {
    enum { KEY_BLOCK_SIZE = 16 << 10 };
    Record record;
    if (size < sizeof record) return false;
    memcpy(&record, bytes, sizeof record);
    const uint8_t *sizes = record.key_sizes;
    size -= sizeof record;
    if (size != (size_t)sizes[0] + sizes[1] + sizes[2] || !sizes[0] || !sizes[1] ||
        MAX(MAX(sizes[0], sizes[1]), sizes[2]) > MAX_KEY_TEXT + 1 || record.count < 1 ||
        !is_time_or_none(record.time) || !is_count_or_none(record.block))
        return false;
    if (size > reader->key_room) {
        reader->keys = NEW(reader->store->cx, uint8_t, reader->key_room = KEY_BLOCK_SIZE);
        if (!reader->keys) return false;
    }
    const uint8_t *keys = memcpy(reader->keys, bytes + sizeof record, size);
    reader->keys += size;
    reader->key_room -= size;
    *transfer = (Transfer){{keys, sizes[0]},
                           {keys + sizes[0], sizes[1]},
                           {keys + sizes[0] + sizes[1], sizes[2]},
                           record.value,
                           record.time,
                           record.block,
                           record.log_index,
                           record.count,
                           .rounding = record.rounding};
    return true;
}

static bool append(Context *cx, Pending *list, const PendingRow *row) {
    if (!RESERVE(cx, list->rows, list->capacity, list->count + 1)) return false;
    list->rows[list->count++] = *row;
    return true;
}

static bool read_row(void *arg, int64_t id, const uint8_t *bytes, size_t size) {
    Reader *reader = arg;
    Store *store = reader->store;
    Pending *tail = &reader->tail;
    PendingRow row = {.rowid = id, .deleted = !size};
    if (size && !decode(reader, bytes, size, &row.transfer))
        return store_damaged(store, reader->shadow, id, "is not valid");
    if (reader->shadow == SHADOW_TAIL) {
        if (id != ++tail->last_rowid)
            return store_damaged(store, SHADOW_TAIL, tail->last_rowid, "is missing");
        return append(store->cx, tail, &row);
    }
    if (id <= store->state.sealed_rowid) return append(store->cx, reader->pending, &row);
    if (id > tail->last_rowid) return store_damaged(store, SHADOW_EDITS, id, "edits no row");
    tail->rows[id - tail->rows[0].rowid] = row;
    return true;
}

bool pending_read(Store *store, int64_t first, int64_t last, Pending *pending) {
    int64_t before_tail = MAX(store->state.sealed_rowid, MAX(first, 1) - 1);
    *pending = (Pending){0};
    Reader reader = {store, pending, SHADOW_TAIL, .tail.last_rowid = before_tail};
    if (!store_each(store, SHADOW_TAIL, before_tail + 1, last, read_row, &reader)) return false;
    if (reader.tail.last_rowid < MIN(last, store->state.committed_rowid))
        return store_damaged(store, SHADOW_TAIL, reader.tail.last_rowid + 1, "is missing");
    reader.shadow = SHADOW_EDITS;
    if (!store_each(store, SHADOW_EDITS, MAX(first, 1), last, read_row, &reader)) return false;
    if (!pending->count)
        *pending = reader.tail;
    else
        for (size_t i = 0; i < reader.tail.count; i++)
            append(store->cx, pending, &reader.tail.rows[i]);
    pending->last_rowid = reader.tail.last_rowid;
    return !failed(store->cx);
}

static bool notice_row(void *found, int64_t id, const uint8_t *bytes, size_t size) {
    (void)id, (void)bytes, (void)size;
    return *(bool *)found = true;
}

bool pending_check_ends(Store *store) {
    int64_t start = store->state.sealed_rowid, end = store->state.committed_rowid;
    bool found = false;
    store_each(store, SHADOW_TAIL, start, start, notice_row, &found);
    if (!found) return store_damaged(store, SHADOW_TAIL, start, "is missing");
    if (store_last_rowid(store) < end) return store_damaged(store, SHADOW_TAIL, end, "is missing");
    return !failed(store->cx);
}

bool pending_commit(Store *store) {
    int64_t last = store_last_rowid(store);
    if (last <= MAX(store->state.sealed_rowid, store->state.committed_rowid))
        return !failed(store->cx);
    store->state.committed_rowid = last;
    return store_save_state(store);
}

bool pending_is_ripe(Store *store) {
    return store_last_rowid(store) - store->state.sealed_rowid >= CHUNK_ROWS ||
           sql_finds(store->cx,
                     sql_prepare_plain(store->cx, store->db, "SELECT 1 FROM \"%w\".\"%w_edits\"",
                                       store->schema, store->name));
}

bool pending_clear(Store *store) {
    return store_erase(store, SHADOW_EDITS, INT64_MIN, INT64_MAX) &&
           store_erase(store, SHADOW_TAIL, INT64_MIN, INT64_MAX) &&
           store_put_copy(store, SHADOW_TAIL, store->state.sealed_rowid, "", 0);
}
