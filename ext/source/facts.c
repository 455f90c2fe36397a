/* What can be said about a source as a whole. */
#include "base/decimal.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "ledger/import_log.h"
#include "source/state.h"

static bool require_span(Source *source, Span span, const char *purpose, const char *what,
                         const char *remedy) {
    if (!span.missing) return true;
    if (span.missing == source->rows)
        return fail(source->cx, "%s has no %ss, needed for %s%s", source->name, what, purpose,
                    remedy);
    return fail(source->cx, "%,lld of the %,lld rows of %s have no %s, needed for %s%s",
                span.missing, source->rows, source->name, what, purpose, remedy);
}

bool source_require(Source *source, unsigned columns, const char *purpose) {
    if (columns & WITH_VALUE && !source->has_values)
        return fail(source->cx, "%s has no value column, needed for %s", source->name, purpose);
    const char *remedy = source->state->relation.is_ledger && !source->block.missing
                             ? "; import with 'block_times=table', or UPDATE block_timestamp"
                             : "";
    return (!(columns & WITH_TIME) ||
            require_span(source, source->time, purpose, "time", remedy)) &&
           (!(columns & WITH_BLOCK) ||
            require_span(source, source->block, purpose, "block number", ""));
}

bool source_require_whole_days(Source *source, int64_t seconds, const char *what) {
    if (!source->has_counts || seconds == NO_NUMBER || seconds % SECONDS_PER_DAY == 0) return true;
    return fail(
        source->cx,
        "%s cuts through a day, but rows of %s are sums of several transfers "
        "(transfer_count is above 1); use whole UTC days, or import the transfers themselves",
        what, source->name);
}

const Sum *source_units(Source *source, const char *tokens) {
    Sum *units = NEW_ZEROED(source->cx, Sum, 1);
    Decimal wanted, got;
    if (!units) return NULL;
    if (!decimal_scan(tokens, strlen(tokens), &wanted) || wanted.negative) {
        context_fail(source->cx, SQLITE_ERROR, "%Q is not an amount of tokens", tokens);
        return NULL;
    }
    if (source->state->hides_decimals && decimal_to_double(&wanted) > 0) {
        context_fail(
            source->cx, SQLITE_ERROR,
            "%s is in base units, so %s tokens cannot be compared with it; lend it a ledger's "
            "decimals with the argument ledger, or give it amount in place of value",
            source->name, tokens);
        return NULL;
    }
    ParseResult result = decimal_to_words(&wanted, source->decimals, units->limb, WIDE_LIMBS);
    if (result == PARSE_TOO_LARGE || sum_is_negative(units->limb, WIDE_LIMBS)) {
        memset(units, 0xff, sizeof *units); /* more than any sum */
        units->limb[WIDE_LIMBS - 1] = INT64_MAX;
    } else if (result == PARSE_ROUNDED) {
        char text[SUM_TEXT_SIZE];
        decimal_scan(text, sum_format(units->limb, WIDE_LIMBS, source->decimals, text), &got);
        words_multiply_add(units->limb, WIDE_LIMBS, 1, decimal_compare(&got, &wanted) < 0);
    }
    return units;
}

uint64_t chunks_fingerprint(const ChunkList *chunks) {
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < chunks->count; i++) fingerprint += chunks->items[i].header.fingerprint;
    return fingerprint;
}

double chunks_volume(const ChunkList *chunks) {
    double volume = 0;
    for (size_t i = 0; i < chunks->count; i++) volume += chunks->items[i].header.volume;
    return volume;
}

uint64_t source_fingerprint(Source *source) {
    return chunks_fingerprint(&source->state->chunks);
}

typedef struct {
    bool started;
    uint32_t candidates[2]; /* NO_ID once a row lacks one */
} WalletSearch;

static void rule_out_wallets(void *arg, const Transfers *batch) {
    WalletSearch *search = arg;
    if (!search->started) *search = (WalletSearch){true, {batch->from[0], batch->to[0]}};
    for (uint32_t *id = search->candidates; id < search->candidates + 2; id++)
        for (size_t i = 0; i < batch->size && *id != NO_ID; i++)
            if (batch->from[i] != *id && batch->to[i] != *id) *id = NO_ID;
}

/* Chunk by chunk, as the first nearly always settles it. */
static uint32_t find_sole_wallet(Source *source) {
    const ChunkList *chunks = &source->state->chunks;
    WalletSearch search = {false, {NO_ID, NO_ID}};
    if (source->rows < FEWEST_WALLET_ROWS) return NO_ID;
    for (size_t i = 0; i < chunks->count; i++)
        if (!scan_chunks(source, &(ChunkList){&chunks->items[i], 1, 1}, &ALL_TRANSFERS, 0,
                         rule_out_wallets, &search) ||
            (search.candidates[0] == NO_ID && search.candidates[1] == NO_ID))
            return NO_ID;
    return search.candidates[search.candidates[0] == NO_ID];
}

const char *source_note(Source *source) {
    Text notes = {.cx = source->cx};
    uint32_t wallet = find_sole_wallet(source);
    if (wallet != NO_ID && !key_equals(source_address(source, wallet), ZERO_ADDRESS))
        text_add(&notes,
                 "one wallet, %s, is in every row, so these are its transfers, not the token's",
                 source_address_text(source, wallet));
    if (source->state->store) text_add_note(&notes, import_log_note(source->state->store));
    return notes.chars;
}
