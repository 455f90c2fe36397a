/* The fund-flow functions that take transfers in order: sample_wallets and trace_funds. */
#include "api/flow_call.h"
#include "graph/sample.h"
#include "graph/timeline.h"
#include "graph/trace.h"

static uint32_t limit_of(const Call *call, const char *argument) {
    return argument_given(call, argument) ? (uint32_t)argument_integer(call, argument) : UINT32_MAX;
}

static void read_constant(sqlite3_context *sql, const void *value, size_t row) {
    (void)row;
    sqlite3_result_double(sql, *(const double *)value);
}

static void read_count(sqlite3_context *sql, const void *value, size_t row) {
    (void)row;
    sqlite3_result_int64(sql, *(const int64_t *)value);
}

/* A path runs from a seed, through the addresses that first led to each other, to a leaf. */
static void add_path_columns(Call *call, const Sample *sample) {
    bool *is_parent = NEW_ZEROED(call->cx, bool, call->source->address_count);
    uint32_t *ends = NEW(call->cx, uint32_t, sample->count);
    int64_t short_paths = 0, *paths = NEW_ZEROED(call->cx, int64_t, 1);
    double *share = NEW(call->cx, double, 1);
    if (!is_parent || !ends || !paths || !share) return;
    for (uint32_t i = 0; i < sample->count; i++)
        if (sample->depths[i]) is_parent[sample->parents[i]] = true;
    for (uint32_t i = 0; i < sample->count; i++) {
        ends[i] = sample->depths[i] && !is_parent[sample->addresses[i]];
        *paths += ends[i];
        short_paths += ends[i] && sample->depths[i] == 1;
    }
    result_ids(call, "ends_path", ends);
    result_computed(call, "paths", read_count, paths);
    if (!*paths) return;
    *share = (double)short_paths / (double)*paths;
    result_computed(call, "one_hop_share", read_constant, share);
}

static void sample(Call *call) {
    Flow *flow = flow_open(call, TIMELINE_COLUMNS);
    Text notes = {.cx = call->cx};
    Start seeds;
    Sample found;
    if (!flow || !flow_seeds(call, flow, &seeds, &notes)) return;
    uint32_t max_wallets = limit_of(call, "max_wallets");
    if (seeds.count > max_wallets) {
        context_fail(call->cx, SQLITE_ERROR,
                     "max_wallets is %,u, but start alone has %,u addresses", max_wallets,
                     seeds.count);
        return;
    }
    if (!sample_wallets(flow->source, &flow->selection, &seeds, max_wallets,
                        limit_of(call, "max_depth"), &found))
        return;
    result_rows(call, found.count);
    result_ids(call, "address", found.addresses);
    result_ids(call, "depth", found.depths);
    result_integers(call, "arrival", found.times);
    result_ids(call, "parent", found.parents);
    result_integers(call, "arrival_block", found.blocks);
    add_path_columns(call, &found);
    result_notes(call, &notes);
}

/* Mints are replayed too, for the balances that they make. */
static bool replay(Call *call, const Flow *flow, const Start *seeds, Trace *trace) {
    Source *source = flow->source;
    Selection selection = flow->selection;
    const uint8_t *creates = flow->uncut.banned;
    uint8_t *banned = flow->inside ? NEW(call->cx, uint8_t, source->address_count) : NULL;
    if (failed(call->cx)) return false;
    for (uint32_t id = 0; banned && id < source->address_count; id++)
        banned[id] = flow->inside[id] ? 0 : creates[id] ? AS_RECIPIENT : AS_EITHER;
    selection.banned = banned;
    return trace_funds(source, &selection, creates, seeds,
                       (TracePolicy)argument_choice(call, "policy"), trace);
}

