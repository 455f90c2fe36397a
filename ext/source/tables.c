/* Gives a source the rows of its tables and views, from the cache or newly read. */
#include "base/parallel.h"
#include "base/text.h"
#include "ledger/stager.h"
#include "source/state.h"
#include "source/table_reader.h"

struct SharedTable {
    Context *cx; /* its own, as it outlives the call that read it */
    int references;
    TableRequest request;
    int64_t changes; /* the connection's count when it was read */
    TableRows rows;
};

static SharedTable *retain(SharedTable *table) {
    if (table) table->references++;
    return table;
}

static void release(void *shared) {
    SharedTable *table = shared;
    if (table && --table->references == 0) context_free(table->cx);
}

void table_cache_clear(TableCache *cache) {
    release(cache->transfers);
    release(cache->balances);
    *cache = (TableCache){0};
}

static int poll_caller(void *cx) {
    return keep_going(cx) ? SQLITE_OK : context_code(cx);
}

static SharedTable *read_shared(Context *caller, const TableRequest *request) {
    Context *cx = context_new(&(Host){thread_count(caller), poll_caller, .arg = caller});
    SharedTable *table = cx ? NEW(cx, SharedTable, 1) : NULL;
    if (table) {
        *table = (SharedTable){cx, 1, *request,
                               .changes = sqlite3_total_changes64(request->relation.db)};
        table->request.relation.schema = text_copy(cx, request->relation.schema);
        table->request.relation.name = text_copy(cx, request->relation.name);
        if (!failed(cx) && table_read(cx, request, &table->rows)) {
            context_pause(cx);
            return table;
        }
    }
    context_fail(caller, cx ? context_code(cx) : SQLITE_NOMEM, "%s",
                 cx ? context_message(cx) : "out of memory");
    context_free(cx);
    return NULL;
}

static bool is_same_table(const SharedTable *table, const TableRequest *request) {
    const TableRequest *known = &table->request;
    return strcmp(known->relation.name, request->relation.name) == 0 &&
           strcmp(known->relation.schema, request->relation.schema) == 0 &&
           known->has_ledger == request->has_ledger && known->decimals == request->decimals &&
           table->changes == sqlite3_total_changes64(request->relation.db);
}

/* The rows last as long as the source. */
static const TableRows *find_rows(Source *source, SharedTable **cached, TableRequest request) {
    bool same = *cached && is_same_table(*cached, &request);
    if (!same || request.columns & ~(*cached)->request.columns) {
        if (same) request.columns |= (*cached)->request.columns;
        release(*cached);
        *cached = NULL;
        SharedTable *table = read_shared(source->cx, &request);
        release(*cached); /* a view may have made calls of its own */
        *cached = table;
    }
    source->state->tables[request.of_balances] = *cached;
    return *cached && context_defer(source->cx, release, retain(*cached)) ? &(*cached)->rows : NULL;
}

size_t source_table_bytes(const Source *source) {
    enum { CACHE_AND_SOURCE = 2 };
    size_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(source->state->tables); i++) {
        const SharedTable *table = source->state->tables[i];
        if (table && table->references <= CACHE_AND_SOURCE) bytes += context_bytes(table->cx);
    }
    return bytes;
}

/* The position in the dictionary's `met` of each of the addresses. */
static uint32_t *meet(Dictionary *dictionary, const KeyTable *addresses) {
    uint32_t *positions = NEW(dictionary->cx, uint32_t, addresses->count);
    return positions && key_table_merge(&dictionary->met, addresses, positions) ? positions : NULL;
}

typedef struct {
    Context *cx;
    Chunk *chunks;
    const uint32_t *ids;
} Renumbering;

static void renumber_copy(void *arg, size_t task, int worker) {
    (void)worker;
    const Renumbering *work = arg;
    Chunk *chunk = &work->chunks[task];
    for (Blob *blob = &chunk->blobs[FIELD_FROM]; blob <= &chunk->blobs[FIELD_TO]; blob++) {
        uint8_t *copy = memory_new(work->cx, blob->capacity = blob->size, 1);
        if (!copy) return;
        blob->bytes = blob->size ? memcpy(copy, blob->bytes, blob->size) : copy;
    }
    chunk_renumber(work->cx, chunk, work->ids);
}

/* Lists the chunks with the dictionary's ids. Its last table may lend it its addresses. */
static bool adopt(Dictionary *dictionary, const TableRows *rows, bool is_last, ChunkList *chunks) {
    Context *cx = dictionary->cx;
    bool lends = is_last && !dictionary->met.count;
    uint32_t *ids = lends ? NULL : meet(dictionary, &rows->addresses);
    if (lends) dictionary->met = rows->addresses;
    dictionary->met.cx = cx;
    if (failed(cx) || !dictionary_resolve(dictionary)) return false;
    for (uint32_t i = 0; ids && dictionary->ids && i < rows->addresses.count; i++)
        ids[i] = dictionary->ids[ids[i]];
    Renumbering work = {cx, .ids = lends ? dictionary->ids : ids};
    *chunks = rows->chunks;
    if (!work.ids || !chunks->count) return true;
    work.chunks = NEW(cx, Chunk, chunks->capacity = chunks->count);
    if (!work.chunks) return false;
    chunks->items = memcpy(work.chunks, chunks->items, chunks->count * sizeof *work.chunks);
    return parallel_for(cx, chunks->count, renumber_copy, &work);
}

bool tables_read(Source *source, TableCache *cache, const Relation *balances) {
    SourceState *state = source->state;
    bool has_ledger = state->store;
    TableRequest own = {state->relation, false, state->columns | cache->columns, has_ledger,
                        source->decimals};
    const TableRows *transfers = NULL, *holders = NULL;
    if (!state->relation.is_ledger && !(transfers = find_rows(source, &cache->transfers, own)))
        return false;
    if (transfers) own.decimals = transfers->decimals;
    if (balances) {
        holders = find_rows(source, &cache->balances,
                            (TableRequest){*balances, true, WITH_VALUE, has_ledger, own.decimals});
        if (!holders) return false;
        own.decimals = holders->decimals;
    }
    if (transfers && transfers->decimals < own.decimals &&
        !(transfers = find_rows(source, &cache->transfers, own)))
        return false;
    if (!has_ledger) source->decimals = source->value_decimals = own.decimals;
    source->has_values = !transfers || transfers->has_values;
    state->hides_decimals = transfers && transfers->hides_decimals;
    return (!transfers || adopt(state->dictionary, transfers, !holders, &state->chunks)) &&
           (!holders || adopt(state->dictionary, holders, true, &state->balance_chunks));
}
