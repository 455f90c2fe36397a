/* degree_distribution and degree_series. */
#include "measure/degrees.h"

#include "api/window_columns.h"
#include "measure/study.h"

static const Degrees *call_degrees(Call *call, Windows *windows) {
    Period period;
    Selection selection;
    if (!period_parse(call->cx, argument_text(call, "period"), &period)) return NULL;
    Source *source = call_source(call, period_columns(period) | WITH_COUNT);
    if (!source || !call_selection(call, &selection) ||
        !windows_plan(source, &selection, period, windows))
        return NULL;
    return degrees_count(source, &selection, windows, argument_choice(call, "counting"));
}

static void distribution(Call *call) {
    Windows windows;
    const Degrees *all = call_degrees(call, &windows);
    for (size_t i = 0; all && i < 2 * windows.count && keep_going(call->cx); i++) {
        const Degrees *degrees = &all[i];
        int64_t left = degrees->addresses;
        for (size_t place = 0; place < degrees->count; place++) {
            DegreeCount item = degrees->items[place];
            add_window_row(call, &windows, i / 2);
            put_text(call, "direction", DIRECTION_WORDS[i % 2]);
            put_integer(call, "degree", item.degree);
            put_integer(call, "addresses", item.addresses);
            put_real(call, "share", (double)item.addresses / (double)degrees->addresses);
            put_real(call, "tail_share", (double)left / (double)degrees->addresses);
            left -= item.addresses;
        }
    }
}

static void series(Call *call) {
    static const char *const NAMES[][3] = {[FLOW_OUT] = {"gini_out", "mean_out", "max_out"},
                                           [FLOW_IN] = {"gini_in", "mean_in", "max_in"}};
    Windows windows;
    const Degrees *all = call_degrees(call, &windows);
    bool with_zeros = argument_choice(call, "zeros") == 0;
    for (size_t window = 0; all && window < windows.count && keep_going(call->cx); window++) {
        add_window_row(call, &windows, window);
        put_integer(call, "nodes", all[2 * window].addresses);
        for (Direction side = FLOW_OUT; side <= FLOW_IN; side++) {
            DegreeSpread spread = degrees_spread(&all[2 * window + side], with_zeros);
            put_real(call, NAMES[side][0], spread.gini);
            put_real(call, NAMES[side][1], spread.mean);
            put_real(call, NAMES[side][2], spread.most);
        }
    }
}

// clang-format off
#define DEGREE_ARGUMENTS(usual_period)                                                             \
    SOURCE_ARGUMENT,                                                                               \
    {"period", ARGUMENT_TEXT, PERIOD_CHOICES, .fallback = (usual_period)},                         \
    {"counting", ARGUMENT_CHOICE, "a degree counts distinct other addresses, or transfers",        \
     .choices = "counterparties|transfers"},                                                       \
    SINCE_ARGUMENT, UNTIL_ARGUMENT, MIN_AMOUNT_ARGUMENT, LEDGER_ARGUMENT
// clang-format on

static const Argument DISTRIBUTION_ARGUMENTS[] = {DEGREE_ARGUMENTS("pooled"), {NULL}};

static const Column DISTRIBUTION_COLUMNS[] = {
    WINDOW_COLUMNS,
    {"direction", COLUMN_TEXT, "out or in"},
    {"degree", COLUMN_INTEGER, "ascending, from 0"},
    {"addresses", COLUMN_INTEGER, "how many have it"},
    {"share", COLUMN_REAL, "of the addresses in the window's transfers"},
    {"tail_share", COLUMN_REAL, "the share with this degree or more"},
    {NULL},
};

static const Argument SERIES_ARGUMENTS[] = {
    DEGREE_ARGUMENTS("week"),
    {"zeros", ARGUMENT_CHOICE, "whether addresses of degree 0 count", .choices = "keep|skip"},
    {NULL},
};

static const Column SERIES_COLUMNS[] = {
    WINDOW_COLUMNS,
    {"nodes", COLUMN_INTEGER, "addresses in the window's transfers"},
    {"gini_out", COLUMN_REAL, "the Gini of their out-degrees"},
    {"gini_in", COLUMN_REAL, "of their in-degrees"},
    {"mean_out", COLUMN_REAL, "the mean out-degree"},
    {"mean_in", COLUMN_REAL, "the mean in-degree"},
    {"max_out", COLUMN_NUMERIC, "the largest out-degree"},
    {"max_in", COLUMN_NUMERIC, "the largest in-degree"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"degree_distribution", "How many addresses have each in-degree and out-degree.",
     "SELECT degree, addresses FROM degree_distribution('sample') WHERE direction = 'in'",
     DISTRIBUTION_ARGUMENTS, DISTRIBUTION_COLUMNS, .run = distribution},
    {"degree_series", "The inequality of degrees, window by window.",
     "SELECT window_start, gini_out, gini_in FROM degree_series('sample')", SERIES_ARGUMENTS,
     SERIES_COLUMNS, .run = series},
    {NULL},
};

const FunctionGroup DEGREE_FUNCTIONS = {"Distributions", .tables = TABLES};
