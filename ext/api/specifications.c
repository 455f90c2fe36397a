/* One specification, the standard grid of them, and the range over that grid. */
#include "api/spec_arguments.h"
#include "base/hash.h"
#include "base/text.h"
#include "measure/bands.h"
#include "measure/grid.h"

#include <math.h>

static void put_outcome(Call *call, const Outcome *outcome) {
    put_figures(call, &outcome->figures);
    put_real(call, "hhi_min", outcome->hhi_min);
    put_real(call, "hhi_max", outcome->hhi_max);
    put_text(call, "note", outcome->note);
}

static void concentration(Call *call) {
    bool describes_input = result_wants(call, "input_fingerprint") || result_wants(call, "spec");
    Study *study = call_single_study(call, describes_input ? WITH_TIME | WITH_BLOCK : 0);
    const Outcome *outcome = study ? study_outcomes(study) : NULL;
    if (!outcome) return;
    study_release(study);
    uint64_t inputs[] = {source_fingerprint(study->source), study->labels->fingerprint,
                         study->balances ? study->balances->fingerprint : 0};
    result_add_row(call);
    put_text(call, "spec", outcome_words(study, 0, outcome));
    put_outcome(call, outcome);
    put_text(call, "input_fingerprint", hash_words(call->cx, hash_bytes(inputs, sizeof inputs)));
}

static const Outcome *grid_outcomes(Call *call, Spec specs[GRID_CELLS]) {
    grid_specs(specs);
    Study *study = call_study(call, specs, GRID_CELLS, 0);
    const Outcome *outcomes = study && study_read(study) ? study_outcomes(study) : NULL;
    if (outcomes) study_release(study);
    return outcomes;
}

static void grid(Call *call) {
    Spec specs[GRID_CELLS];
    const Outcome *outcomes = grid_outcomes(call, specs);
    for (size_t cell = 0; outcomes && cell < GRID_CELLS; cell++) {
        result_add_row(call);
        put_text(call, "layer", LAYER_WORDS[specs[cell].layer]);
        for (int choice = 0; choice < CHOICES; choice++)
            put_text(call, CHOICE_NAMES[choice], spec_choice(&specs[cell], choice));
        put_integer(call, "is_main", grid_is_main(specs, cell));
        put_outcome(call, &outcomes[cell]);
    }
}

static const struct {
    const char *name;
    size_t offset;
} STATISTICS[] = {{"hhi", offsetof(Figures, hhi)},
                  {"gini", offsetof(Figures, gini)},
                  {"nakamoto", offsetof(Figures, nakamoto)},
                  {"top10_share", offsetof(Figures, top10_share)},
                  {"top1pct_share", offsetof(Figures, top1pct_share)}};

/* Each of the cells' notes once. */
static const char *range_note(Context *cx, const Spec *specs, const Outcome *outcomes,
                              const GridRange *range) {
    Text notes = {.cx = cx};
    if (range->missing && range->low >= 0)
        text_add(&notes, "%d cells have no figure and are left out", (int)range->missing);
    for (size_t cell = 0; cell < GRID_CELLS; cell++)
        if (specs[cell].layer == specs[range->main].layer)
            text_merge_notes(&notes, outcomes[cell].note);
    return notes.chars;
}

static void put_extremes(Call *call, const Spec *specs, const double *values,
                         const GridRange *range, bool has_bands) {
    double low = values[range->low], high = values[range->high];
    put_real(call, "low", low);
    put_real(call, "high", high);
    put_real(call, "ratio", low > 0 ? high / low : NAN);
    put_text(call, "low_spec", spec_words(call->cx, &specs[range->low]));
    put_text(call, "high_spec", spec_words(call->cx, &specs[range->high]));
    if (!has_bands) return;
    put_text(call, "low_band", hhi_band(low, 2023));
    put_text(call, "high_band", hhi_band(high, 2023));
    put_integer(call, "verdict_changes", strcmp(hhi_band(low, 2023), hhi_band(high, 2023)) != 0);
    put_integer(call, "verdict_changes_2010",
                strcmp(hhi_band(low, 2010), hhi_band(high, 2010)) != 0);
}

static void add_range(Call *call, const Spec *specs, const Outcome *outcomes, Layer layer,
                      size_t statistic) {
    double values[GRID_CELLS];
    for (size_t cell = 0; cell < GRID_CELLS; cell++)
        memcpy(&values[cell], (const char *)&outcomes[cell].figures + STATISTICS[statistic].offset,
               sizeof *values);
    GridRange range = grid_range(specs, values, layer);
    result_add_row(call);
    put_text(call, "layer", LAYER_WORDS[layer]);
    put_text(call, "statistic", STATISTICS[statistic].name);
    put_real(call, "main", values[range.main]);
    if (range.low >= 0) put_extremes(call, specs, values, &range, statistic == 0);
    if (range.driver >= 0) put_text(call, "driver", CHOICE_NAMES[range.driver]);
    for (int choice = 0; choice < CHOICES; choice++) {
        char column[32];
        sqlite3_snprintf(sizeof column, column, "%s_share", CHOICE_NAMES[choice]);
        put_real(call, column, range.shares[choice]);
    }
    put_text(call, "note", range_note(call->cx, specs, outcomes, &range));
}

