/* concentration_change: whose share moved between two times. */
#include "api/spec_arguments.h"

#include <math.h>

enum { BEFORE, AFTER, SIDES };
static const char *const SIDE_NAMES[SIDES] = {"before", "after"};

static bool list_window(const Study *study, size_t window, const char *side, Participants *list) {
    Context *cx = study->source->cx;
    Roster roster = study_roster(study, study->specs);
    FlowSummer summer = {cx, .address_count = study->source->transfer_ids};
    Holdings holdings;
    return study_holdings(study, study->specs, window, &summer, &holdings) &&
           holdings_list(cx, &roster, &holdings, study->countings[0], list) &&
           (list->count ||
            fail(cx, "there is no participant at the time given as %s, so there are no shares",
                 side));
}

static bool list_holders(Call *call, Study *study, Participants lists[SIDES]) {
    if (argument_given(call, "until"))
        return fail(call->cx, "until does not apply to balances, which end at before and after");
    if (!source_require(study->source, WITH_TIME, "before and after")) return false;
    for (int side = BEFORE; side < SIDES; side++) {
        study->selection.until = argument_integer(call, SIDE_NAMES[side]);
        if (!source_require_whole_days(study->source, study->selection.until, SIDE_NAMES[side]) ||
            !call_read_study(call, study) || !list_window(study, 0, SIDE_NAMES[side], &lists[side]))
            return false;
        study_release(study);
    }
    return true;
}

static bool list_movers(Call *call, Study *study, Participants lists[SIDES], Text *notes) {
    if (period_columns(study->specs->period) != WITH_TIME)
        return fail(call->cx, "period is %Q, but flows are compared between two windows of time",
                    study->specs->period.words);
    if (!call_read_study(call, study)) return false;
    const Windows *windows = &study->flows.windows;
    uint32_t chosen[SIDES];
    for (int side = BEFORE; side < SIDES; side++) {
        int64_t time = argument_integer(call, SIDE_NAMES[side]);
        if (!windows->count || time < window_start(windows, 0) ||
            time >= window_end(windows, windows->count - 1))
            return fail(call->cx, "%s is %s, which is in no window of the transfers",
                        SIDE_NAMES[side], time_words(call->cx, time));
        windows_assign(windows, &(Transfers){1, .time = &time}, &chosen[side]);
        if (!list_window(study, chosen[side], SIDE_NAMES[side], &lists[side])) return false;
    }
    if (chosen[BEFORE] == chosen[AFTER])
        return fail(call->cx,
                    "before and after are in the same window of period %Q; choose times "
                    "further apart, or a shorter period",
                    study->specs->period.words);
    if (study_window_is_partial(study, study->specs, chosen[AFTER]))
        text_add_note(notes, "after is in a last window that is less than half covered");
    return true;
}

/* A row for each participant whose share moved. */
typedef struct {
    size_t count;
    uint32_t *ids;
    double *amounts[SIDES]; /* in the source's units, by id */
    double totals[SIDES], unit;
} Moves;

static Moves *pair_up(const Study *study, const Participants lists[SIDES]) {
    const Source *source = study->source;
    Context *cx = source->cx;
    uint32_t ids = entity_id(study->labels, study->labels->entity_count);
    Moves *moves = NEW(cx, Moves, 1);
    if (!moves) return NULL;
    *moves = (Moves){.ids = NEW(cx, uint32_t, ids),
                     .amounts = {NEW_ZEROED(cx, double, ids), NEW_ZEROED(cx, double, ids)},
                     .unit = power_of_ten(source->decimals)};
    if (failed(cx)) return NULL;
    for (int side = BEFORE; side < SIDES; side++) {
        const Participants *list = &lists[side];
        moves->totals[side] = sum_to_double(list->total.limb, source->limbs);
        for (size_t i = 0; i < list->count; i++)
            moves->amounts[side][list->ids[i]] =
                sum_to_double(list->amounts + i * source->limbs, source->limbs);
    }
    for (uint32_t id = 0; id < ids; id++)
        if (moves->amounts[BEFORE][id] / moves->totals[BEFORE] !=
            moves->amounts[AFTER][id] / moves->totals[AFTER])
            moves->ids[moves->count++] = id;
    return moves;
}

