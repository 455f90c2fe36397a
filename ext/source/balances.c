#include "source/balances.h"

#include "base/cpu.h"
#include "base/text.h"
#include "ledger/contents.h"
#include "source/snapshot_choice.h"

#include <math.h>

typedef struct {
    Source *source;
    uint64_t *values;
    double
        *doubt; /* by id, how far rounding may have moved a balance; NULL if nothing is rounded */
    const Snapshot *snapshot; /* NULL: start from nothing */
    int64_t until;
    int64_t applied;
    Sum listed; /* the total of the snapshot or table */
} Tally;

ALWAYS_INLINE void add_listed(Tally *tally, Transfers batch, int limbs) {
    uint64_t *values = tally->values;
    Sum listed = {{0}};
    for (size_t i = 0; i < batch.size; i++) {
        __builtin_prefetch(
            values + (size_t)batch.to[MIN(i + PREFETCH_ROWS, batch.size - 1)] * limbs, 1);
        sum_add(values + (size_t)batch.to[i] * limbs, batch.value + i * limbs, limbs);
        sum_add(listed.limb, batch.value + i * limbs, limbs);
    }
    sum_add(tally->listed.limb, listed.limb, limbs);
}

static void add_holdings(void *arg, const Transfers *batch) {
    if (((Tally *)arg)->source->limbs == NARROW_LIMBS)
        add_listed(arg, *batch, NARROW_LIMBS);
    else
        add_listed(arg, *batch, WIDE_LIMBS);
}

/* 1 to apply a row, -1 to undo it, 0 to leave it. */
static inline int direction_of(const Tally *tally, const Transfers *batch, size_t i) {
    int64_t time = batch->time ? batch->time[i] : NO_NUMBER;
    int64_t block = batch->block ? batch->block[i] : NO_NUMBER;
    return (time < tally->until) -
           (tally->snapshot && snapshot_includes(tally->snapshot, time, block));
}

static void apply_transfers(void *arg, const Transfers *batch) {
    Tally *tally = arg;
    int limbs = tally->source->limbs;
    uint64_t *values = tally->values;
    int64_t applied = 0;
    for (size_t i = 0; i < batch->size; i++) {
        size_t ahead = MIN(i + PREFETCH_ROWS, batch->size - 1);
        __builtin_prefetch(values + (size_t)batch->from[ahead] * limbs, 1);
        __builtin_prefetch(values + (size_t)batch->to[ahead] * limbs, 1);
        int direction = direction_of(tally, batch, i);
        if (!direction) continue;
        size_t payer = direction > 0 ? batch->from[i] : batch->to[i];
        size_t payee = direction > 0 ? batch->to[i] : batch->from[i];
        sum_subtract(values + payer * limbs, batch->value + i * limbs, limbs);
        sum_add(values + payee * limbs, batch->value + i * limbs, limbs);
        applied++;
    }
    tally->applied += applied;
}

static void add_transfer_doubt(void *arg, const Transfers *batch) {
    Tally *tally = arg;
    for (size_t i = 0; i < batch->size; i++) {
        if (!batch->rounding[i] || batch->from[i] == batch->to[i] || !direction_of(tally, batch, i))
            continue;
        tally->doubt[batch->from[i]] += rounding_error(batch->rounding[i]);
        tally->doubt[batch->to[i]] += rounding_error(batch->rounding[i]);
    }
}

/* A listed balance is real however small; it is in doubt only once transfers are set against it. */
static void add_holding_doubt(void *arg, const Transfers *batch) {
    for (size_t i = 0; i < batch->size; i++)
        ((Tally *)arg)->doubt[batch->to[i]] += rounding_error(batch->rounding[i]);
}

static bool add_doubt(Tally *tally, const ChunkList *chunks, unsigned columns,
                      void (*add)(void *, const Transfers *)) {
    Source *source = tally->source;
    if (!chunks || chunks_span(chunks, FIELD_ROUNDING).last <= 0) return true;
    if (!tally->doubt) tally->doubt = NEW_ZEROED(source->cx, double, source->address_count);
    return tally->doubt &&
           scan_chunks(source, chunks, &ALL_TRANSFERS, columns | WITH_ROUNDING, add, tally);
}

