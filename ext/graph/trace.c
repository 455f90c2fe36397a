#include "graph/trace.h"

#include "base/cpu.h"
#include "graph/lots.h"
#include "graph/ranges.h"
#include "graph/timeline.h"

/* A seed needs no account of what is traced, since all of its balance is. */
enum { SEED = 1, CREATES = 2, LOOK_AHEAD = 12 };

typedef struct {
    double traced;
    uint64_t balance[]; /* never negative */
} Account;

typedef struct {
    Source *source;
    TracePolicy policy;
    const Start *seeds;
    int64_t since; /* NO_NUMBER once the tracing has begun */
    uint8_t *roles;
    uint64_t *accounts; /* haircut */
    Lots lots;          /* FIFO */
    uint32_t *queues;
    uint32_t overspends;
} Replay;

static inline Account *account_of(const Replay *replay, uint32_t address, int limbs) {
    return (Account *)(replay->accounts + (size_t)address * (1 + limbs));
}

/* Takes `value` from the account, and returns the traced part of it. */
ALWAYS_INLINE double withdraw(Replay *replay, Account *account, const uint64_t *value, bool seed,
                              int limbs) {
    double traced = account->traced;
    sum_subtract(account->balance, value, limbs);
    if (sum_is_negative(account->balance, limbs)) {
        sum_clear(account->balance, limbs);
        replay->overspends += !seed;
        account->traced = 0;
        return traced;
    }
    if (traced == 0) return 0;
    /* Both parts by proportion: a difference would lose the digits of a small remainder. */
    double sent = sum_to_double(value, limbs), kept = sum_to_double(account->balance, limbs);
    double proportion = traced / (sent + kept);
    account->traced = proportion * kept;
    return proportion * sent;
}

ALWAYS_INLINE void replay_haircut(Replay *replay, const Transfers *batch, size_t begin, size_t end,
                                  int limbs) {
    for (size_t row = begin; row < end; row++) {
        if (row + LOOK_AHEAD < end) {
            __builtin_prefetch(account_of(replay, batch->from[row + LOOK_AHEAD], limbs), 1);
            __builtin_prefetch(account_of(replay, batch->to[row + LOOK_AHEAD], limbs), 1);
        }
        const uint64_t *value = batch->value + row * limbs;
        uint8_t role = replay->roles[batch->from[row]];
        double moved = 0;
        if (!(role & CREATES))
            moved = withdraw(replay, account_of(replay, batch->from[row], limbs), value,
                             role & SEED, limbs);
        Account *recipient = account_of(replay, batch->to[row], limbs);
        sum_add(recipient->balance, value, limbs);
        recipient->traced += role & SEED ? sum_to_double(value, limbs) : moved;
    }
}

/* The lots of a payment; what the sender cannot cover comes last, untraced. */
static uint32_t draw_lots(Replay *replay, uint32_t sender, const uint64_t *value) {
    Lots *lots = &replay->lots;
    uint8_t role = replay->roles[sender];
    uint32_t paid = role & CREATES ? 0 : lots_take(lots, &replay->queues[sender], value);
    if (role) {
        lots_cash_in(lots, paid, NULL);
        return lots_new(lots, value, role & SEED);
    }
    uint64_t missing[WIDE_LIMBS];
    sum_copy(missing, value, lots->limbs);
    sum_subtract(missing, lots_total(lots, paid), lots->limbs);
    if (sum_is_zero(missing, lots->limbs)) return paid;
    replay->overspends++;
    return lots_join(lots, paid, lots_new(lots, missing, false));
}