static double amount_at(const Moves *moves, int side, size_t row) {
    return moves->amounts[side][moves->ids[row]];
}

static double share_at(const Moves *moves, int side, size_t row) {
    return amount_at(moves, side, row) / moves->totals[side];
}

static double points_at(const Moves *moves, size_t row) {
    double before = share_at(moves, BEFORE, row), after = share_at(moves, AFTER, row);
    return 10000 * (after - before) * (after + before);
}

#define READER(name, value)                                                                        \
    static void name(sqlite3_context *sql, const void *data, size_t row) {                         \
        const Moves *moves = data;                                                                 \
        sqlite3_result_double(sql, value);                                                         \
    }
READER(read_amount_before, amount_at(moves, BEFORE, row) / moves->unit)
READER(read_amount_after, amount_at(moves, AFTER, row) / moves->unit)
READER(read_share_before, share_at(moves, BEFORE, row))
READER(read_share_after, share_at(moves, AFTER, row))
READER(read_points, points_at(moves, row))

static void change(Call *call) {
    const Spec *spec = call_spec(call);
    Study *study = spec ? call_study(call, spec, 1, WITH_TIME) : NULL;
    if (argument_integer(call, "before") >= argument_integer(call, "after"))
        context_fail(call->cx, SQLITE_ERROR, "before must be earlier than after");
    Participants lists[SIDES];
    Text notes = {.cx = call->cx};
    if (!study || failed(call->cx) ||
        !(spec->layer == LAYER_BALANCE ? list_holders(call, study, lists)
                                       : list_movers(call, study, lists, &notes)))
        return;
    const Moves *moves = pair_up(study, lists);
    double *impacts = moves ? NEW(call->cx, double, moves->count) : NULL;
    if (!impacts) return;
    for (size_t row = 0; row < moves->count; row++) impacts[row] = fabs(points_at(moves, row));
    result_rows(call, moves->count);
    result_participants(call, study, moves->ids);
    result_computed(call, "amount_before", read_amount_before, moves);
    result_computed(call, "amount_after", read_amount_after, moves);
    result_computed(call, "share_before", read_share_before, moves);
    result_computed(call, "share_after", read_share_after, moves);
    result_computed(call, "hhi_points", read_points, moves);
    result_reals(call, "impact", impacts);
    text_add_note(&notes, outcome_note(study, 0, study->balances, true, NULL));
    result_notes(call, &notes);
    result_rank_by(call, "impact");
}

static const Argument ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"before", ARGUMENT_TIME, "the time of the first balances, or one in the first window of flows",
     .required = true},
    {"after", ARGUMENT_TIME, "likewise for the second", .required = true},
    SPEC_ARGUMENTS,
    {NULL},
};

static const Column COLUMNS[] = {
    {"participant", COLUMN_ADDRESS, "the address, or the entity"},
    {"name", COLUMN_TEXT, "its label"},
    {"amount_before", COLUMN_REAL, "in tokens"},
    {"amount_after", COLUMN_REAL, "likewise"},
    {"share_before", COLUMN_REAL, "of the total at that time"},
    {"share_after", COLUMN_REAL, "likewise"},
    {"hhi_points", COLUMN_REAL, "what it added to the HHI; the rows sum to the whole change"},
    {"impact", COLUMN_REAL, "that without its sign, by which rows are ordered"},
    {"note", COLUMN_TEXT, "what could mislead"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"concentration_change", "Who moved the HHI between two times.",
     "SELECT participant, hhi_points "
     "FROM concentration_change('sample', '2026-04-01', '2026-05-10', 'flow') LIMIT 5",
     ARGUMENTS, COLUMNS, .run = change},
    {NULL},
};

const FunctionGroup CHANGE_FUNCTIONS = {"Concentration over time", .tables = TABLES};
