#include "measure/study.h"

#include "base/cpu.h"
#include "base/sort.h"
#include "base/text.h"

/* Returns whether any entity has several addresses here. */
static bool mark_entities(Study *study) {
    uint32_t members = 0;
    for (uint32_t i = 0; i < study->labels->count; i++) {
        if (study->labels->items[i].entity == NO_ID) continue;
        study->marks[study->labels->items[i].id] |= MARK_ENTITY;
        members++;
    }
    return members > study->labels->entity_count;
}

/* Marks the excluded addresses with `bit`. Burn addresses are known without labels, so their
 * absence misleads no one. */
static void mark_excluded(Study *study, const Spec *spec, uint8_t bit, Text *notes) {
    Context *cx = study->source->cx;
    const char *rest = strcmp(spec->excluding, "none") == 0 ? NULL : spec->excluding;
    for (const char *kind; (kind = excluding_next(cx, &rest));) {
        bool is_burn = strcmp(kind, "burn") == 0;
        if (!labels_mark(study->labels, kind, study->marks, bit) && !is_burn)
            text_add_item(notes, "; ", "no address is labelled %s, so excluding it changes nothing",
                          kind);
        if (!is_burn || spec->layer != LAYER_FLOW) continue;
        labels_mark(study->labels, "burn", study->marks, MARK_MINT_OR_BURN);
        labels_mark(study->labels, "mint", study->marks, MARK_MINT_OR_BURN);
    }
}

bool study_mark(Study *study) {
    Context *cx = study->source->cx;
    study->marks = NEW_ZEROED(cx, uint8_t, study->source->address_count);
    if (!study->marks) return false;
    bool merges = mark_entities(study);
    uint8_t unused_bit = FIRST_EXCLUSION;
    for (size_t i = 0; i < study->spec_count; i++) {
        const Spec *spec = &study->specs[i];
        size_t twin = 0;
        while (strcmp(study->specs[twin].excluding, spec->excluding) != 0) twin++;
        uint8_t bit = twin < i ? study->countings[twin].excluded : unused_bit;
        if (twin == i) unused_bit <<= 1;
        study->countings[i] =
            (Counting){bit, spec->layer == LAYER_BALANCE && spec->active_only, spec->by_entity};
        Text notes = {.cx = cx};
        mark_excluded(study, spec, bit, &notes);
        if (spec->by_entity && !merges)
            text_add_note(&notes, "no labels give two addresses one entity, so nothing is merged");
        study->notes[i] = notes.chars;
    }
    return !failed(cx);
}

enum { FILTER_SIZE = 1 << 13 };

typedef struct {
    Study *study;
    bool marks_active, has_flows;
    bool
        may_mint_or_burn[FILTER_SIZE]; /* by the low bits of an id, so that it stays in the cache */
} Reading;

/* Adds the listed rows, or all if `rows` is NULL. */
ALWAYS_INLINE void pool(uint64_t *sums, const uint32_t *ids, const uint64_t *values,
                        const uint16_t *rows, size_t count, int limbs) {
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i, later = MIN(i + PREFETCH_ROWS, count - 1);
        __builtin_prefetch(sums + (size_t)ids[rows ? rows[later] : later] * limbs, 1);
        sum_add(sums + (size_t)ids[row] * limbs, values + row * limbs, limbs);
    }
}

static inline void mark_active(uint8_t *marks, uint32_t from, uint32_t to) {
    marks[from] |= MARK_ACTIVE;
    marks[to] |= MARK_ACTIVE;
}

/* Lists the rows that are flows. The others, and those of no value, leave no trace in the sums but
 * make their addresses active all the same. */
ALWAYS_INLINE size_t list_flows(const Reading *reading, Transfers batch, uint16_t *rows,
                                int limbs) {
    uint8_t *marks = reading->study->marks;
    const bool *doubtful = reading->may_mint_or_burn;
    size_t count = 0;
    for (size_t i = 0; i < batch.size; i++) {
        uint32_t from = batch.from[i], to = batch.to[i];
        if (doubtful[from % FILTER_SIZE] | doubtful[to % FILTER_SIZE] |
            sum_is_zero(batch.value + i * limbs, limbs)) {
            mark_active(marks, from, to);
            if ((marks[from] | marks[to]) & MARK_MINT_OR_BURN) continue;
        }
        rows[count++] = (uint16_t)i;
    }
    return count;
}

static void read_batch(void *arg, const Transfers *batch) {
    const Reading *reading = arg;
    Study *study = reading->study;
    const Transfers all = *batch;
    int limbs = study->source->limbs;
    uint8_t *marks = study->marks;
    if (reading->marks_active && !study->pools_windows)
        for (size_t i = 0; i < all.size; i++) mark_active(marks, all.from[i], all.to[i]);
    if (!reading->has_flows) return;
    uint16_t rows[MAX_BATCH];
    size_t count = WITH_LIMBS(limbs, list_flows, reading, all, rows);
    if (study->flows.pages) flows_add(&study->flows, batch, rows, count);
    for (int direction = FLOW_OUT; direction <= FLOW_IN && !study->pools_windows; direction++)
        if (study->pooled[direction])
            WITH_LIMBS(limbs, pool, study->pooled[direction],
                       direction == FLOW_OUT ? all.from : all.to, all.value, rows, count);
}

void study_pool_window(const Study *study, Direction direction, const Holdings *holdings) {
    WITH_LIMBS(study->source->limbs, pool, study->pooled[direction], holdings->ids,
               holdings->amounts, NULL, holdings->count);
}

