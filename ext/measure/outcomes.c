#include "measure/outcomes.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "base/text.h"
#include "base/timestamp.h"

#include <math.h>
#include <pthread.h>

const Figures NO_FIGURES = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

/* Specifications that count the same holdings in different ways. */
typedef struct {
    const Spec *spec;
    size_t count, members[MOST_SPECS];
    Counting countings[MOST_SPECS];
} Family;

typedef struct {
    Context *cx;
    const Study *study;
    Family families[MOST_SPECS];
    size_t family_count;
    Figures *windows[MOST_SPECS]; /* by specification */
    uint32_t *tasks;              /* window * MOST_SPECS + family, the largest first */
    size_t task_count;
    pthread_mutex_t pooling[2]; /* by direction */
    FlowSummer summers[MAX_THREADS];
} Work;

static bool share_holdings(const Spec *a, const Spec *b) {
    return a->layer == b->layer &&
           (a->layer == LAYER_BALANCE ||
            (a->direction == b->direction && spec_has_windows(a) == spec_has_windows(b)));
}

static void form_families(Work *work) {
    const Study *study = work->study;
    for (size_t i = 0; i < study->spec_count; i++) {
        Family *family = work->families, *end = family + work->family_count;
        while (family < end && !share_holdings(family->spec, &study->specs[i])) family++;
        if (family == end)
            work->families[work->family_count++] = (Family){.spec = &study->specs[i]};
        family->members[family->count] = i;
        family->countings[family->count++] = study->countings[i];
    }
}

static size_t task_size(const Study *study, const Spec *spec, size_t window) {
    if (spec->layer == LAYER_BALANCE) return 2 * (size_t)study->source->address_count;
    size_t size =
        spec_has_windows(spec) ? flows_rows(&study->flows, window) : study->source->transfer_ids;
    return spec->direction == FLOW_IN ? size : size / 4; /* there are fewer senders */
}

/* Those of the windowed families, of the others, or both. */
enum { WINDOWED = 1, WHOLE = 2 };

static bool list_tasks(Work *work, int kinds) {
    size_t count = work->task_count = 0;
    for (size_t f = 0; f < work->family_count; f++)
        count += study_window_count(work->study, work->families[f].spec);
    uint64_t *keys = NEW(work->cx, uint64_t, count);
    work->tasks = NEW(work->cx, uint32_t, count);
    if (!keys || !work->tasks) return false;
    for (size_t f = 0; f < work->family_count; f++) {
        const Spec *spec = work->families[f].spec;
        if (!(kinds & (spec_has_windows(spec) ? WINDOWED : WHOLE))) continue;
        for (size_t window = 0; window < study_window_count(work->study, spec); window++) {
            keys[work->task_count] = ~task_size(work->study, spec, window);
            work->tasks[work->task_count++] = (uint32_t)(window * MOST_SPECS + f);
        }
    }
    return sort_items(work->cx, keys, work->tasks, work->task_count);
}

static void measure_window(void *arg, size_t task, int worker) {
    Work *work = arg;
    const Family *family = &work->families[work->tasks[task] % MOST_SPECS];
    size_t window = work->tasks[task] / MOST_SPECS;
    Roster roster = study_roster(work->study, family->spec);
    Holdings holdings;
    Figures figures[MOST_SPECS];
    if (!study_holdings(work->study, family->spec, window, &work->summers[worker], &holdings))
        return;
    if (work->study->pools_windows && spec_has_windows(family->spec)) {
        Direction direction = family->spec->direction;
        pthread_mutex_lock(&work->pooling[direction]);
        study_pool_window(work->study, direction, &holdings);
        pthread_mutex_unlock(&work->pooling[direction]);
    }
    if (!holdings_measure(work->cx, &roster, &holdings, family->countings, family->count, figures))
        return;
    for (size_t i = 0; i < family->count; i++)
        work->windows[family->members[i]][window] = figures[i];
}

static bool run_tasks(Work *work, int kinds) {
    Context *room = context_child(work->cx);
    for (int i = 0; i < MAX_THREADS; i++)
        work->summers[i] = (FlowSummer){room, .address_count = work->study->source->transfer_ids};
    bool done = room && list_tasks(work, kinds) &&
                parallel_for(work->cx, work->task_count, measure_window, work);
    context_free(room);
    return done;
}

static bool measure_all(Work *work) {
    const Study *study = work->study;
    if (!study->pools_windows) return run_tasks(work, WINDOWED | WHOLE);
    work->pooling[FLOW_OUT] = work->pooling[FLOW_IN] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (!run_tasks(work, WINDOWED)) return false;
    study_end_pooling(study);
    return run_tasks(work, WHOLE);
}

/* sum = (sum + term) / divisor */
static void accumulate(Figures *sum, const Figures *term, double divisor) {
    *sum = (Figures){(sum->participants + term->participants) / divisor,
                     (sum->total + term->total) / divisor,
                     (sum->gini + term->gini) / divisor,
                     (sum->hhi + term->hhi) / divisor,
                     (sum->nakamoto + term->nakamoto) / divisor,
                     (sum->top10_share + term->top10_share) / divisor,
                     (sum->top1pct_share + term->top1pct_share) / divisor,
                     (sum->label_coverage + term->label_coverage) / divisor,
                     NAN,
                     NAN};
}

