#include "source/balances.h"

#include "base/cpu.h"
#include "base/text.h"
#include "ledger/contents.h"
#include "source/tally.h"

#include <stdlib.h>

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
    WITH_LIMBS(((Tally *)arg)->source->limbs, add_listed, arg, *batch);
}

/* 1 to apply a row, -1 to undo it, 0 to leave it. */
static inline int direction_of(const Tally *tally, const Transfers *batch, size_t i) {
    int64_t time = batch->time ? batch->time[i] : NO_NUMBER;
    int64_t block = batch->block ? batch->block[i] : NO_NUMBER;
    return ((tally->by_block ? block : time) < tally->until) -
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

static void add_holding_doubt(void *arg, const Transfers *batch) {
    for (size_t i = 0; i < batch->size; i++)
        ((Tally *)arg)->doubt[batch->to[i]] += rounding_error(batch->rounding[i]);
}

static bool is_rounded(const ChunkList *chunks) {
    return chunks && chunks_span(chunks, FIELD_ROUNDING).last > 0;
}

/* A view cannot show which of a ledger's values were rounded, so the ledger says. */
static const ChunkList *lent_chunks(const SourceState *state) {
    return state->relation.is_ledger ? NULL : &state->ledger_chunks;
}

bool tally_scan_rounding(const Tally *tally, unsigned columns,
                         void (*visit)(void *arg, const Transfers *batch), void *arg) {
    Source *source = tally->source;
    const ChunkList *lists[] = {&source->state->chunks, lent_chunks(source->state)};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (is_rounded(lists[i]) &&
            !scan_chunks(source, lists[i], &ALL_TRANSFERS, columns | WITH_ROUNDING, visit, arg))
            return false;
    return true;
}

static bool ends_early(const Tally *tally) {
    return tally->until <= (tally->by_block ? tally->source->block : tally->source->time).last;
}

/* What direction_of reads. */
static unsigned place_columns(const Tally *tally) {
    unsigned columns = !ends_early(tally) ? 0 : tally->by_block ? WITH_BLOCK : WITH_TIME;
    return tally->snapshot ? columns | snapshot_columns(tally->snapshot) : columns;
}

bool tally_find_doubt(Tally *tally) {
    Source *source = tally->source;
    bool listed = is_rounded(tally->holdings);
    if (!listed && !is_rounded(&source->state->chunks) && !is_rounded(lent_chunks(source->state)))
        return true;
    tally->doubt = NEW_ZEROED(source->cx, double, source->address_count);
    return tally->doubt &&
           tally_scan_rounding(tally, place_columns(tally), add_transfer_doubt, tally) &&
           (!listed || scan_chunks(source, tally->holdings, &ALL_TRANSFERS, WITH_ROUNDING,
                                   add_holding_doubt, tally));
}

static bool roll(Tally *tally) {
    Source *source = tally->source;
    if (tally->snapshot && !ends_early(tally) &&
        snapshot_includes(tally->snapshot, source->time.last, source->block.last))
        return true;
    return source_require(source, WITH_VALUE, "balances") &&
           source_scan(source, &ALL_TRANSFERS, place_columns(tally) | WITH_VALUE, apply_transfers,
                       tally);
}

/* A snapshot leaves out a mint source, whose true figure is minus the supply. From zero, undoing a
 * mint would make it a holder, so it starts further below zero than the whole volume can lift it.
 */
static void sink_mint_sources(const Tally *tally) {
    int limbs = tally->source->limbs;
    for (uint32_t i = 0; i < tally->labels->count; i++) {
        uint32_t id = tally->labels->items[i].id;
        uint64_t *value = tally->values + (size_t)id * limbs;
        if (sum_is_zero(value, limbs) && tally_is_mint(tally, id))
            value[limbs - 1] = (uint64_t)(INT64_MIN / 2);
    }
}

bool tally_take(Tally *tally, int snapshot) {
    Source *source = tally->source;
    const SourceState *state = source->state;
    tally->origin = state->net_balances ? "net flows" : "the transfers";
    if (state->balance_table) {
        tally->origin = text_format(source->cx, "the table %s", state->balance_table);
        tally->holdings = &state->balance_chunks;
    } else if (snapshot >= 0) {
        const Snapshot *chosen = &state->snapshots[snapshot];
        tally->origin = snapshot_words(source->cx, chosen);
        tally->holdings = &state->snapshot_chunks[snapshot];
        tally->snapshot = snapshot_is_dated(chosen) ? chosen : NULL;
    }
    tally->values = NEW_ZEROED(source->cx, uint64_t, (size_t)source->address_count * source->limbs);
    if (!tally->values || (tally->holdings && !scan_chunks(source, tally->holdings, &ALL_TRANSFERS,
                                                           WITH_VALUE, add_holdings, tally)))
        return false;
    if (tally->snapshot) sink_mint_sources(tally);
    return !tally_rolls(tally) || roll(tally);
}

bool tally_is_mint(const Tally *tally, uint32_t id) {
    const Label *label = labels_find(tally->labels, id);
    return label &&
           (label_is(label, "mint") || key_equals(source_address(tally->source, id), ZERO_ADDRESS));
}

enum { WORST_SHOWN = 3 };

static bool owes_more(const Tally *tally, uint32_t a, uint32_t b) {
    size_t limbs = tally->source->limbs;
    int order = sum_compare(tally->values + a * limbs, tally->values + b * limbs, (int)limbs);
    return order ? order < 0 : a < b;
}

static void add_worst_debts(Text *text, const Tally *tally, const uint32_t *debtors,
                            uint32_t count) {
    Source *source = tally->source;
    uint32_t worst[WORST_SHOWN + 1] = {0};
    for (uint32_t i = 0; i < count; i++) {
        size_t place = MIN(i, WORST_SHOWN);
        for (; place && owes_more(tally, debtors[i], worst[place - 1]); place--)
            worst[place] = worst[place - 1];
        worst[place] = debtors[i];
    }
    for (uint32_t i = 0; i < MIN(count, WORST_SHOWN); i++)
        text_add(text, "%s%s by %.10g", i ? ", " : "", source_address_text(source, worst[i]),
                 -sum_to_tokens(tally->values + (size_t)worst[i] * source->limbs, source->limbs,
                                source->decimals));
}

/* Text is taken to be exact, but may have been printed from floats. */
static bool look_like_rounding(const Tally *tally, const uint32_t *debtors, uint32_t count) {
    const Source *source = tally->source;
    double owed = 0;
    for (uint32_t i = 0; i < count; i++)
        owed -= sum_to_double(tally->values + (size_t)debtors[i] * source->limbs, source->limbs);
    return !source->state->relation.is_ledger && !tally->doubt &&
           owed < 1e-14 * chunks_volume(&source->state->chunks);
}

static const char *explain_debts(const Tally *tally, const Balances *balances,
                                 const uint32_t *debtors) {
    Text text = {.cx = tally->source->cx};
    bool one = balances->negative == 1;
    if (balances->from_transfers)
        text_add(&text, "the history is partial, so ownership cannot be measured: ");
    else
        text_add(&text, "%s does not fit the transfers: ", balances->origin);
    text_add(&text, "%,lld address%s below zero (", (long long)balances->negative,
             one ? " goes" : "es go");
    add_worst_debts(&text, tally, debtors, balances->negative);
    text_add(&text, "); ");
    if (look_like_rounding(tally, debtors, balances->negative))
        text_add(&text, "if the amounts were rounded, cast them AS REAL in a view; otherwise ");
    text_add(&text,
             "%s, give a minting address the label kind mint, or pass balances='net' to "
             "count positive net flows",
             balances->from_transfers ? "import a balance snapshot"
                                      : "check its date and that it lists every holder");
    return text.chars;
}

/* As after a reorganisation: the ledger now ends before the transfers that the snapshot closed. */
static bool outlasts_ledger(const Tally *tally) {
    const SourceState *state = tally->source->state;
    if (tally->snapshot || state->balance_table) return false;
    const Snapshot *undated = &state->snapshots[tally->holdings - state->snapshot_chunks];
    return chunks_span(&state->ledger_chunks, FIELD_BLOCK).last < undated->closing_block ||
           chunks_span(&state->ledger_chunks, FIELD_TIME).last < undated->closing_time;
}

/* If the snapshot is over a week from any transfer, and was rolled: where that stretch ends. */
static int64_t end_of_silence(const Tally *tally) {
    int64_t time = tally->snapshot ? tally->snapshot->time : NO_NUMBER;
    Span known = tally->source->time;
    if (time == NO_NUMBER) return NO_NUMBER;
    if (!tally->applied && !tally->by_block && tally->until != INT64_MAX) {
        if (llabs(tally->until - time) <= SECONDS_PER_WEEK) return NO_NUMBER;
        if (known.last == NO_NUMBER) return MAX(time, tally->until);
    } else if (!tally->applied || known.last == NO_NUMBER) {
        return NO_NUMBER;
    }
    bool is_far = time < known.first - SECONDS_PER_WEEK || time > known.last + SECONDS_PER_WEEK;
    return is_far ? MAX(time, known.first) : NO_NUMBER;
}

static const char *note_holdings(const Tally *tally) {
    Source *source = tally->source;
    Text notes = {.cx = source->cx};
    double covered =
        sum_to_tokens(tally->listed.limb, source->limbs, source->decimals) / source->total_supply;
    if (covered < 0.999)
        text_add(&notes, "the holder list covers only %.1f%% of total_supply",
                 floor(1000 * covered) / 10);
    if (outlasts_ledger(tally))
        text_add_note(&notes,
                      "the undated snapshot reflects later transfers that have been deleted");
    int64_t end = end_of_silence(tally);
    if (end != NO_NUMBER)
        text_add_item(&notes, "; ",
                      "the snapshot was rolled across a stretch before %s for which "
                      "there are no transfers",
                      time_words(source->cx, end));
    return notes.chars;
}

Balances tally_conclude(const Tally *tally, const uint32_t *debtors, uint32_t count) {
    Context *cx = tally->source->cx;
    Balances balances = {.origin = tally->origin,
                         .from_transfers = !tally->holdings,
                         .uses_transfers = tally->applied > 0,
                         .negative = count};
    Text notes = {.cx = cx};
    if (tally->holdings) text_add_note(&notes, note_holdings(tally));
    if (tally->dust)
        text_add_item(&notes, "; ",
                      "%,lld %s within the rounding of the amounts, and %s as nothing",
                      (long long)tally->dust, tally->dust == 1 ? "balance is" : "balances are",
                      tally->dust == 1 ? "counts" : "count");
    balances.note = notes.chars;
    if (tally->holdings && tally->applied)
        balances.origin = text_format(cx, "%s, rolled through %,lld transfer%s", tally->origin,
                                      tally->applied, tally->applied == 1 ? "" : "s");
    if (count && tally->source->state->net_balances)
        balances.note = text_format(cx,
                                    "these are net flows, not holdings: %,lld addresses "
                                    "that sent more than they received are left out",
                                    (long long)count);
    else if (count)
        balances.refusal = explain_debts(tally, &balances, debtors);
    return balances;
}

/* Concludes, and sets what is forgiven or negative to nothing. */
static Balances settle(Tally *tally) {
    Source *source = tally->source;
    int limbs = source->limbs;
    uint32_t *debtors = NULL, count = 0;
    size_t capacity = 0;
    for (uint32_t id = 0; tally_rolls(tally) && id < source->address_count; id++) {
        uint64_t *value = tally->values + (size_t)id * limbs;
        if (tally_forgives(tally, id)) {
            tally->dust += tally_is_dust(tally, id);
            sum_clear(value, limbs);
        }
        if (!sum_is_negative(value, limbs)) continue;
        if (tally_is_mint(tally, id))
            sum_clear(value, limbs);
        else if (RESERVE(source->cx, debtors, capacity, (size_t)count + 1))
            debtors[count++] = id;
    }
    Balances balances = tally_conclude(tally, debtors, count);
    for (uint32_t i = 0; i < count; i++)
        sum_clear(tally->values + (size_t)debtors[i] * limbs, limbs);
    memory_free(debtors);
    return balances;
}

Balances *source_balances(Source *source, const Labels *labels, int64_t until) {
    Context *cx = source->cx;
    Balances *balances = NEW_ZEROED(cx, Balances, 1);
    bool by_time = until != NO_NUMBER && !source->state->balance_table;
    if (!balances || (by_time && !(source_require(source, WITH_TIME, "until") &&
                                   source_require_whole_days(source, until, "until"))))
        return NULL;
    Tally tally = {source, labels, .until = by_time ? until : INT64_MAX};
    const SnapshotChoice *choice = snapshots_choose(source, &(Moments){&tally.until, 1, false});
    if (!choice) return NULL;
    balances->refusal = choice->refusal;
    if (balances->refusal) return balances;

    if (!tally_take(&tally, choice->index) || (tally.applied && !tally_find_doubt(&tally)))
        return NULL;
    *balances = settle(&tally);
    if (tally.holdings) balances->fingerprint = chunks_fingerprint(tally.holdings);
    memory_free(tally.doubt);
    if (balances->refusal)
        memory_free(tally.values);
    else
        balances->values = tally.values;
    return failed(cx) ? NULL : balances;
}
