/* spec_participants: who is behind a figure. */
#include "api/spec_arguments.h"

/* A row for each window and participant. */
typedef struct {
    const Study *study;
    size_t count;
    uint32_t *windows, *ids;
    uint64_t *amounts;
    double *totals; /* by window */
} Listing;

static void add_window(Listing *listing, size_t window, const Holdings *holdings) {
    const Study *study = listing->study;
    Roster roster = study_roster(study, study->specs);
    size_t start = listing->count;
    Participants list = {.ids = listing->ids + start,
                         .amounts = listing->amounts + start * roster.limbs};
    if (!holdings_fill(study->source->cx, &roster, holdings, study->countings[0], &list)) return;
    listing->totals[window] = sum_to_double(list.total.limb, roster.limbs);
    listing->count += list.count;
    for (size_t row = start; row < listing->count; row++)
        listing->windows[row] = (uint32_t)window + 1;
}

static Listing *list_windows(const Study *study) {
    const Source *source = study->source;
    Context *cx = source->cx;
    size_t windows = study_window_count(study, study->specs), most = 0;
    for (size_t window = 0; window < windows; window++)
        most += MIN(source->address_count,
                    spec_has_windows(study->specs) ? flows_rows(&study->flows, window) : SIZE_MAX);
    Listing *listing = NEW(cx, Listing, 1);
    if (!listing) return NULL;
    *listing = (Listing){study,
                         0,
                         NEW(cx, uint32_t, most),
                         NEW(cx, uint32_t, most),
                         NEW(cx, uint64_t, most * source->limbs),
                         NEW(cx, double, windows)};
    FlowSummer summer = {cx, .address_count = source->transfer_ids};
    for (size_t window = 0; window < windows && keep_going(cx); window++) {
        Holdings holdings;
        if (study_holdings(study, study->specs, window, &summer, &holdings))
            add_window(listing, window, &holdings);
    }
    return failed(cx) ? NULL : listing;
}

static double share_at(const Listing *listing, size_t row) {
    int limbs = listing->study->source->limbs;
    return sum_to_double(listing->amounts + row * limbs, limbs) /
           listing->totals[listing->windows[row] - 1];
}

static void read_share(sqlite3_context *sql, const void *listing, size_t row) {
    sqlite3_result_double(sql, share_at(listing, row));
}

static void read_points(sqlite3_context *sql, const void *listing, size_t row) {
    double percent = 100 * share_at(listing, row);
    sqlite3_result_double(sql, percent * percent);
}

static void read_partial(sqlite3_context *sql, const void *data, size_t row) {
    const Listing *listing = data;
    const Study *study = listing->study;
    sqlite3_result_int(sql,
                       study_window_is_partial(study, study->specs, listing->windows[row] - 1));
}

static void participants(Call *call) {
    const Study *study = call_single_study(call, 0);
    const Listing *listing = study ? list_windows(study) : NULL;
    if (!listing) return;
    result_rows(call, listing->count);
    result_ids(call, "window_number", listing->windows);
    result_rank_by(call, "value");
    result_rank_within(call, listing->windows);
    result_participants(call, study, listing->ids);
    result_sums(call, "amount", listing->amounts);
    result_computed(call, "share", read_share, listing);
    result_computed(call, "hhi_points", read_points, listing);
    result_sums(call, "value", listing->amounts);
    result_computed(call, "partial", read_partial, listing);
}

static const Argument ARGUMENTS[] = {SOURCE_ARGUMENT, SPEC_ARGUMENTS, {NULL}};

static const Column COLUMNS[] = {
    {"window_number", COLUMN_INTEGER, "from 1; always 1 for balances and pooled flows"},
    {"rank", COLUMN_INTEGER, "within the window, from 1"},
    {"participant", COLUMN_ADDRESS, "the address, or the entity"},
    {"name", COLUMN_TEXT, "its label"},
    {"amount", COLUMN_REAL, "in tokens"},
    {"share", COLUMN_REAL, "of the window's total"},
    {"hhi_points", COLUMN_REAL, "what it adds to the window's HHI"},
    {"value", COLUMN_VALUE, "in base units, exact"},
    {"partial", COLUMN_INTEGER, "1 in a last window that is less than half covered"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"spec_participants", "Who is behind a figure: each participant of each window, largest first.",
     "SELECT participant, share FROM spec_participants('sample') WHERE unit = 'entity' LIMIT 5",
     ARGUMENTS, COLUMNS, .run = participants},
    {NULL},
};

const FunctionGroup PARTICIPANT_FUNCTIONS = {"Specifications", .tables = TABLES};
