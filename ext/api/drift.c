/* embedding_drift. */
#include "learn/drift.h"
#include "api/learn_call.h"

#include <math.h>

static const char *window_note(Context *cx, const Drift *drift, const DriftWindow *window) {
    switch (window->fate) {
    case WINDOW_SMALL:
        return text_format(cx, "skipped: its graph has %u addresses, and needs %d", window->nodes,
                           FEWEST_WINDOW_NODES);
    case WINDOW_HUGE:
        return text_format(cx, "skipped: an outlier with %,u addresses", window->addresses);
    case WINDOW_UNALIGNED:
        return text_format(cx,
                           "not aligned: it shares %u addresses with the reference window, and "
                           "needs %d; use a longer period",
                           window->anchors, FEWEST_ANCHORS);
    default:
        if (!drift->elite)
            return "no address is in the elite of every window; use a longer period or fewer "
                   "windows";
        return isnan(window->drift) ? "the previous window is not aligned" : NULL;
    }
}

static void add_window(Call *call, const Windows *windows, const Drift *drift, size_t number) {
    const DriftWindow *window = &drift->windows[number];
    Text notes = {.cx = call->cx};
    text_add_note(&notes, window_note(call->cx, drift, window));
    if (windows->last_is_partial && number + 1 == windows->count)
        text_add_note(&notes, "less than half of the window is covered");
    if (result_wants(call, "note")) text_add_note(&notes, source_note(call->source));
    result_add_row(call);
    put_integer(call, "window_number", (int64_t)number + 1);
    put_integer(call, windows->period.kind == PERIOD_BLOCKS ? "first_block" : "window_start",
                window_start(windows, number));
    put_integer(call, "nodes", window->fate == WINDOW_HUGE ? NO_NUMBER : (int64_t)window->nodes);
    put_text(call, "note", notes.chars);
    if (window->fate < WINDOW_ALIGNED) return;
    put_integer(call, "previous_window", window->previous + 1);
    put_integer(call, "anchors", window->anchors);
    put_real(call, "residual_before", window->residuals.before);
    put_real(call, "residual_after", window->residuals.after);
    put_real(call, "relative_residual", window->residuals.after / window->residuals.reference);
    put_integer(call, "elite", drift->elite);
    put_real(call, "drift", window->drift);
    put_integer(call, "has_outlier",
                window->is_outlier || drift->windows[window->previous].is_outlier);
}

static void embedding_drift(Call *call) {
    Period period;
    Windows windows;
    Drift drift;
    if (!period_parse(call->cx, argument_text(call, "period"), &period)) return;
    GraphCall *graph = graph_select(call, EDGE_SUMS, period_columns(period));
    if (!graph || !windows_plan(graph->source, &graph->selection, period, &windows)) return;
    DriftOptions options = {&graph->selection,
                            graph->options,
                            &windows,
                            (uint32_t)argument_integer(call, "pivots"),
                            argument_integer(call, "seed"),
                            argument_schedule(call)};
    if (!options.structure.top_n) options.structure.top_n = LARGEST_COMPONENT;
    if (!drift_measure(call->cx, graph->source, &options, &drift)) return;
    if (drift.embedded < 2)
        context_fail(call->cx, SQLITE_ERROR,
                     "drift needs 2 windows with at least %d connected addresses, and %u of %,llu "
                     "have as many; choose another period",
                     FEWEST_WINDOW_NODES, drift.embedded, (unsigned long long)windows.count);
    for (size_t number = 0; number < windows.count && keep_going(call->cx); number++)
        if (drift.windows[number].fate != WINDOW_REFERENCE)
            add_window(call, &windows, &drift, number);
}

static const Argument ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"period", ARGUMENT_TEXT, "week, day, iso_week, month, year, N days, N hours or N blocks",
     .fallback = "week"},
    SEED_ARGUMENT,
    STRUCTURE_ARGUMENTS,
    PIVOTS_ARGUMENT("200"),
    EPOCHS_ARGUMENT("200"),
    RATE_ARGUMENT("0.01"),
    {NULL},
};

static const Column COLUMNS[] = {
    {"window_number", COLUMN_INTEGER,
     "from 1; the first with an embedding is the reference, and has no row"},
    {"window_start", COLUMN_TIME, "when it starts"},
    {"first_block", COLUMN_INTEGER, "where it starts, for a period in blocks"},
    {"previous_window", COLUMN_INTEGER, "the last window before it that has an embedding"},
    {"nodes", COLUMN_INTEGER, "addresses in its largest weak component"},
    {"anchors", COLUMN_INTEGER, "those that the reference has too"},
    {"residual_before", COLUMN_REAL,
     "the anchors' distance from the reference, as a Frobenius norm"},
    {"residual_after", COLUMN_REAL, "the same once aligned; never larger"},
    {"relative_residual", COLUMN_REAL, "residual_after over the norm of the reference's anchors"},
    {"elite", COLUMN_INTEGER, "addresses in the top 5% by PageRank in every embedded window"},
    {"drift", COLUMN_REAL, "their mean distance from where they were in previous_window"},
    {"has_outlier", COLUMN_INTEGER, "1 if either window has over three times the median addresses"},
    NOTE_COLUMN,
    {NULL},
};

static const TableFunction TABLES[] = {
    {"embedding_drift", "How far the lasting elite's embeddings move from one window to the next.",
     "SELECT window_number, relative_residual, drift FROM embedding_drift('sample', 'month')",
     ARGUMENTS, COLUMNS, .run = embedding_drift},
    {NULL},
};

const FunctionGroup DRIFT_FUNCTIONS = {LEARNING_TOPIC, .tables = TABLES};
