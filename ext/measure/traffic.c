/* Flows over time: each window's size, its largest participants, and how many of them stay. */
#include "base/parallel.h"
#include "base/sort.h"
#include "graph/betweenness.h"
#include "graph/partners.h"
#include "graph/window_graphs.h"
#include "measure/inequality.h"
#include "measure/ranks.h"
#include "measure/series.h"

#include <math.h>

enum { OUTLIER_FACTOR = 3 };

typedef struct {
    Context *cx;
    const Study *study;
    const SeriesOptions *options;
    FlowSeries *series;
    size_t count;
    uint32_t *order;       /* the windows, largest first */
    size_t parts;          /* tasks for each: one for each specification, and perhaps its graph */
    Participants *leaders; /* by window: the elite and all that may tie with its last */
    WindowRows rows;
    FlowSummer summers[MAX_THREADS];
    Numbering numberings[MAX_THREADS];
} Work;

static void keep_leaders(Context *cx, Participants *some, int limbs, double least,
                         Participants *leaders) {
    size_t count = 0;
    for (size_t i = 0; i < some->count; i++) {
        if (sum_to_double(some->amounts + i * limbs, limbs) < least) continue;
        some->ids[count] = some->ids[i];
        sum_copy(some->amounts + count++ * limbs, some->amounts + i * limbs, limbs);
    }
    if (!count || !participants_allocate(cx, count, limbs, leaders)) return;
    leaders->count = count;
    memcpy(leaders->ids, some->ids, count * sizeof *some->ids);
    memcpy(leaders->amounts, some->amounts, count * limbs * sizeof *some->amounts);
}

static void measure_side(Work *work, Context *scratch, size_t window, size_t side,
                         FlowSummer *summer) {
    const Study *study = work->study;
    const Spec *spec = &study->specs[side];
    Roster roster = study_roster(study, spec);
    Holdings holdings;
    Traffic *traffic = &work->series->traffic[window];
    Figures *figures = &traffic->sides[spec->direction];
    if (!study_holdings(study, spec, window, summer, &holdings) ||
        !holdings_measure(scratch, &roster, &holdings, &study->countings[side], 1, figures) ||
        side > 0)
        return;
    Sum volume = holdings_total(&holdings, roster.limbs, NULL);
    traffic->volume = sum_to_tokens(volume.limb, roster.limbs, study->source->decimals);
    roster.floor = figures->elite_floor;
    Participants large;
    if (figures->participants > 0 &&
        holdings_list(scratch, &roster, &holdings, study->countings[0], &large))
        keep_leaders(work->cx, &large, roster.limbs, roster.floor, &work->leaders[window]);
}

/* A Gini among the last hundredth of the nodes would say more about the sample than the graph. */
static void measure_betweenness(Context *cx, Digraph graph, const SeriesOptions *options,
                                Traffic *traffic) {
    double *scores =
        graph.node_count ? betweenness(cx, &graph, options->pivots, options->seed) : NULL;
    if (!scores) return;
    size_t positive = 0;
    for (uint32_t node = 0; node < graph.node_count; node++)
        if (scores[node] > 0) scores[positive++] = scores[node];
    traffic->betweenness_zeros = (double)(graph.node_count - positive) / graph.node_count;
    Ranked ranked;
    if (100 * positive > graph.node_count && sort_reals(cx, scores, positive) &&
        ranked_summarise(NULL, scores, positive, &ranked))
        traffic->betweenness_gini = population_gini(&(Population){.many = &ranked});
}

/* Every column that needs the window's graph is measured here, on any thread. */
static void measure_graph(Work *work, Context *scratch, size_t window, Numbering *numbering) {
    Traffic *traffic = &work->series->traffic[window];
    Structure structure;
    numbering->cx = work->cx;
    if (!window_structure(scratch, work->study->source, &work->rows, window,
                          &(StructureOptions){.parts = EDGE_COUNTS}, numbering, &structure))
        return;
    const Digraph *graph = &structure.graph;
    const int64_t *receipts = node_totals(scratch, graph, structure.counts, true);
    if (!receipts) return;
    int64_t transfers = 0, recipients = 0, single_receipts = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        transfers += receipts[node];
        recipients += receipts[node] > 0;
        single_receipts += receipts[node] == 1;
    }
    traffic->transfers = transfers;
    traffic->nodes = graph->node_count;
    traffic->edges = graph->edge_count;
    traffic->recipients = recipients;
    traffic->single_receipts = single_receipts;
    if (work->options->with_betweenness)
        measure_betweenness(scratch, *graph, work->options, traffic);
}

static void run_task(void *arg, size_t task, int worker) {
    Work *work = arg;
    Context *scratch = context_child(work->cx);
    if (!scratch) return;
    size_t window = work->order[task / work->parts], side = work->parts - 1 - task % work->parts;
    if (side < work->study->spec_count)
        measure_side(work, scratch, window, side, &work->summers[worker]);
    else
        measure_graph(work, scratch, window, &work->numberings[worker]);
    context_free(scratch);
}