static void trace(Call *call) {
    Flow *flow = flow_open(call, TIMELINE_COLUMNS);
    Text notes = {.cx = call->cx};
    Start seeds;
    Trace found;
    if (!flow || !flow_seeds(call, flow, &seeds, &notes) || !replay(call, flow, &seeds, &found))
        return;
    size_t rows = 0;
    double total = 0, unit = power_of_ten(flow->source->decimals);
    for (uint32_t id = 0; id < flow->source->address_count; id++) {
        rows += found.held[id] > 0;
        total += found.held[id];
    }
    uint32_t *addresses = NEW(call->cx, uint32_t, rows);
    double *amounts = found.held, *shares = NEW(call->cx, double, rows);
    if (!addresses || !shares) return;
    for (uint32_t id = 0, row = 0; row < rows; id++) {
        double held = found.held[id];
        addresses[row] = id;
        shares[row] = held / total;
        amounts[row] = held / unit;
        row += held > 0;
    }
    if (found.overspends)
        text_add_note(
            &notes,
            text_format(
                call->cx,
                "the history is partial: %,u payment%s more than the sender is known to hold, "
                "and that excess is untraced",
                found.overspends, found.overspends == 1 ? " is" : "s are"));
    result_rows(call, rows);
    result_ids(call, "address", addresses);
    result_reals(call, "amount", amounts);
    result_reals(call, "share", shares);
    result_notes(call, &notes);
}

static const Argument SAMPLE_ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    SEEDS_ARGUMENT,
    {"max_wallets", ARGUMENT_INTEGER, "the most addresses, seeds included", .low = 1,
     .high = UINT32_MAX},
    {"max_depth", ARGUMENT_INTEGER, "the most hops from a seed", .low = 0, .high = UINT32_MAX},
    FLOW_ARGUMENTS,
    UNKNOWN_ARGUMENT,
    LABELS_ARGUMENT,
    LEDGER_ARGUMENT,
    {NULL},
};

static const Column SAMPLE_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "in order of admission"},
    {"depth", COLUMN_INTEGER, "the fewest hops, each later than the last, from a seed"},
    {"arrival", COLUMN_TIME, "the earliest that funds were found to reach it; NULL for a seed"},
    {"parent", COLUMN_ADDRESS, "the address that first led to it"},
    {"arrival_block", COLUMN_INTEGER, "the block of its arrival"},
    {"ends_path", COLUMN_INTEGER,
     "1 if it is no seed and no one's parent; depth is the path's length"},
    {"paths", COLUMN_INTEGER, "how many paths the whole sample has"},
    {"one_hop_share", COLUMN_REAL, "the share of them that are a single transfer"},
    FLOW_NOTE_COLUMN,
    {NULL},
};

static const Argument TRACE_ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    SEEDS_ARGUMENT,
    {"policy", ARGUMENT_CHOICE,
     "a payment takes a slice of the whole balance, or its oldest tokens",
     .choices = "haircut|fifo"},
    FLOW_ARGUMENTS,
    UNKNOWN_ARGUMENT,
    LABELS_ARGUMENT,
    LEDGER_ARGUMENT,
    {NULL},
};

static const Column TRACE_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "one that ends up with traced tokens"},
    {"amount", COLUMN_REAL, "how many"},
    {"share", COLUMN_REAL, "of all traced tokens"},
    FLOW_NOTE_COLUMN,
    {NULL},
};

static const TableFunction TABLES[] = {
    {"sample_wallets",
     "The addresses that the start's funds could have reached, breadth first and forward in time.",
     "SELECT * FROM sample_wallets('sample', (SELECT from_address FROM ledger_edges('sample')), "
     "100)",
     SAMPLE_ARGUMENTS, SAMPLE_COLUMNS, .run = sample},
    {"trace_funds", "Where the start's tokens really are, by replaying the transfers in order.",
     "SELECT * FROM trace_funds('sample', (SELECT from_address FROM ledger_edges('sample'))) LIMIT "
     "10",
     TRACE_ARGUMENTS, TRACE_COLUMNS, .run = trace, .ranked_by = "amount"},
    {NULL},
};

const FunctionGroup REPLAY_FUNCTIONS = {FLOW_TOPIC, .tables = TABLES};
