/* concentration_series: one specification, window by window. */
#include "measure/series.h"

#include "api/spec_arguments.h"
#include "api/structure_call.h"
#include "api/window_columns.h"

#include <math.h>

static const Windows ONE_WINDOW = {POOLED, .count = 1};

static void add_row(Call *call, const Windows *windows, size_t window, const SeriesRow *row) {
    Figures figures = row->figures;
    figures.total /= power_of_ten(call->source->decimals);
    add_window_row(call, windows, window);
    put_figures(call, &figures);
    put_real(call, "elite_share", figures.elite_share);
    put_text(call, "note", row->note);
}

/* Pooled, the one window ends at `until`, and needs no times. */
static void closing_ownership(Call *call, Study *study) {
    const Outcome *outcome = study_read(study) ? study_outcomes(study) : NULL;
    if (!outcome) return;
    SeriesRow row = {outcome->window_count ? outcome->windows[0] : NO_FIGURES, outcome->note};
    add_row(call, &ONE_WINDOW, 0, &row);
}

static void ownership(Call *call, const Spec *spec) {
    Study *study = call_study(call, spec, 1, period_columns(spec->period));
    if (study && spec->period.kind == PERIOD_POOLED) {
        closing_ownership(call, study);
        return;
    }
    Windows windows;
    if (!study || !windows_plan(study->source, &study->selection, spec->period, &windows)) return;
    const SeriesRow *rows = ownership_series(study, &windows);
    for (size_t window = 0; rows && window < windows.count && keep_going(call->cx); window++)
        add_row(call, &windows, window, &rows[window]);
}

static const char *const SIDE_COLUMNS[][4] = {
    [FLOW_OUT] = {"gini_out", "top1_out", "hhi_out"}, [FLOW_IN] = {"gini_in", "top1_in", "hhi_in"}};
static const char *const GRAPH_COLUMNS[] = {"txns",
                                            "nodes",
                                            "edges",
                                            "recipients",
                                            "single_receipt_share",
                                            "is_outlier",
                                            "retention_contaminated",
                                            "clean_retention",
                                            NULL};
static const char *const BETWEENNESS_COLUMNS[] = {"betweenness_zero_frac", "gini_betweenness",
                                                  NULL};

static bool wants_any(const Call *call, const char *const *columns) {
    while (*columns && !result_wants(call, *columns)) columns++;
    return *columns != NULL;
}

static void put_traffic(Call *call, const Traffic *traffic) {
    put_integer(call, "txns", traffic->transfers);
    put_integer(call, "nodes", traffic->nodes);
    put_integer(call, "edges", traffic->edges);
    put_real(call, "volume", traffic->volume);
    for (Direction side = FLOW_OUT; side <= FLOW_IN; side++) {
        put_real(call, SIDE_COLUMNS[side][0], traffic->sides[side].gini);
        put_real(call, SIDE_COLUMNS[side][1], traffic->sides[side].top1pct_share);
        put_real(call, SIDE_COLUMNS[side][2], traffic->sides[side].hhi);
    }
    put_integer(call, "recipients", traffic->recipients);
    if (!traffic->nodes && isnan(traffic->retention)) return;
    put_real(call, "single_receipt_share",
             traffic->recipients ? (double)traffic->single_receipts / (double)traffic->recipients
                                 : NAN);
    put_real(call, "betweenness_zero_frac", traffic->betweenness_zeros);
    put_real(call, "gini_betweenness", traffic->betweenness_gini);
    put_integer(call, "is_outlier", traffic->is_outlier);
    put_real(call, "top_k_retention", traffic->retention);
    put_integer(call, "retention_contaminated", traffic->is_contaminated);
    put_real(call, "clean_retention", traffic->is_contaminated ? NAN : traffic->retention);
}

static void flows(Call *call, const Spec *spec) {
    Spec specs[] = {*spec, *spec};
    specs[1].direction = spec->direction == FLOW_OUT ? FLOW_IN : FLOW_OUT;
    size_t count = 1 + wants_any(call, SIDE_COLUMNS[specs[1].direction]);
    Study *study = call_study(call, specs, count, WITH_COUNT);
    bool with_betweenness = wants_any(call, BETWEENNESS_COLUMNS);
    SeriesOptions options = {with_betweenness || wants_any(call, GRAPH_COLUMNS), with_betweenness,
                             (uint32_t)argument_integer(call, "pivots"),
                             argument_integer(call, "seed")};
    FlowSeries series;
    if (!study || !call_read_study(call, study) || !flow_series(study, &options, &series)) return;
    const Windows *windows = spec_has_windows(spec) ? &study->flows.windows : &ONE_WINDOW;
    for (size_t window = 0; window < windows->count && keep_going(call->cx); window++) {
        add_row(call, windows, window, &series.rows[window]);
        put_traffic(call, &series.traffic[window]);
    }
}

static void series(Call *call) {
    const Spec *spec = call_spec(call);
    if (spec) (spec->layer == LAYER_FLOW ? flows : ownership)(call, spec);
}

static const Argument ARGUMENTS[] = {
    SOURCE_ARGUMENT, SPEC_ARGUMENTS, PIVOTS_ARGUMENT("200"), SEED_ARGUMENT, {NULL}};

static const Column COLUMNS[] = {
    WINDOW_COLUMNS,
    FIGURE_COLUMNS,
    {"elite_share", COLUMN_REAL, "the share of the 50 largest"},
    {"txns", COLUMN_INTEGER, "flow: transfers"},
    {"nodes", COLUMN_INTEGER, "flow: addresses in them"},
    {"edges", COLUMN_INTEGER, "flow: distinct ordered pairs"},
    {"volume", COLUMN_REAL, "flow: their amount in tokens, excluded participants' included"},
    {"gini_out", COLUMN_REAL, "flow: the Gini among senders, whatever the direction"},
    {"top1_out", COLUMN_REAL, "flow: the share of their largest 1%"},
    {"hhi_out", COLUMN_REAL, "flow: their HHI"},
    {"gini_in", COLUMN_REAL, "flow: the Gini among recipients"},
    {"top1_in", COLUMN_REAL, "flow: the share of their largest 1%"},
    {"hhi_in", COLUMN_REAL, "flow: their HHI"},
    {"recipients", COLUMN_INTEGER, "flow: addresses that received a transfer"},
    {"single_receipt_share", COLUMN_REAL, "flow: the share of them that received exactly one"},
    {"betweenness_zero_frac", COLUMN_REAL,
     "flow: the share of nodes on no shortest path from a pivot"},
    {"gini_betweenness", COLUMN_REAL,
     "flow: the Gini of the others' betweenness; NULL if they are 1% or fewer"},
    {"is_outlier", COLUMN_INTEGER, "flow: 1 if nodes is over three times its median"},
    {"top_k_retention", COLUMN_REAL,
     "flow: the share of the 50 largest that were among them in the last window with volume"},
    {"retention_contaminated", COLUMN_INTEGER,
     "flow: 1 in the first window, an outlier and the one after it"},
    {"clean_retention", COLUMN_REAL, "flow: top_k_retention where it is not contaminated"},
    {"note", COLUMN_TEXT, "why there is no figure, or what could mislead"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"concentration_series",
     "Concentration window by window: of the flows within each, or of balances at its end.",
     "SELECT window_start, hhi, top_k_retention FROM concentration_series('sample', 'flow')",
     ARGUMENTS, COLUMNS, .run = series},
    {NULL},
};

const FunctionGroup SERIES_FUNCTIONS = {"Concentration over time", .tables = TABLES};
