#include "ledger/contents.h"

#include "ledger/pending.h"

bool contents_adopt(Dictionary *dictionary, Chunk *chunks, size_t count) {
    if (!dictionary_resolve(dictionary)) return false;
    for (size_t i = 0; dictionary->ids && i < count; i++)
        if (chunks[i].staged && !chunk_renumber(dictionary->cx, &chunks[i], dictionary->ids))
            return false;
    return true;
}

static bool stage_pending(Stager *stager, const PendingRow *row) {
    return row->deleted || stager_add(stager, &row->transfer, &row->rowid, 1, NULL);
}

/* Stages a stored chunk's rows with `edits` in place of theirs. */
static bool stage_edited(Stager *stager, Dictionary *dictionary, Chunk *chunk,
                         const PendingRow *edits, size_t count) {
    bool all_replaced = count == chunk->header.rows;
    if (!all_replaced && !chunk_load(dictionary->store, stager->cx, chunk, ALL_FIELDS))
        return false;
    size_t next = 0;
    for (size_t position = 0; position < chunk->header.rows; position++) {
        if (all_replaced || (next < count && edits[next].rowid == chunk_rowid(chunk, position))) {
            if (!stage_pending(stager, &edits[next++])) return false;
            continue;
        }
        ChunkRow row;
        chunk_row(chunk, position, &row);
        row.transfer.from = dictionary_key(dictionary, row.from);
        row.transfer.to = dictionary_key(dictionary, row.to);
        if (!stager_add(stager, &row.transfer, &row.rowid, 1, NULL)) return false;
    }
    chunk_unload(chunk);
    return next == count ||
           store_damaged(dictionary->store, SHADOW_EDITS, edits[next].rowid, "edits no row");
}

bool contents_read(Store *store, Dictionary *dictionary, Contents *contents) {
    Context *cx = store->cx;
    ChunkList stored = {0};
    Pending pending;
    if (!chunks_read_transfers(store, store->cx, &stored) ||
        !pending_read(store, 1, INT64_MAX, &pending))
        return false;
    *contents = (Contents){.chunks = stored, .last_rowid = pending.last_rowid};
    if (!pending.count) return true;

    Stager stager = {cx, .addresses = &dictionary->met};
    size_t next = 0;
    for (size_t i = 0; i < stored.count && keep_going(cx); i++) {
        Chunk *chunk = &stored.items[i];
        size_t first = next;
        while (next < pending.count && pending.rows[next].rowid <= chunk->id) next++;
        if (next == first) {
            if (stager_flush(&stager)) chunk_list_add(cx, &stager.done, chunk);
        } else if (stage_edited(&stager, dictionary, chunk, pending.rows + first, next - first)) {
            chunk_list_add(cx, &contents->outdated, chunk);
        }
    }
    while (next < pending.count && !failed(cx)) stage_pending(&stager, &pending.rows[next++]);
    if (!stager_flush(&stager)) return false;
    contents->chunks = stager.done;
    memory_free(stager.open);
    return contents_adopt(dictionary, stager.done.items, stager.done.count);
}