static void average(const Study *study, const Spec *spec, Outcome *outcome) {
    Figures sum = {0};
    for (size_t window = 0; window < outcome->window_count; window++) {
        const Figures *figures = &outcome->windows[window];
        if (figures->participants == 0) continue;
        outcome->partial_left_out =
            outcome->counted && study_window_is_partial(study, spec, window);
        if (outcome->partial_left_out) break;
        accumulate(&sum, figures, 1);
        outcome->hhi_min = fmin(outcome->hhi_min, figures->hhi);
        outcome->hhi_max = fmax(outcome->hhi_max, figures->hhi);
        outcome->counted++;
    }
    if (!outcome->counted) return;
    accumulate(&sum, &(Figures){0}, (double)outcome->counted);
    sum.total /= power_of_ten(study->source->decimals);
    outcome->figures = sum;
}

static const char *why_nobody(const Study *study, const Spec *spec) {
    if (!study->source->rows && (spec->layer == LAYER_FLOW || spec->active_only))
        return "there are no transfers; import some";
    return spec->layer == LAYER_FLOW ? "no transfer with a positive amount is left to count"
                                     : "no holder with a positive balance is left to count";
}

const char *outcome_note(const Study *study, size_t index, const Balances *balances, bool anyone,
                         const char *source_notes) {
    const Spec *spec = &study->specs[index];
    Text notes = {.cx = study->source->cx};
    if (!anyone) text_add_note(&notes, why_nobody(study, spec));
    text_add_note(&notes, study->notes[index]);
    if (spec->layer == LAYER_BALANCE) text_add_note(&notes, balances->note);
    if (spec->layer == LAYER_FLOW || spec->active_only || balances->uses_transfers)
        text_add_note(&notes, source_notes);
    return notes.chars;
}

static Outcome conclude(const Study *study, size_t index, const Figures *windows,
                        const char *source_notes) {
    const Spec *spec = &study->specs[index];
    Outcome outcome = {NO_FIGURES,
                       NAN,
                       NAN,
                       .windows = windows,
                       .window_count = study_window_count(study, spec),
                       .note = study_refusal(study, spec)};
    if (outcome.note) return outcome;
    average(study, spec, &outcome);
    if (!outcome.counted) outcome.figures.participants = outcome.figures.total = 0;
    outcome.note = outcome_note(study, index, study->balances, outcome.counted, source_notes);
    return outcome;
}

Outcome *study_outcomes(const Study *study) {
    Context *cx = study->source->cx, *scratch = context_child(cx);
    Outcome *outcomes = NEW(cx, Outcome, study->spec_count);
    Work *work = scratch ? NEW_ZEROED(scratch, Work, 1) : NULL;
    if (!outcomes || !work) return NULL;
    work->cx = scratch;
    work->study = study;
    for (size_t i = 0; i < study->spec_count; i++)
        work->windows[i] = NEW(cx, Figures, study_window_count(study, &study->specs[i]));
    form_families(work);
    const char *source_notes = source_note(study->source);
    if (failed(cx) || !measure_all(work)) return NULL;
    for (size_t i = 0; i < study->spec_count; i++)
        outcomes[i] = conclude(study, i, work->windows[i], source_notes);
    context_free(scratch);
    return failed(cx) ? NULL : outcomes;
}

static void add_dates(Text *text, const Study *study) {
    const Selection *dates = &study->selection;
    const Source *source = study->source;
    if (dates->since != NO_NUMBER || source->time.first != NO_NUMBER)
        text_add(
            text, "; from %s",
            time_words(text->cx, dates->since != NO_NUMBER ? dates->since : source->time.first));
    if (dates->until != NO_NUMBER)
        text_add(text, " until %s", time_words(text->cx, dates->until));
    else if (source->time.last < dates->since)
        text_add(text, ", which is after the last transfer");
    else if (source->time.last != NO_NUMBER)
        text_add(text, " to %s", time_words(text->cx, source->time.last));
    else if (source->block.last != NO_NUMBER)
        text_add(text, "; blocks %lld to %lld", source->block.first, source->block.last);
}

const char *outcome_words(const Study *study, size_t index, const Outcome *outcome) {
    const Spec *spec = &study->specs[index];
    Text text = {.cx = study->source->cx};
    text_add(&text, "%s", spec_words(text.cx, spec));
    if (study->selection.min_value) {
        char least[SUM_TEXT_SIZE];
        sum_format(study->selection.min_value->limb, WIDE_LIMBS, study->source->decimals, least);
        text_add(&text, ", %s of at least %s", spec->layer == LAYER_FLOW ? "transfers" : "balances",
                 least);
    }
    add_dates(&text, study);
    if (spec->layer == LAYER_BALANCE)
        text_add(&text, "; balances from %s", study->balances->origin);
    if (spec_has_windows(spec))
        text_add(&text, "; mean of %,lld window%s%s", (long long)outcome->counted,
                 outcome->counted == 1 ? "" : "s",
                 outcome->partial_left_out ? ", without the partial last one" : "");
    return text.chars;
}
