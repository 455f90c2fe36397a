#include "ledger/settle.h"

#include "ledger/contents.h"
#include "ledger/filters.h"
#include "ledger/pending.h"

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
    for (size_t i = 0; i < contents.chunks.count; i++)
        if (contents.chunks.items[i].staged) chunk_write(store, &contents.chunks.items[i]);
    state->sealed_rows = chunks_rows(&contents.chunks);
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
