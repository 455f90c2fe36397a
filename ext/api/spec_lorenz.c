/* spec_lorenz: the Lorenz curve of a specification's participants. */
#include "api/spec_arguments.h"
#include "base/sort.h"
#include "measure/lorenz.h"

/* False if the window has no participants. */
static bool trace_window(Context *scratch, const Study *study, const Holdings *holdings,
                         size_t steps, double *population, double *shares) {
    Roster roster = study_roster(study, study->specs);
    Participants list;
    if (!holdings_list(scratch, &roster, holdings, study->countings[0], &list)) return false;
    double *amounts = NEW(scratch, double, list.count);
    if (!amounts || !list.count) return false;
    sums_to_doubles(list.amounts, list.count, roster.limbs, amounts);
    if (!sort_reals(scratch, amounts, list.count)) return false;
    lorenz_curve(amounts, list.count, steps, population, shares);
    return true;
}

static void spec_lorenz(Call *call) {
    Context *cx = call->cx;
    const Study *study = call_single_study(call, 0);
    if (!study) return;
    size_t steps = argument_integer(call, "points"), rows = 0;
    size_t windows = study_window_count(study, study->specs), most = windows * (steps + 1);
    if (!lorenz_fits(cx, windows, steps + 1, "windows")) return;
    uint32_t *numbers = NEW(cx, uint32_t, most);
    double *population = NEW(cx, double, most), *shares = NEW(cx, double, most);
    FlowSummer summer = {cx, .address_count = study->source->transfer_ids};
    for (size_t window = 0; window < windows && keep_going(cx); window++) {
        Context *scratch = context_child(cx);
        Holdings holdings;
        if (scratch && study_holdings(study, study->specs, window, &summer, &holdings) &&
            trace_window(scratch, study, &holdings, steps, population + rows, shares + rows))
            for (size_t step = 0; step <= steps; step++) numbers[rows++] = (uint32_t)window + 1;
        context_free(scratch);
    }
    result_rows(call, rows);
    result_ids(call, "window_number", numbers);
    result_reals(call, "population_share", population);
    result_reals(call, "value_share", shares);
}

static const Argument ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    SPEC_ARGUMENTS,
    {"points", ARGUMENT_INTEGER, "equal steps of population, after the origin", .fallback = "100",
     .low = 1, .high = 1e6},
    {NULL},
};

static const Column COLUMNS[] = {
    {"window_number", COLUMN_INTEGER, "from 1; always 1 for balances and pooled flows"},
    {"population_share", COLUMN_REAL, "a share of the participants, taken from the smallest up"},
    {"value_share", COLUMN_REAL, "their share of the window's total"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"spec_lorenz", "The Lorenz curve behind a figure, for each window that has participants.",
     "SELECT population_share, value_share FROM spec_lorenz('sample') WHERE points = 10", ARGUMENTS,
     COLUMNS, .run = spec_lorenz},
    {NULL},
};

const FunctionGroup SPEC_LORENZ_FUNCTIONS = {"Specifications", .tables = TABLES};
