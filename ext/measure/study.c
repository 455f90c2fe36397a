#include "measure/study.h"

#include "base/cpu.h"
#include "base/sort.h"
#include "base/text.h"

const char *const LAYER_WORDS[] = {"balance", "flow"},
                  *const POPULATION_WORDS[] = {"all", "active"},
                  *const DIRECTION_WORDS[] = {"out", "in"},
                  *const UNIT_WORDS[] = {"address", "entity"};

/* Takes the next word of `excluding`, or returns NULL at its end. */
static char *next_kind(Context *cx, const char **rest) {
    if (!*rest) return NULL;
    const char *word = *rest;
    size_t size = strcspn(word, "+,");
    *rest = word[size] ? word + size + 1 : NULL;
    text_trim(&word, &size);
    return text_lower(text_format(cx, "%.*s", (int)size, word));
}

const char *excluding_parse(Context *cx, Layer layer, const char *text) {
    if (!text) return layer == LAYER_FLOW ? "burn" : "none";
    Text joined = {.cx = cx};
    const char *rest = text;
    for (const char *kind; (kind = next_kind(cx, &rest));) {
        if (!*kind || (strcmp(kind, "none") == 0 && (rest || joined.size)))
            context_fail(
                cx, PLAIN_ERROR,
                "excluding is %Q, but must be none, or label kinds or tags joined by +, such "
                "as burn+issuer; the usual kinds are burn, mint, issuer, exchange, dex, "
                "bridge, defi, mev and malicious",
                text);
        text_add_item(&joined, "+", "%s", kind);
    }
    return failed(cx) ? NULL : joined.chars;
}

const char *spec_words(Context *cx, const Spec *spec) {
    const char *excluding = strcmp(spec->excluding, "none") == 0 ? "nothing" : spec->excluding;
    if (spec->layer == LAYER_BALANCE)
        return text_format(cx, "balance, %s holders, excluding %s, by %s",
                           POPULATION_WORDS[spec->active_only], excluding,
                           UNIT_WORDS[spec->by_entity]);
    return text_format(cx, "flow %s, %s%s, excluding %s, by %s", DIRECTION_WORDS[spec->direction],
                       spec_has_windows(spec) ? "per " : "", spec->period.words, excluding,
                       UNIT_WORDS[spec->by_entity]);
}

unsigned specs_columns(const Spec *specs, size_t count) {
    unsigned columns = WITH_VALUE;
    for (size_t i = 0; i < count; i++)
        if (specs[i].layer == LAYER_FLOW) columns |= period_columns(specs[i].period);
    return columns;
}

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
    for (const char *kind; (kind = next_kind(cx, &rest));) {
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

typedef struct {
    Study *study;
    bool marks_active, has_flows;
} Reading;

ALWAYS_INLINE void pool(uint64_t *sums, const uint32_t *ids, const uint64_t *values,
                        const uint16_t *rows, size_t count, int limbs) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(sums + (size_t)ids[rows[MIN(i + PREFETCH_ROWS, count - 1)]] * limbs, 1);
        sum_add(sums + (size_t)ids[rows[i]] * limbs, values + (size_t)rows[i] * limbs, limbs);
    }
}

/* A mint or a burn makes an address active even where it is no flow. */
static void read_batch(void *arg, const Transfers *batch) {
    const Reading reading = *(Reading *)arg;
    Study *study = reading.study;
    uint8_t *marks = study->marks;
    const uint32_t *ends[] = {[FLOW_OUT] = batch->from, [FLOW_IN] = batch->to};
    uint16_t rows[MAX_BATCH];
    size_t count = 0, size = batch->size;
    for (size_t i = 0; i < size; i++) {
        uint32_t from = ends[FLOW_OUT][i], to = ends[FLOW_IN][i];
        uint8_t from_marks = marks[from], to_marks = marks[to];
        if (reading.marks_active) {
            if (!(from_marks & MARK_ACTIVE)) marks[from] = from_marks | MARK_ACTIVE;
            marks[to] = to_marks | MARK_ACTIVE;
        }
        rows[count] = (uint16_t)i;
        count += !((from_marks | to_marks) & MARK_MINT_OR_BURN);
    }
    if (study->flows.pages) flows_add(&study->flows, batch, rows, count);
    for (int direction = FLOW_OUT; direction <= FLOW_IN; direction++) {
        uint64_t *sums = study->pooled[direction];
        if (sums && study->source->limbs == NARROW_LIMBS)
            pool(sums, ends[direction], batch->value, rows, count, NARROW_LIMBS);
        else if (sums)
            pool(sums, ends[direction], batch->value, rows, count, WIDE_LIMBS);
    }
}

/* Rows without times rule out the windows, but not the rest of the study. */
static bool begin_windows(Study *study, Period period) {
    Source *source = study->source;
    Windows windows;
    if (windows_plan(source, &study->selection, period, &windows))
        return flows_begin(source->cx, &windows, source->limbs, &study->flows);
    if (context_code(source->cx) != PLAIN_ERROR) return false;
    study->window_refusal = text_format(source->cx, "%s; period 'pooled' needs no windows",
                                        context_message(source->cx));
    if (study->window_refusal) context_recover(source->cx);
    return study->window_refusal != NULL;
}

static bool read_transfers(Study *study) {
    Source *source = study->source;
    Reading reading = {.study = study};
    for (const Spec *spec = study->specs; spec < study->specs + study->spec_count; spec++) {
        reading.marks_active |= spec->layer == LAYER_BALANCE && spec->active_only;
        if (spec->layer != LAYER_FLOW) continue;
        reading.has_flows = true;
        if (spec_has_windows(spec)) {
            if (!study->flows.pages && !study->window_refusal &&
                !begin_windows(study, spec->period))
                return false;
        } else if (!study->pooled[spec->direction]) {
            study->pooled[spec->direction] =
                NEW_ZEROED(source->cx, uint64_t, (size_t)source->transfer_ids * source->limbs);
        }
    }
    if (!reading.has_flows && !reading.marks_active) return true;
    Selection selection = study->selection;
    if (!reading.has_flows) selection.min_value = NULL;
    unsigned columns = reading.has_flows ? specs_columns(study->specs, study->spec_count) : 0;
    return !failed(source->cx) && source_require(source, columns & WITH_VALUE, "flows") &&
           source_scan(source, &selection, columns, read_batch, &reading);
}

bool study_read(Study *study) {
    if (!study_mark(study) || !read_transfers(study)) return false;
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
                    spec->layer == LAYER_BALANCE ? study->selection.min_value : NULL};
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
