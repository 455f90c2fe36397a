#include "ledger/contents.h"

#include "ledger/filters.h"
#include "ledger/pending.h"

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

/* What a ledger without rows or snapshots no longer needs. */
static bool forget_history(Store *store) {
    store->state.addresses = store->state.imports = 0;
    return store_erase(store, SHADOW_ADDRESSES, INT64_MIN, INT64_MAX) &&
           store_erase(store, SHADOW_FILTERS, INT64_MIN, INT64_MAX) &&
           store_erase(store, SHADOW_IMPORTS, INT64_MIN, INT64_MAX);
}

bool ledger_settle(Store *store) {
    Dictionary *dictionary = dictionary_open(store->cx, store);
    Contents contents;
    if (!dictionary || !contents_read(store, dictionary, &contents)) return false;
    StoreState *state = &store->state;
    if (!contents.outdated.count && contents.last_rowid == state->sealed_rowid) return true;
    state->sealed_rowid = contents.last_rowid;
    pending_clear(store); /* first, so that the chunks take the pages it frees */
    for (size_t i = 0; i < contents.outdated.count; i++)
        chunks_erase(store, contents.outdated.items[i].id, contents.outdated.items[i].id);
    state->sealed_rows = 0;
    for (size_t i = 0; i < contents.chunks.count; i++) {
        const Chunk *chunk = &contents.chunks.items[i];
        if (chunk->staged) chunk_write(store, chunk);
        state->sealed_rows += (int64_t)chunk->header.rows;
    }
    dictionary_save(dictionary);
    if (!state->sealed_rows && !state->snapshots) forget_history(store);
    return filters_refresh(store, &contents.outdated) && ledger_join_chunks(store);
}

static bool join(Store *store, Stager *stager, Chunk *chunks, size_t count) {
    for (Chunk *chunk = chunks; chunk < chunks + count; chunk++) {
        if (!chunk_load(store, store->cx, chunk, ALL_FIELDS)) return false;
        for (size_t position = 0; position < chunk->header.rows; position++) {
            ChunkRow row;
            chunk_row(chunk, position, &row);
            if (!stager_add_row(stager, &row, position ? 0 : chunk->header.fingerprint))
                return false;
        }
        chunk_unload(chunk);
    }
    if (!stager_flush(stager)) return false;
    Chunk *joined = &stager->done.items[--stager->done.count];
    bool written =
        chunks_erase(store, chunks->id, chunks[count - 1].id) && chunk_write(store, joined);
    chunk_unload(joined);
    return written;
}

bool ledger_join_chunks(Store *store) {
    ChunkList chunks = {0};
    if (!chunks_read_transfers(store, store->cx, &chunks)) return false;
    Stager stager = {.cx = store->cx};
    for (size_t first = 0, end = 0; first < chunks.count; first = end) {
        for (uint64_t rows = 0; end < chunks.count; end++)
            if ((rows += chunks.items[end].header.rows) > CHUNK_ROWS) break;
        if (end - first > 1 && !join(store, &stager, chunks.items + first, end - first))
            return false;
    }
    return true;
}
