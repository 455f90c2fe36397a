/* Ownership over time: the participants' balances are sorted once, and then kept in order. */
#include "base/sort.h"
#include "base/text.h"
#include "measure/history.h"
#include "measure/ladder.h"
#include "measure/series.h"

typedef struct {
    Context *cx;
    Study *study;
    Roster roster;
    Counting counting;
    History history;
    Ladder ladder;
    double *shown; /* by id and then by entity: its value in the ladder, or 0 */
    Sum *members;  /* by label: what it adds to its entity */
    Sum *entities, covered;
    uint32_t *touched; /* entities, once for each member that changed */
    size_t touched_count, touched_capacity;
    uint64_t *arrivals; /* window << 32 | id of each address's first transfer, ascending */
    size_t arrival_count, arrived;
} Owners;

typedef struct {
    const Windows *windows;
    uint64_t *first; /* by id */
} Arrivals;

static void find_arrivals(void *arg, const Transfers *batch) {
    const Arrivals *arrivals = arg;
    uint64_t *first = arrivals->first;
    uint32_t windows[MAX_BATCH];
    windows_assign(arrivals->windows, batch, windows);
    for (size_t i = 0; i < batch->size; i++) {
        first[batch->from[i]] = MIN(first[batch->from[i]], windows[i]);
        first[batch->to[i]] = MIN(first[batch->to[i]], windows[i]);
    }
}

static bool list_arrivals(Owners *owners, const Windows *windows) {
    Source *source = owners->study->source;
    uint64_t *first = owners->arrivals = NEW(owners->cx, uint64_t, source->transfer_ids);
    if (!first) return false;
    memset(first, 0xff, source->transfer_ids * sizeof *first);
    Selection dates = owners->study->selection;
    dates.min_value = NULL;
    if (!source_scan(source, &dates, period_columns(windows->period), find_arrivals,
                     &(Arrivals){windows, first}))
        return false;
    for (uint32_t id = 0; id < source->transfer_ids; id++)
        if (first[id] != UINT64_MAX) first[owners->arrival_count++] = first[id] << 32 | id;
    return sort_keys(owners->cx, first, owners->arrival_count);
}

static inline void show(Owners *owners, size_t slot, double value) {
    double old = owners->shown[slot];
    if (value == old) return;
    if (old > 0) reals_add(owners->cx, &owners->ladder.removed, old);
    if (value > 0) reals_add(owners->cx, &owners->ladder.added, value);
    owners->shown[slot] = value;
}

static void update_member(Owners *owners, uint32_t id, const uint64_t *amount) {
    const Label *label = labels_find(owners->roster.labels, id);
    Sum *member = &owners->members[label - owners->roster.labels->items];
    Sum now = amount ? sum_widen(amount, owners->roster.limbs) : (Sum){{0}}, change = now;
    sum_subtract(change.limb, member->limb, WIDE_LIMBS);
    *member = now;
    sum_add(owners->covered.limb, change.limb, WIDE_LIMBS);
    sum_add(owners->entities[label->entity].limb, change.limb, WIDE_LIMBS);
    if (owners->counting.by_entity &&
        RESERVE(owners->cx, owners->touched, owners->touched_capacity, owners->touched_count + 1))
        owners->touched[owners->touched_count++] = label->entity;
}

static inline void update_address(Owners *owners, uint32_t id) {
    int limbs = owners->roster.limbs;
    uint8_t marks = owners->roster.marks[id];
    if (!is_counted(owners->counting, marks)) return;
    const uint64_t *amount = history_balance(&owners->history, id);
    if (amount && !is_enough(&owners->roster, amount, limbs)) amount = NULL;
    if (marks & MARK_ENTITY) update_member(owners, id, amount);
    if (!(marks & MARK_ENTITY && owners->counting.by_entity))
        show(owners, id, amount ? sum_to_double(amount, limbs) : 0);
}

static void update_participants(Owners *owners, size_t window) {
    const History *history = &owners->history;
    for (; owners->arrived < owners->arrival_count; owners->arrived++) {
        uint64_t arrival = owners->arrivals[owners->arrived];
        if (arrival >> 32 > window) break;
        owners->study->marks[(uint32_t)arrival] |= MARK_ACTIVE;
        if (history->tally.values) update_address(owners, (uint32_t)arrival);
    }
    for (uint32_t i = 0; i < history->changed_count; i++) {
        uint32_t later = history_prefetch(history, i);
        __builtin_prefetch(&owners->shown[later], 1);
        __builtin_prefetch(&owners->roster.marks[later]);
        update_address(owners, history->changed[i]);
    }
    while (owners->touched_count) {
        size_t entity = owners->touched[--owners->touched_count];
        show(owners, entity_id(owners->roster.labels, entity),
             sum_to_double(owners->entities[entity].limb, WIDE_LIMBS));
    }
}