static bool visit_windows(Work *work) {
    const Study *study = work->study;
    uint64_t *keys = NEW(work->cx, uint64_t, work->count);
    work->order = NEW(work->cx, uint32_t, work->count);
    if (!keys || !work->order) return false;
    size_t busy = 0;
    for (size_t window = 0; window < work->count; window++) {
        size_t rows = spec_has_windows(study->specs) ? flows_rows(&study->flows, window) : 1;
        keys[busy] = ~rows;
        work->order[busy] = (uint32_t)window;
        busy += rows > 0;
    }
    for (int i = 0; i < MAX_THREADS; i++)
        work->summers[i] = (FlowSummer){work->cx, .address_count = study->source->transfer_ids};
    return sort_items(work->cx, keys, work->order, busy) &&
           parallel_for(work->cx, busy * work->parts, run_task, work);
}

/* The study's own flows serve unless it pooled them, or its rows stand for several transfers. */
static bool find_pairs(Work *work) {
    const Study *study = work->study;
    Source *source = study->source;
    work->rows.values = study->flows;
    if (spec_has_windows(study->specs) && !source->has_counts) return true;
    uint8_t *banned = NEW(work->cx, uint8_t, source->address_count);
    for (uint32_t id = 0; banned && id < source->address_count; id++)
        banned[id] = study->marks[id] & MARK_MINT_OR_BURN ? AS_EITHER : 0;
    Selection selection = study->selection;
    selection.banned = banned;
    Windows windows;
    return banned && windows_plan(source, &selection, study->specs->period, &windows) &&
           window_rows_file(work->cx, source, &selection, &windows, WITH_COUNT, &work->rows);
}

typedef struct {
    size_t count;
    uint32_t members[ELITE_SIZE];
} Elite;

static double retention(const Elite *before, const Elite *now) {
    size_t stayed = 0;
    for (size_t i = 0; i < now->count; i++)
        for (size_t j = 0; j < before->count; j++) stayed += now->members[i] == before->members[j];
    return before->count ? (double)stayed / (double)now->count : NAN;
}

/* A window is compared with the last one that had participants. */
static bool compare_elites(Work *work) {
    Elite before = {0};
    for (size_t window = 0; window < work->count && keep_going(work->cx); window++) {
        const Participants *leaders = &work->leaders[window];
        if (!leaders->count) continue;
        uint32_t *order = study_rank(work->cx, work->study, leaders);
        if (!order) return false;
        Elite now = {.count = MIN(leaders->count, ELITE_SIZE)};
        for (size_t i = 0; i < now.count; i++) now.members[i] = leaders->ids[order[i]];
        memory_free(order);
        work->series->traffic[window].retention = retention(&before, &now);
        before = now;
    }
    return !failed(work->cx);
}

static bool flag_outliers(Work *work) {
    Traffic *traffic = work->series->traffic;
    double *nodes = NEW(work->cx, double, work->count);
    if (!nodes) return false;
    size_t busy = 0;
    for (size_t window = 0; window < work->count; window++)
        if (traffic[window].nodes) nodes[busy++] = (double)traffic[window].nodes;
    double median = quantile(work->cx, nodes, busy, 0.5);
    bool follows_clean = false;
    for (size_t window = 0; window < work->count; window++) {
        Traffic *now = &traffic[window];
        now->is_outlier = (double)now->nodes > OUTLIER_FACTOR * median;
        now->is_contaminated = now->is_outlier || !follows_clean;
        if (work->leaders[window].count) follows_clean = !now->is_outlier;
    }
    return !failed(work->cx);
}

static void clear_windows(const Work *work) {
    Figures nobody = NO_FIGURES;
    nobody.participants = nobody.total = 0;
    for (size_t window = 0; window < work->count; window++) {
        work->series->traffic[window] = (Traffic){.sides = {nobody, nobody},
                                                  .retention = NAN,
                                                  .betweenness_zeros = NAN,
                                                  .betweenness_gini = NAN};
    }
}

static void finish_rows(const Work *work) {
    const Study *study = work->study;
    const char *source_notes = source_note(study->source);
    const char *notes[] = {outcome_note(study, 0, NULL, false, source_notes),
                           outcome_note(study, 0, NULL, true, source_notes)};
    for (size_t window = 0; window < work->count; window++) {
        SeriesRow *row = &work->series->rows[window];
        row->figures = work->series->traffic[window].sides[study->specs->direction];
        row->note = notes[row->figures.participants > 0];
    }
}

bool flow_series(const Study *study, const SeriesOptions *options, FlowSeries *series) {
    Context *cx = study->source->cx, *scratch = context_child(cx);
    size_t count = study_window_count(study, study->specs);
    *series = (FlowSeries){.rows = NEW(cx, SeriesRow, count), .traffic = NEW(cx, Traffic, count)};
    if (!scratch || failed(cx)) return false;
    Work work = {scratch,
                 study,
                 options,
                 series,
                 count,
                 .parts = study->spec_count + options->with_graphs,
                 .leaders = NEW_ZEROED(scratch, Participants, count)};
    clear_windows(&work);
    bool done = work.leaders && (!options->with_graphs || find_pairs(&work)) &&
                visit_windows(&work) && compare_elites(&work) && flag_outliers(&work);
    if (done) finish_rows(&work);
    context_free(scratch);
    return !failed(cx);
}