static void replay_fifo(Replay *replay, const Transfers *batch, size_t begin, size_t end) {
    Lots *lots = &replay->lots;
    if (!lots_reserve(lots, 2 * (end - begin))) return;
    for (size_t row = begin; row < end; row++) {
        if (row + 2 * (size_t)LOOK_AHEAD < end) {
            __builtin_prefetch(&replay->queues[batch->from[row + 2 * (size_t)LOOK_AHEAD]]);
            __builtin_prefetch(&replay->queues[batch->to[row + 2 * (size_t)LOOK_AHEAD]]);
            lots_prefetch(lots, replay->queues[batch->from[row + LOOK_AHEAD]]);
            lots_prefetch(lots, replay->queues[batch->to[row + LOOK_AHEAD]]);
        }
        uint32_t paid = draw_lots(replay, batch->from[row], batch->value + row * lots->limbs);
        uint32_t *queue = &replay->queues[batch->to[row]];
        *queue = lots_join(lots, *queue, paid);
    }
}

static void replay_rows(Replay *replay, const Transfers *batch, size_t begin, size_t end) {
    if (replay->policy == POLICY_FIFO)
        replay_fifo(replay, batch, begin, end);
    else if (replay->source->limbs == NARROW_LIMBS)
        replay_haircut(replay, batch, begin, end, NARROW_LIMBS);
    else
        replay_haircut(replay, batch, begin, end, WIDE_LIMBS);
}

static void begin_tracing(Replay *replay) {
    replay->since = NO_NUMBER;
    for (uint32_t i = 0; i < replay->seeds->count; i++)
        replay->roles[replay->seeds->states[i]] |= SEED;
}

static void replay_batch(void *arg, const Transfers *batch) {
    Replay *replay = arg;
    size_t early = 0;
    if (replay->since != NO_NUMBER) {
        while (early < batch->size && batch->time[early] < replay->since) early++;
        replay_rows(replay, batch, 0, early);
        if (early < batch->size) begin_tracing(replay);
    }
    replay_rows(replay, batch, early, batch->size);
}

static double traced_holding(Replay *replay, uint32_t address) {
    int limbs = replay->source->limbs;
    bool all = replay->roles[address] == SEED;
    if (replay->policy == POLICY_HAIRCUT) {
        const Account *account = account_of(replay, address, limbs);
        return all ? sum_to_double(account->balance, limbs) : account->traced;
    }
    if (all) return sum_to_double(lots_total(&replay->lots, replay->queues[address]), limbs);
    Sum traced = {{0}};
    lots_cash_in(&replay->lots, replay->queues[address], traced.limb);
    return sum_to_double(traced.limb, limbs);
}

bool trace_funds(Source *source, const Selection *selection, const uint8_t *creates,
                 const Start *seeds, TracePolicy policy, Trace *trace) {
    Context *scratch = context_child(source->cx);
    if (!scratch || !source_require(source, WITH_VALUE, "tracing") ||
        !timeline_require(source, "tracing") ||
        (selection->since != NO_NUMBER && !source_require(source, WITH_TIME, "since")))
        return false;
    size_t count = source->address_count;
    Replay replay = {source,
                     policy,
                     seeds,
                     selection->since,
                     NEW(scratch, uint8_t, count),
                     .lots = {.cx = scratch, .limbs = source->limbs}};
    if (policy == POLICY_HAIRCUT)
        replay.accounts = zeroed_in_ranges(scratch, count * (1 + source->limbs), sizeof(uint64_t));
    else if (lots_reserve(&replay.lots, count))
        replay.queues = NEW_ZEROED(scratch, uint32_t, count);
    if (failed(scratch)) return false;
    for (size_t address = 0; address < count; address++)
        replay.roles[address] = creates[address] ? CREATES : 0;

    Selection history = *selection;
    history.since = NO_NUMBER;
    history.without_zero = history.without_self = true;
    unsigned columns = WITH_VALUE | (replay.since == NO_NUMBER ? 0 : WITH_TIME);
    if (replay.since == NO_NUMBER) begin_tracing(&replay);
    if (!timeline_scan(source, &history, columns, replay_batch, &replay)) return false;
    begin_tracing(&replay); /* in case no transfer came after `since` */

    *trace = (Trace){NEW(source->cx, double, count), replay.overspends};
    for (size_t address = 0; trace->held && address < count && still_going(scratch, address);
         address++)
        trace->held[address] = traced_holding(&replay, address);
    context_free(scratch);
    return !failed(source->cx);
}
