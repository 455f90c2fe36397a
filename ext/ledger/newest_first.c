#include "ledger/newest_first.h"

#include "ledger/stager.h"

void trend_add(RowTrend *trend, const Transfer *rows, size_t count) {
    for (const Transfer *row = rows; row < rows + count && !trend->rose; row++) {
        bool by_block = row->block != trend->block;
        int64_t before = by_block ? trend->block : trend->time,
                now = by_block ? row->block : row->time;
        *trend =
            (RowTrend){row->block, row->time, true, trend->fell || (trend->started && now < before),
                       trend->started && (now > before || (now == NO_NUMBER && before != now))};
    }
}

/* A row's old and new rowids add up to `mirror`. */
static bool stage_reversed(Store *store, Stager *stager, Chunk *chunk, int64_t mirror) {
    if (!chunk_load(store, stager->cx, chunk, ALL_FIELDS)) return false;
    for (size_t position = chunk->header.rows; position-- > 0;) {
        ChunkRow row;
        chunk_row(chunk, position, &row);
        row.rowid = mirror - row.rowid;
        if (!stager_add_row(stager, &row, position ? 0 : chunk->header.fingerprint)) return false;
    }
    chunk_unload(chunk);
    return stager_flush(stager) && chunks_erase(store, chunk->id, chunk->id);
}

/* From both ends inward, so that a new chunk never takes the id of one that has yet to be read. */
bool ledger_reverse_from(Store *store, int64_t first_rowid) {
    Stager stager = {.cx = context_child(store->cx)};
    ChunkList chunks = {0};
    int64_t mirror = first_rowid + store->state.sealed_rowid;
    if (!stager.cx || !chunks_read(store, stager.cx, first_rowid, INT64_MAX, &chunks)) return false;
    for (size_t low = 0, high = chunks.count; low < high && keep_going(store->cx); low++) {
        if (stage_reversed(store, &stager, &chunks.items[low], mirror) && low < --high)
            stage_reversed(store, &stager, &chunks.items[high], mirror);
        for (; stager.done.count; stager.done.count--) {
            Chunk *chunk = &stager.done.items[stager.done.count - 1];
            chunk_write(store, chunk);
            chunk_unload(chunk);
        }
    }
    context_free(stager.cx);
    return !failed(store->cx);
}
