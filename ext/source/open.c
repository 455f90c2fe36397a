#include "source/open.h"

#include "base/decimal.h"
#include "ledger/contents.h"
#include "source/state.h"

#include <math.h>

static bool open_snapshots(Source *source) {
    SourceState *state = source->state;
    state->snapshots = snapshots_read(state->store);
    if (!state->snapshots) return false;
    state->snapshot_count = (size_t)state->store->state.snapshots;
    state->snapshot_chunks = NEW_ZEROED(source->cx, ChunkList, state->snapshot_count);
    for (size_t i = 0; state->snapshot_chunks && i < state->snapshot_count; i++)
        snapshot_chunks(state->store, &state->snapshots[i], &state->snapshot_chunks[i]);
    return !failed(source->cx);
}

static bool open_ledger(Source *source, const Relation *ledger) {
    SourceState *state = source->state;
    Store *store = state->store = store_open(source->cx, ledger->db, ledger->schema, ledger->name);
    state->dictionary = store ? dictionary_open(source->cx, store) : NULL;
    Contents contents;
    if (!state->dictionary || !contents_read(store, state->dictionary, &contents)) return false;
    state->ledger_chunks = contents.chunks;
    if (state->relation.is_ledger) state->chunks = contents.chunks;
    source->decimals = store->settings.decimals;
    const char *supply = store->settings.total_supply;
    Decimal decimal;
    if (supply && decimal_scan(supply, strlen(supply), &decimal))
        source->total_supply = decimal_to_double(&decimal);
    return open_snapshots(source);
}

static bool open_dictionary(Source *source, sqlite3 *db, const char *lender) {
    const Relation *own = &source->state->relation;
    Relation lent;
    if (lender && !relation_require_ledger(source->cx, db, "ledger", lender, &lent)) return false;
    if (lender && own->is_ledger &&
        (strcmp(lent.name, own->name) != 0 || strcmp(lent.schema, own->schema) != 0))
        return fail(source->cx, "ledger: %s is a ledger itself, and cannot borrow from %s",
                    own->name, lender);
    if (lender || own->is_ledger) return open_ledger(source, lender ? &lent : own);
    return (source->state->dictionary = dictionary_open(source->cx, NULL)) != NULL;
}

static bool read_tables(Source *source, sqlite3 *db, const SourceRequest *request) {
    const char *balances = request->balances;
    SourceState *state = source->state;
    bool automatic = balances && sqlite3_stricmp(balances, "auto") == 0;
    state->net_balances = balances && sqlite3_stricmp(balances, "net") == 0;
    for (size_t i = 0; automatic && i < state->snapshot_count; i++)
        if (snapshot_is_dated(&state->snapshots[i]))
            state->columns |= WITH_VALUE | WITH_TIME | WITH_BLOCK;
    if (!balances || automatic || state->net_balances)
        return state->relation.is_ledger || tables_read(source, request->tables, NULL);
    Relation table;
    if (!relation_find(source->cx, db, balances, &table))
        return fail(source->cx,
                    "balances is %Q, but must be auto, net, or the name of a table or "
                    "view with address and balance",
                    balances);
    state->balance_table = table.name;
    return tables_read(source, request->tables, &table);
}

static void summarise(Source *source) {
    const SourceState *state = source->state;
    double holdings = chunks_volume(&state->balance_chunks);
    bool may_roll = false;
    for (size_t i = 0; i < state->snapshot_count; i++) {
        holdings = fmax(holdings, chunks_volume(&state->snapshot_chunks[i]));
        may_roll |= snapshot_is_dated(&state->snapshots[i]);
    }
    /* Rolling a lent snapshot reads the ledger's values too. */
    double volume =
        fmax(chunks_volume(&state->chunks), may_roll ? chunks_volume(&state->ledger_chunks) : 0);
    source->limbs = holdings + volume < 0x1p126 ? NARROW_LIMBS : WIDE_LIMBS;
    source->address_count = state->dictionary->count;
    for (size_t i = 0; i < state->chunks.count; i++)
        source->rows += (int64_t)state->chunks.items[i].header.rows;
    int64_t last_id = MAX(chunks_span(&state->chunks, FIELD_FROM).last,
                          chunks_span(&state->chunks, FIELD_TO).last);
    source->transfer_ids = source->rows ? (uint32_t)last_id + 1 : 0;
    source->has_counts = chunks_span(&state->chunks, FIELD_TRANSFERS).last > 1;
    source->has_rounding = chunks_span(&state->chunks, FIELD_ROUNDING).last > 0;
    source->time = chunks_span(&state->chunks, FIELD_TIME);
    source->block = chunks_span(&state->chunks, FIELD_BLOCK);
    source->log_index = chunks_span(&state->chunks, FIELD_LOG_INDEX);
}

Source *source_open(Context *cx, sqlite3 *db, const SourceRequest *request) {
    Source *source = NEW(cx, Source, 1);
    SourceState *state = NEW_ZEROED(cx, SourceState, 1);
    if (!source || !state || !relation_require(cx, db, "source", request->name, &state->relation))
        return NULL;
    *source =
        (Source){cx, state->relation.name, .has_values = true, .total_supply = NAN, .state = state};
    state->columns = request->columns | WITH_COUNT | WITH_ROUNDING;
    if (!open_dictionary(source, db, request->ledger) || !read_tables(source, db, request))
        return NULL;
    summarise(source);
    if (source->address_count <= MAX_KEYS) return source;
    context_fail(cx, SQLITE_TOOBIG,
                 "%s has %,lld addresses, and an analysis takes at most %,d; copy a part of it to "
                 "another ledger",
                 source->name, (long long)source->address_count, MAX_KEYS);
    return NULL;
}
