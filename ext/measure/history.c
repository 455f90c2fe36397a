#include "measure/history.h"

#include "base/cpu.h"

enum { CHANGED = 1, DEBTOR = 2, DUST = 4 };

static bool is_by_block(const History *history) {
    return history->windows->period.kind == PERIOD_BLOCKS;
}

bool history_begin(History *history, Source *source, const Labels *labels, const Windows *windows) {
    Context *cx = source->cx;
    *history = (History){.source = source,
                         .labels = labels,
                         .windows = windows,
                         .changed = NEW(cx, uint32_t, (size_t)source->address_count + 1),
                         .flags = NEW_ZEROED(cx, uint8_t, source->address_count),
                         .debtors = NEW(cx, uint32_t, source->address_count)};
    int64_t *ends = NEW(cx, int64_t, windows->count);
    if (!ends || failed(cx)) return false;
    for (size_t i = 0; i < windows->count; i++) ends[i] = window_end(windows, i);
    history->choices =
        snapshots_choose(source, &(Moments){ends, windows->count, is_by_block(history)});
    memory_free(ends);
    return history->choices != NULL;
}

/* Lists the rows within the run. `placed` is the batch with the others moved inside it, so that
 * every row has a window. */
static size_t rows_of_run(const History *history, const Transfers *batch, uint16_t *rows,
                          int64_t *places, Transfers *placed) {
    const int64_t *given = is_by_block(history) ? batch->block : batch->time;
    const int64_t since = history->since, until = history->until;
    size_t count = 0;
    for (size_t i = 0; i < batch->size; i++) {
        bool within = given[i] >= since && given[i] < until;
        places[i] = within ? given[i] : since;
        rows[count] = (uint16_t)i;
        count += within;
    }
    *placed = *batch;
    placed->time = placed->block = places;
    return count;
}

static bool is_in_snapshot(const Snapshot *snapshot, const Transfers *batch, size_t row) {
    return snapshot && snapshot_includes(snapshot, batch->time ? batch->time[row] : NO_NUMBER,
                                         batch->block ? batch->block[row] : NO_NUMBER);
}

static void file_transfers(void *arg, const Transfers *batch) {
    History *history = arg;
    uint16_t rows[MAX_BATCH];
    int64_t places[MAX_BATCH];
    Transfers placed;
    size_t count = rows_of_run(history, batch, rows, places, &placed);
    flows_add(&history->transfers, &placed, rows, count);
    if (!history->tally.snapshot) return;
    const Snapshot snapshot = *history->tally.snapshot;
    uint32_t windows[MAX_BATCH];
    windows_assign(history->windows, &placed, windows);
    for (size_t i = 0; i < count; i++)
        history->undone[windows[rows[i]]] += is_in_snapshot(&snapshot, batch, rows[i]);
}

/* In place of a value, a record has the doubt that passing the transfer adds. It takes doubt away
 * if the snapshot includes it, since it then no longer has to be undone. */
static void file_doubts(void *arg, const Transfers *batch) {
    History *history = arg;
    uint16_t rows[MAX_BATCH];
    int64_t places[MAX_BATCH];
    uint64_t changes[MAX_BATCH * NARROW_LIMBS] = {0};
    Transfers placed;
    size_t within = rows_of_run(history, batch, rows, places, &placed), count = 0;
    for (size_t i = 0; i < within; i++) {
        size_t row = rows[i];
        if (!batch->rounding[row] || batch->from[row] == batch->to[row]) continue;
        double change = rounding_error(batch->rounding[row]);
        if (is_in_snapshot(history->tally.snapshot, batch, row)) change = -change;
        memcpy(&changes[row * NARROW_LIMBS], &change, sizeof change);
        rows[count++] = (uint16_t)row;
    }
    placed.value = changes;
    flows_add(&history->doubts, &placed, rows, count);
}

static bool file_run(History *history) {
    const Windows *windows = history->windows;
    const Tally *tally = &history->tally;
    Selection dates = ALL_TRANSFERS;
    if (!is_by_block(history))
        dates = (Selection){.since = history->since, .until = history->until};
    unsigned columns =
        period_columns(windows->period) | (tally->snapshot ? snapshot_columns(tally->snapshot) : 0);
    history->undone = NEW_ZEROED(history->run, int64_t, windows->count);
    return history->undone &&
           flows_begin(history->run, windows, history->source->limbs, &history->transfers) &&
           source_scan(history->source, &dates, columns | WITH_VALUE, file_transfers, history) &&
           (!tally->doubt || (flows_begin(history->run, windows, NARROW_LIMBS, &history->doubts) &&
                              tally_scan_rounding(tally, columns, file_doubts, history)));
}

static void change_everyone(History *history) {
    history->changed_count = history->source->address_count;
    for (uint32_t id = 0; id < history->changed_count; id++) history->changed[id] = id;
}