ALWAYS_INLINE void mark_pooled(const Study *study, int limbs) {
    const uint64_t *sent = study->pooled[FLOW_OUT], *received = study->pooled[FLOW_IN];
    uint8_t *marks = study->marks;
    for (size_t id = 0, end = study->source->transfer_ids; id < end; id++)
        marks[id] |= MARK_ACTIVE * !(sum_is_zero(sent + id * limbs, limbs) &
                                     sum_is_zero(received + id * limbs, limbs));
}

void study_end_pooling(const Study *study) {
    WITH_LIMBS(study->source->limbs, mark_pooled, study);
}

void study_release(Study *study) {
    context_free(study->room);
    study->room = NULL;
    if (!study->balances) return;
    memory_free(study->balances->values);
    study->balances->values = NULL;
}

/* Rows without times rule out the windows, but not the rest of the study. */
static bool begin_windows(Study *study, Period period) {
    Source *source = study->source;
    Windows windows;
    if (windows_plan(source, &study->selection, period, &windows))
        return flows_begin(study->room, &windows, source->limbs, &study->flows);
    if (context_code(source->cx) != PLAIN_ERROR) return false;
    study->window_refusal = text_format(source->cx, "%s; period 'pooled' needs no windows",
                                        context_message(source->cx));
    if (study->window_refusal) context_recover(source->cx);
    return study->window_refusal != NULL;
}

static bool read_transfers(Study *study) {
    Source *source = study->source;
    Reading reading = {.study = study};
    unsigned windowed = 0; /* a bit for each direction */
    for (const Spec *spec = study->specs; spec < study->specs + study->spec_count; spec++) {
        reading.marks_active |= spec->layer == LAYER_BALANCE && spec->active_only;
        if (spec->layer != LAYER_FLOW) continue;
        reading.has_flows = true;
        if (spec_has_windows(spec)) {
            windowed |= 1U << spec->direction;
            if (!study->flows.pages && !study->window_refusal &&
                !begin_windows(study, spec->period))
                return false;
        } else if (!study->pooled[spec->direction]) {
            study->pooled[spec->direction] =
                NEW_ZEROED(study->room, uint64_t, (size_t)source->transfer_ids * source->limbs);
        }
    }
    if (!reading.has_flows && !reading.marks_active) return true;
    study->pools_windows =
        study->flows.pages && windowed == 3 && study->pooled[FLOW_OUT] && study->pooled[FLOW_IN];
    for (const Label *label = study->labels->items;
         label < study->labels->items + study->labels->count; label++)
        reading.may_mint_or_burn[label->id % FILTER_SIZE] |=
            study->marks[label->id] & MARK_MINT_OR_BURN;
    Selection selection = study->selection;
    if (!reading.has_flows) selection.min_value = NULL;
    unsigned columns = reading.has_flows ? specs_columns(study->specs, study->spec_count) : 0;
    return !failed(source->cx) && source_require(source, columns & WITH_VALUE, "flows") &&
           source_scan(source, &selection, columns, read_batch, &reading);
}

bool study_read(Study *study) {
    study->room = context_child(study->source->cx);
    if (!study->room || !study_mark(study) || !read_transfers(study)) return false;
    for (size_t i = 0; i < study->spec_count; i++)
        if (study->specs[i].layer == LAYER_BALANCE)
            return (study->balances = source_balances(study->source, study->labels,
                                                      study->selection.until)) != NULL;
    return true;
}

const char *study_refusal(const Study *study, const Spec *spec) {
    if (spec->layer == LAYER_BALANCE) return study->balances->refusal;
    return spec_has_windows(spec) ? study->window_refusal : NULL;
}

size_t study_window_count(const Study *study, const Spec *spec) {
    if (study_refusal(study, spec)) return 0;
    return spec_has_windows(spec) ? study->flows.windows.count : 1;
}

bool study_window_is_partial(const Study *study, const Spec *spec, size_t window) {
    const Windows *windows = &study->flows.windows;
    return spec_has_windows(spec) && windows->last_is_partial && window + 1 == windows->count;
}

Roster study_roster(const Study *study, const Spec *spec) {
    return (Roster){study->source->limbs, study->marks, study->labels,
                    spec->layer == LAYER_BALANCE ? study->selection.min_value : NULL, 0};
}

bool study_holdings(const Study *study, const Spec *spec, size_t window, FlowSummer *summer,
                    Holdings *holdings) {
    if (spec_has_windows(spec))
        return flows_sum(&study->flows, window, spec->direction, summer, holdings);
    if (spec->layer == LAYER_BALANCE)
        *holdings = (Holdings){study->source->address_count, NULL, study->balances->values};
    else
        *holdings = (Holdings){study->source->transfer_ids, NULL, study->pooled[spec->direction]};
    return true;
}

static bool break_ties(const Study *study, const Participants *list, uint32_t *order) {
    Source *source = study->source;
    size_t limbs = source->limbs;
    for (size_t start = 0, end; start < list->count; start = end) {
        const uint64_t *amount = list->amounts + order[start] * limbs;
        for (end = start + 1; end < list->count; end++)
            if (memcmp(amount, list->amounts + order[end] * limbs, limbs * sizeof *amount) != 0)
                break;
        if (end - start > 1 &&
            !participants_sort(source, study->labels, order + start, end - start, list->ids))
            return false;
    }
    return true;
}

uint32_t *study_rank(Context *cx, const Study *study, const Participants *list) {
    uint32_t *order = participants_order(cx, list, study->source->limbs);
    return order && break_ties(study, list, order) ? order : NULL;
}