/* A view cannot show which of a ledger's values were rounded, so the ledger says. */
static bool forgive_rounding(Tally *tally, const ChunkList *holdings, unsigned columns) {
    Source *source = tally->source;
    const SourceState *state = source->state;
    if (!add_doubt(tally, &state->chunks, columns, add_transfer_doubt) ||
        !add_doubt(tally, state->relation.is_ledger ? NULL : &state->ledger_chunks, columns,
                   add_transfer_doubt) ||
        !add_doubt(tally, holdings, 0, add_holding_doubt))
        return false;
    for (size_t id = 0; tally->doubt && id < source->address_count; id++) {
        uint64_t *value = tally->values + id * source->limbs;
        if (tally->doubt[id] > 0 && fabs(sum_to_double(value, source->limbs)) < tally->doubt[id])
            sum_clear(value, source->limbs);
    }
    memory_free(tally->doubt);
    return true;
}

static bool roll(Tally *tally, const ChunkList *holdings) {
    Source *source = tally->source;
    const Snapshot *snapshot = tally->snapshot;
    bool ends_early = tally->until <= source->time.last;
    if (snapshot && !ends_early &&
        snapshot_includes(snapshot, source->time.last, source->block.last))
        return true;
    unsigned columns = ends_early || (snapshot && snapshot->block == NO_NUMBER) ? WITH_TIME : 0;
    if (snapshot && snapshot->block != NO_NUMBER) columns |= WITH_BLOCK;
    return source_require(source, WITH_VALUE, "balances") &&
           source_scan(source, &ALL_TRANSFERS, columns | WITH_VALUE, apply_transfers, tally) &&
           (!tally->applied || forgive_rounding(tally, holdings, columns));
}

enum { WORST_SHOWN = 3 };

typedef struct {
    uint32_t id;
    double tokens;
} Debt;

/* Sets every negative balance to nothing, and lists the worst that are not mint sources. */
static uint32_t clear_debts(Source *source, const Labels *labels, uint64_t *values,
                            Debt worst[WORST_SHOWN]) {
    uint32_t count = 0;
    int limbs = source->limbs;
    for (uint32_t id = 0; id < source->address_count; id++) {
        uint64_t *value = values + (size_t)id * limbs;
        if (!sum_is_negative(value, limbs)) continue;
        Debt debt = {id, sum_to_tokens(value, limbs, source->decimals)};
        sum_clear(value, limbs);
        const Label *label = labels_find(labels, id);
        if (label &&
            (label_is(label, "mint") || key_equals(source_address(source, id), ZERO_ADDRESS)))
            continue;
        size_t place = MIN(count, WORST_SHOWN);
        for (; place && debt.tokens < worst[place - 1].tokens; place--)
            if (place < WORST_SHOWN) worst[place] = worst[place - 1];
        if (place < WORST_SHOWN) worst[place] = debt;
        count++;
    }
    return count;
}

static const char *explain_debts(Source *source, const Balances *balances, const Debt *worst) {
    Text text = {.cx = source->cx};
    bool one = balances->negative == 1;
    if (balances->from_transfers)
        text_add(&text, "the history is partial, so ownership cannot be measured: ");
    else
        text_add(&text, "%s does not fit the transfers: ", balances->origin);
    text_add(&text, "%,lld address%s below zero (", (long long)balances->negative,
             one ? " goes" : "es go");
    for (uint32_t i = 0; i < MIN(balances->negative, WORST_SHOWN); i++)
        text_add(&text, "%s%s by %.10g", i ? ", " : "", source_address_text(source, worst[i].id),
                 -worst[i].tokens);
    text_add(&text,
             "); %s, give a minting address the label kind mint, or pass balances='net' to "
             "count positive net flows",
             balances->from_transfers ? "import a balance snapshot"
                                      : "check its date and that it lists every holder");
    return text.chars;
}

