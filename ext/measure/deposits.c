#include "measure/deposits.h"

#include "base/sort.h"

/* What is known of an address. A positive state is an exchange: which it pays, or for a wallet
 * whose it is. */
enum { SENT_NOTHING = 0, RULED_OUT = -1 };
enum { IS_WALLET = 1, IS_LABELLED = 2, PAYS_OUT = 4 };

typedef struct {
    uint32_t id;
    bool sent;
    int64_t place; /* its time or block */
    double amount;
} Event;

typedef struct {
    Context *cx;
    Source *source;
    const DepositRules *rules;
    uint8_t *roles;
    int32_t *states;
    const Label **wallets; /* by exchange */
    Span history;
    Event *events;
    size_t event_count, event_capacity;
} Search;

/* A wallet without an entity is an exchange of its own. */
static uint32_t mark_labels(Search *search, const Labels *labels) {
    uint32_t wallets = 0;
    for (uint32_t i = 0; i < labels->count; i++) {
        const Label *label = &labels->items[i];
        bool is_exchange = label_is(label, "exchange");
        bool pays_out = is_exchange || label_is(label, "mint") || label_is(label, "burn");
        search->roles[label->id] = IS_LABELLED | (pays_out ? PAYS_OUT : 0);
        if (!is_exchange || label_is(label, DEPOSIT_TAG)) continue;
        int32_t exchange =
            1 + (int32_t)(label->entity != NO_ID ? label->entity : labels->entity_count + i);
        search->roles[label->id] |= IS_WALLET;
        search->states[label->id] = exchange;
        search->wallets[exchange] = label;
        wallets++;
    }
    return wallets;
}

static const int64_t *places_of(const Search *search, const Transfers *batch) {
    return search->rules->by_block ? batch->block : batch->time;
}

/* A withdrawal or a mint goes to a customer's own wallet, so it rules the recipient out. */
static void screen_batch(void *arg, const Transfers *batch) {
    Search *search = arg;
    const uint8_t *roles = search->roles;
    int32_t *states = search->states;
    const int64_t *places = places_of(search, batch);
    Span history = search->history;
    for (size_t i = 0; i < batch->size; i++) {
        uint32_t from = batch->from[i], to = batch->to[i];
        span_include(&history, places[i]);
        if (roles[from] & PAYS_OUT && !roles[to]) states[to] = RULED_OUT;
        if (roles[from]) continue;
        int32_t payee = roles[to] & IS_WALLET ? states[to] : RULED_OUT;
        states[from] = states[from] == SENT_NOTHING || states[from] == payee ? payee : RULED_OUT;
    }
    search->history = history;
}

static void collect_batch(void *arg, const Transfers *batch) {
    Search *search = arg;
    const int64_t *places = places_of(search, batch);
    int limbs = search->source->limbs;
    if (!RESERVE(search->cx, search->events, search->event_capacity,
                 search->event_count + 2 * batch->size))
        return;
    for (size_t i = 0; i < batch->size; i++) {
        for (int sent = 0; sent < 2; sent++) {
            uint32_t id = sent ? batch->from[i] : batch->to[i];
            if (search->roles[id] || search->states[id] <= 0) continue;
            search->events[search->event_count++] =
                (Event){id, sent, places[i], sum_to_double(batch->value + i * limbs, limbs)};
        }
    }
}

/* By address and then place. Within one second or block, money arrives before it leaves. */
static uint32_t *order_events(const Search *search) {
    size_t count = search->event_count;
    const Event *events = search->events;
    uint64_t *keys = NEW(search->cx, uint64_t, count);
    uint32_t *order = NEW(search->cx, uint32_t, count);
    if (!keys || !order) return NULL;
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
        keys[i] =
            ((uint64_t)events[i].place - (uint64_t)search->history.first) << 1 | events[i].sent;
    }
    if (!sort_items(search->cx, keys, order, count)) return NULL;
    for (size_t i = 0; i < count; i++) keys[i] = events[order[i]].id;
    return sort_items(search->cx, keys, order, count) ? order : NULL;
}

/* Matches each payment with the oldest receipts that are still fresh, and uses up their amounts.
 * Receipts after the last payment may still be waiting when the history ends, and payments before
 * the first receipt may forward what came before it began: neither counts against the address. */
static bool forwards_all(const Search *search, const uint32_t *order, size_t count,
                         Deposit *deposit) {
    const int64_t delay = search->rules->delay;
    double matched = 0, unexplained = 0, kept = 0;
    size_t oldest = 0, last_sent = 0;
    bool has_received = false;
    for (size_t i = 0; i < count; i++) {
        const Event *payment = &search->events[order[i]];
        has_received |= !payment->sent;
        if (!payment->sent) continue;
        double left = payment->amount;
        for (; oldest < i; oldest++) {
            Event *receipt = &search->events[order[oldest]];
            if (receipt->sent || payment->place - receipt->place > delay) continue;
            double part = MIN(left, receipt->amount);
            receipt->amount -= part;
            left -= part;
            if (receipt->amount > 0) break;
        }
        matched += payment->amount - left;
        deposit->forwards += left < payment->amount;
        if (has_received || payment->place - search->history.first > delay) unexplained += left;
        last_sent = i;
    }
    for (size_t i = 0; i < count; i++) {
        const Event *receipt = &search->events[order[i]];
        bool may_wait = i > last_sent && search->history.last - receipt->place <= delay;
        if (!receipt->sent && !may_wait) kept += receipt->amount;
    }
    const double allowed = search->rules->tolerance + 1e-12; /* for the rounding of doubles */
    deposit->amount = matched / power_of_ten(search->source->decimals);
    return deposit->forwards >= search->rules->least_forwards &&
           kept <= allowed * (matched + kept) && unexplained <= allowed * (matched + unexplained);
}

static bool judge_candidates(const Search *search, Deposits *deposits) {
    const uint32_t *order = order_events(search);
    size_t capacity = 0;
    for (size_t start = 0, end; order && start < search->event_count; start = end) {
        uint32_t id = search->events[order[start]].id;
        for (end = start + 1; end < search->event_count && search->events[order[end]].id == id;)
            end++;
        Deposit deposit = {id, .wallet = search->wallets[search->states[id]]};
        if (!forwards_all(search, order + start, end - start, &deposit)) continue;
        if (!RESERVE(search->source->cx, deposits->items, capacity, deposits->count + 1)) break;
        deposits->items[deposits->count++] = deposit;
    }
    return !failed(search->cx);
}

bool deposits_find(Source *source, const Labels *labels, const Selection *dates,
                   const DepositRules *rules, Deposits *deposits) {
    unsigned place = rules->by_block ? WITH_BLOCK : WITH_TIME;
    Context *cx = context_child(source->cx);
    if (!cx || !source_require(source, WITH_VALUE | place, "finding deposit addresses"))
        return false;
    Search search = {cx,
                     source,
                     rules,
                     NEW_ZEROED(cx, uint8_t, source->address_count),
                     NEW_ZEROED(cx, int32_t, source->address_count),
                     NEW(cx, const Label *, (size_t)labels->entity_count + labels->count + 1),
                     .history = EMPTY_SPAN};
    if (failed(cx)) return false;
    *deposits = (Deposits){.wallets = mark_labels(&search, labels)};
    Selection selection = *dates;
    selection.without_zero = selection.without_self = true;
    bool done = source_scan(source, &selection, place, screen_batch, &search) &&
                source_scan(source, &selection, WITH_VALUE | place, collect_batch, &search) &&
                judge_candidates(&search, deposits);
    context_free(cx);
    return done;
}