/* Measures afresh, which settles a tie in exact arithmetic. */
static double exact_nakamoto(const Owners *owners) {
    size_t count = owners->study->source->address_count, limbs = owners->roster.limbs;
    uint64_t *amounts = NEW_ZEROED(owners->cx, uint64_t, count * limbs);
    Figures figures = NO_FIGURES;
    if (!amounts) return NAN;
    for (uint32_t id = 0; id < count; id++) {
        const uint64_t *amount = history_balance(&owners->history, id);
        if (amount) sum_copy(amounts + id * limbs, amount, (int)limbs);
    }
    holdings_measure(owners->cx, &owners->roster, &(Holdings){count, NULL, amounts},
                     &owners->counting, 1, &figures);
    memory_free(amounts);
    return figures.nakamoto;
}

static double top_share(const Ladder *ladder, const Summary *all, size_t count) {
    return count >= all->count ? 1 : fmin(ladder_top(ladder, count) / (double)all->total, 1);
}

static SeriesRow measure(const Owners *owners) {
    const Ladder *ladder = &owners->ladder;
    Summary all = ladder_summary(ladder);
    SeriesRow row = {NO_FIGURES, NULL};
    row.figures.participants = (double)all.count;
    double total = row.figures.total = (double)all.total;
    if (!all.count) return row;
    bool too_close;
    double nakamoto = (double)ladder_majority(ladder, total, &too_close);
    row.figures = (Figures){(double)all.count,
                            total,
                            summary_gini(&all),
                            all.least == all.most ? 10000 / (double)all.count : summary_hhi(&all),
                            too_close ? exact_nakamoto(owners) : nakamoto,
                            top_share(ladder, &all, 10),
                            top_share(ladder, &all, (all.count + 99) / 100),
                            fmin(sum_to_double(owners->covered.limb, WIDE_LIMBS) / total, 1),
                            top_share(ladder, &all, ELITE_SIZE),
                            NAN};
    return row;
}

static bool measure_windows(Owners *owners, size_t count, SeriesRow *rows) {
    const Study *study = owners->study;
    const Balances *balances = &owners->history.balances;
    const char *source_notes = source_note(study->source);
    Ladder *ladder = &owners->ladder;
    SeriesRow latest = measure(owners);
    for (size_t window = 0; window < count; window++) {
        if (!history_advance(&owners->history)) return false;
        update_participants(owners, window);
        rows[window] = (SeriesRow){NO_FIGURES, balances->refusal};
        /* Exact amounts may change without their doubles, and tip a tie. */
        if (owners->history.changed_count || ladder->added.count) {
            if (!ladder_update(ladder)) return false;
            latest = measure(owners);
        }
        if (balances->refusal) continue;
        rows[window] = latest;
        rows[window].note =
            outcome_note(study, 0, balances, latest.figures.participants > 0, source_notes);
    }
    return !failed(owners->cx);
}

SeriesRow *ownership_series(Study *study, const Windows *windows) {
    Source *source = study->source;
    const Labels *labels = study->labels;
    Context *cx = context_child(source->cx);
    SeriesRow *rows = NEW(source->cx, SeriesRow, windows->count);
    if (!cx || !rows || !study_mark(study)) return NULL;
    Owners owners = {
        cx,
        study,
        study_roster(study, study->specs),
        study->countings[0],
        .ladder = {.cx = cx},
        .shown = NEW_ZEROED(cx, double, (size_t)source->address_count + labels->entity_count),
        .members = NEW_ZEROED(cx, Sum, labels->count),
        .entities = NEW_ZEROED(cx, Sum, labels->entity_count)};
    Reals *added = &owners.ladder.added;
    bool done = !failed(cx) &&
                RESERVE(cx, added->items, added->capacity, (size_t)source->address_count + 1) &&
                (!owners.counting.active_only || list_arrivals(&owners, windows)) &&
                history_begin(&owners.history, source, labels, windows) &&
                measure_windows(&owners, windows->count, rows);
    context_free(owners.history.run);
    context_free(cx);
    return done ? rows : NULL;
}