static void settle_debts(Source *source, const Labels *labels, Balances *balances) {
    Debt worst[WORST_SHOWN] = {{0}};
    balances->negative = clear_debts(source, labels, balances->values, worst);
    if (!balances->negative) return;
    if (source->state->net_balances) {
        balances->note = text_format(source->cx,
                                     "these are net flows, not holdings: %,lld addresses "
                                     "that sent more than they received are left out",
                                     (long long)balances->negative);
        return;
    }
    balances->refusal = explain_debts(source, balances, worst);
    memory_free(balances->values);
    balances->values = NULL;
}

static const char *note_holdings(const Tally *tally) {
    Source *source = tally->source;
    Text notes = {.cx = source->cx};
    double covered =
        sum_to_tokens(tally->listed.limb, source->limbs, source->decimals) / source->total_supply;
    if (covered < 0.999)
        text_add(&notes, "the holder list covers only %.1f%% of total_supply",
                 floor(1000 * covered) / 10);
    int64_t time = tally->snapshot ? tally->snapshot->time : NO_NUMBER;
    if (tally->applied && time != NO_NUMBER &&
        (time < source->time.first - SECONDS_PER_WEEK ||
         time > source->time.last + SECONDS_PER_WEEK))
        text_add_item(&notes, "; ",
                      "the snapshot was rolled across a stretch before %s for which "
                      "there are no transfers",
                      time_words(source->cx, MAX(time, source->time.first)));
    return notes.chars;
}

/* The balances to start from; NULL for none. */
static const ChunkList *choose_holdings(Source *source, int64_t until, Tally *tally,
                                        Balances *balances) {
    const SourceState *state = source->state;
    if (state->balance_table) {
        balances->origin = text_format(source->cx, "the table %s", state->balance_table);
        return &state->balance_chunks;
    }
    if (state->net_balances || !state->snapshot_count) {
        balances->origin = state->net_balances ? "net flows" : "the transfers";
        balances->from_transfers = true;
        return NULL;
    }
    int index = snapshot_choose(source, until, &balances->refusal);
    if (index < 0) return NULL;
    balances->origin = snapshot_words(source->cx, &state->snapshots[index]);
    if (snapshot_is_dated(&state->snapshots[index])) tally->snapshot = &state->snapshots[index];
    return &state->snapshot_chunks[index];
}

Balances *source_balances(Source *source, const Labels *labels, int64_t until) {
    Context *cx = source->cx;
    Balances *balances = NEW_ZEROED(cx, Balances, 1);
    bool by_time = until != NO_NUMBER && !source->state->balance_table;
    if (!balances || (by_time && !source_require(source, WITH_TIME, "until"))) return NULL;
    Tally tally = {source, .until = by_time ? until : INT64_MAX};
    const ChunkList *holdings = choose_holdings(source, until, &tally, balances);
    if (failed(cx) || balances->refusal) return failed(cx) ? NULL : balances;

    tally.values = balances->values =
        NEW_ZEROED(cx, uint64_t, (size_t)source->address_count * source->limbs);
    if (!tally.values ||
        (holdings &&
         !scan_chunks(source, holdings, &ALL_TRANSFERS, WITH_VALUE, add_holdings, &tally)) ||
        ((!holdings || tally.snapshot) && !roll(&tally, holdings)))
        return NULL;
    if (holdings) {
        balances->fingerprint = chunks_fingerprint(holdings);
        balances->note = note_holdings(&tally);
        if (tally.applied)
            balances->origin =
                text_format(cx, "%s, rolled through %,lld transfer%s", balances->origin,
                            tally.applied, tally.applied == 1 ? "" : "s");
    }
    balances->uses_transfers = tally.applied > 0;
    if (tally.applied) settle_debts(source, labels, balances);
    return failed(cx) ? NULL : balances;
}