static void range(Call *call) {
    Spec specs[GRID_CELLS];
    const Outcome *outcomes = grid_outcomes(call, specs);
    for (Layer layer = LAYER_BALANCE; outcomes && layer <= LAYER_FLOW; layer++)
        for (size_t statistic = 0; statistic < COUNT_OF(STATISTICS); statistic++)
            add_range(call, specs, outcomes, layer, statistic);
}

static const Argument CONCENTRATION_ARGUMENTS[] = {SOURCE_ARGUMENT, SPEC_ARGUMENTS, {NULL}};
static const Argument GRID_ARGUMENTS[] = {SOURCE_ARGUMENT, SINCE_ARGUMENT,    UNTIL_ARGUMENT,
                                          LABELS_ARGUMENT, BALANCES_ARGUMENT, LEDGER_ARGUMENT,
                                          {NULL}};

// clang-format off
#define OUTCOME_COLUMNS                                                                            \
    FIGURE_COLUMNS,                                                                                \
    {"hhi_min", COLUMN_REAL, "the lowest HHI of a counted window"},                                \
    {"hhi_max", COLUMN_REAL, "the highest"},                                                       \
    {"note", COLUMN_TEXT, "why there is no figure, or what could mislead"}
// clang-format on

static const Column CONCENTRATION_COLUMNS[] = {
    {"spec", COLUMN_TEXT, "the specification in words, with its dates and source of balances"},
    OUTCOME_COLUMNS,
    {"input_fingerprint", COLUMN_TEXT, "xxHash of the transfers, balances and labels behind it"},
    {NULL},
};

static const Column GRID_COLUMNS[] = {
    {"layer", COLUMN_TEXT, "balance or flow"},
    {"population", COLUMN_TEXT, "all or active; NULL for a flow"},
    {"excluding", COLUMN_TEXT, "none, burn or burn+issuer"},
    {"period", COLUMN_TEXT, "week or pooled; NULL for balances"},
    {"direction", COLUMN_TEXT, "out or in; NULL for balances"},
    {"unit", COLUMN_TEXT, "address or entity"},
    {"is_main", COLUMN_INTEGER, "1 for the layer's default specification"},
    OUTCOME_COLUMNS,
    {NULL},
};

static const Column RANGE_COLUMNS[] = {
    {"layer", COLUMN_TEXT, "balance or flow"},
    {"statistic", COLUMN_TEXT, "hhi, gini, nakamoto, top10_share or top1pct_share"},
    {"low", COLUMN_NUMERIC, "its lowest value in the grid"},
    {"main", COLUMN_NUMERIC, "its value under the default specification"},
    {"high", COLUMN_NUMERIC, "its highest value"},
    {"ratio", COLUMN_REAL, "high / low"},
    {"low_spec", COLUMN_TEXT, "the specification that gives the lowest"},
    {"high_spec", COLUMN_TEXT, "the one that gives the highest"},
    {"verdict_changes", COLUMN_INTEGER, "hhi: 1 if low and high lie in different bands of 2023"},
    {"driver", COLUMN_TEXT, "the choice that explains most of the variation"},
    {"population_share", COLUMN_REAL, "this choice's share of the variance among the cells"},
    {"excluding_share", COLUMN_REAL, "likewise"},
    {"period_share", COLUMN_REAL, "likewise"},
    {"direction_share", COLUMN_REAL, "likewise"},
    {"unit_share", COLUMN_REAL, "likewise"},
    {"low_band", COLUMN_TEXT, "hhi: the band of the lowest"},
    {"high_band", COLUMN_TEXT, "hhi: the band of the highest"},
    {"verdict_changes_2010", COLUMN_INTEGER, "hhi: the same for the bands of 2010"},
    {"note", COLUMN_TEXT, "the notes of the layer's cells"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"concentration",
     "Concentration under one specification. A flow's figures are means over its windows.",
     "SELECT unit, hhi FROM concentration('sample', 'flow') WHERE unit IN ('address', 'entity')",
     CONCENTRATION_ARGUMENTS, CONCENTRATION_COLUMNS, .run = concentration},
    {"spec_grid", "The 28 standard specifications, side by side.",
     "SELECT layer, excluding, unit, hhi FROM spec_grid('sample')", GRID_ARGUMENTS, GRID_COLUMNS,
     .run = grid},
    {"spec_range", "Each statistic's range over the grid, and the choice that moves it most.",
     "SELECT layer, low, main, high, driver FROM spec_range('sample') WHERE statistic = 'hhi'",
     GRID_ARGUMENTS, RANGE_COLUMNS, .run = range},
    {NULL},
};

const FunctionGroup SPECIFICATION_FUNCTIONS = {"Specifications", .tables = TABLES};