static bool begin_run(History *history, size_t first) {
    const Windows *windows = history->windows;
    const SnapshotChoice *choices = history->choices;
    size_t last = first;
    while (last + 1 < windows->count && !choices[last + 1].refusal &&
           choices[last + 1].index == choices[first].index)
        last++;
    memory_free(history->tally.values);
    memory_free(history->tally.doubt);
    context_free(history->run);
    history->run = context_child(history->source->cx);
    history->since = window_end(windows, first);
    history->until = window_end(windows, last);
    Tally *tally = &history->tally;
    *tally =
        (Tally){history->source, history->labels, history->since, .by_block = is_by_block(history)};
    change_everyone(history);
    if (!history->run || !tally_take(tally, choices[first].index)) return false;
    return !tally_rolls(tally) || (tally_find_doubt(tally) && (first == last || file_run(history)));
}

ALWAYS_INLINE uint32_t note_change(uint8_t *flags, uint32_t *changed, uint32_t count, uint32_t id) {
    uint8_t before = flags[id];
    flags[id] = before | CHANGED;
    changed[count] = id;
    return count + !(before & CHANGED);
}

ALWAYS_INLINE void apply_pages(History *history, const FlowPage *page, int limbs) {
    uint64_t *values = history->tally.values;
    uint8_t *flags = history->flags;
    uint32_t *changed = history->changed, count = 0;
    for (; page; page = page->next) {
        const uint64_t *record = page->records, *end = record + page->count * (1 + limbs);
        for (; record < end; record += 1 + limbs) {
            uint64_t later = *MIN(record + PREFETCH_ROWS / 2 * (1 + limbs), end - 1 - limbs);
            __builtin_prefetch(record + 2 * PREFETCH_ROWS * (1 + limbs));
            __builtin_prefetch(values + (size_t)(uint32_t)later * limbs, 1);
            __builtin_prefetch(values + (later >> 32) * limbs, 1);
            __builtin_prefetch(flags + (uint32_t)later, 1);
            __builtin_prefetch(flags + (later >> 32), 1);
            uint32_t from = (uint32_t)record[0], to = record[0] >> 32;
            sum_subtract(values + (size_t)from * limbs, record + 1, limbs);
            sum_add(values + (size_t)to * limbs, record + 1, limbs);
            count = note_change(flags, changed, note_change(flags, changed, count, from), to);
        }
    }
    history->changed_count = count;
}

static void apply_doubts(History *history, const FlowPage *page) {
    for (; page; page = page->next) {
        for (size_t i = 0; i < page->count; i++) {
            const uint64_t *record = page->records + i * (1 + NARROW_LIMBS);
            const uint32_t ends[] = {(uint32_t)record[0], record[0] >> 32};
            double change;
            memcpy(&change, record + 1, sizeof change);
            for (size_t end = 0; end < COUNT_OF(ends); end++) {
                history->tally.doubt[ends[end]] += change;
                history->changed_count = note_change(history->flags, history->changed,
                                                     history->changed_count, ends[end]);
            }
        }
    }
}

static void continue_run(History *history, size_t window) {
    Tally *tally = &history->tally;
    if (!tally_rolls(tally)) return;
    WITH_LIMBS(history->source->limbs, apply_pages, history, history->transfers.pages[window]);
    bool was_rolled = tally->applied > 0;
    tally->applied +=
        (int64_t)flows_rows(&history->transfers, window) - 2 * history->undone[window];
    if (!tally->doubt) return;
    apply_doubts(history, history->doubts.pages[window]);
    if (was_rolled != (tally->applied > 0)) change_everyone(history);
}

static inline bool is_in_debt(const Tally *tally, uint32_t id) {
    int limbs = tally->source->limbs;
    return sum_is_negative(tally->values + (size_t)id * limbs, limbs) && !tally_forgives(tally, id);
}

static void update_debtors(History *history) {
    const Tally *tally = &history->tally;
    uint8_t *flags = history->flags;
    uint32_t count = 0;
    for (uint32_t i = 0; i < history->debtor_count; i++) {
        uint32_t id = history->debtors[i];
        if (is_in_debt(tally, id))
            history->debtors[count++] = id;
        else
            flags[id] &= ~DEBTOR;
    }
    for (uint32_t i = 0; i < history->changed_count; i++) {
        uint32_t id = history->changed[i];
        history_prefetch(history, i);
        flags[id] &= ~CHANGED;
        if (flags[id] & DEBTOR || !is_in_debt(tally, id) || tally_is_mint(tally, id)) continue;
        flags[id] |= DEBTOR;
        history->debtors[count++] = id;
    }
    history->debtor_count = count;
}

static void count_dust(History *history) {
    Tally *tally = &history->tally;
    for (uint32_t i = 0; tally->doubt && i < history->changed_count; i++) {
        uint32_t id = history->changed[i];
        bool was = history->flags[id] & DUST, is = tally_is_dust(tally, id);
        history->dust += is - was;
        if (is != was) history->flags[id] ^= DUST;
    }
    tally->dust = tally->doubt ? history->dust : 0;
}

bool history_advance(History *history) {
    size_t window = history->next++;
    const SnapshotChoice *choice = &history->choices[window];
    history->changed_count = 0;
    history->balances = (Balances){.refusal = choice->refusal};
    if (choice->refusal) return true;
    if (window && !choice[-1].refusal && choice[-1].index == choice->index)
        continue_run(history, window);
    else if (!begin_run(history, window))
        return false;
    update_debtors(history);
    count_dust(history);
    history->balances = tally_conclude(&history->tally, history->debtors, history->debtor_count);
    return keep_going(history->source->cx);
}
