/* ledger_distribution: addresses or transfers, counted into buckets. */
#include "api/activity.h"
#include "api/result.h"
#include "measure/buckets.h"

#include <math.h>

#define COUNT_EDGES "1, 2, 4, 10, 100, 1e3, 5e3, 1e4, 5e4, 1e5, 5e5, 1e6"
#define AMOUNT_EDGES "0, 1, 10, 100, 1e3, 1e4, 5e4, 1e5, 5e5, 5e6, 5e7"
#define LARGE_EDGES "0.1, 1, 10, 100, 1e3, 1e4, 5e4, 1e5, 5e5, 2.5e6"
#define QUANTITY_CHOICES                                                                           \
    "transfers|transfers_out|transfers_in|amount_out|amount_in|balance|peak_balance|"              \
    "transfer_amount"

typedef enum {
    TRANSFERS,
    TRANSFERS_OUT,
    TRANSFERS_IN,
    AMOUNT_OUT,
    AMOUNT_IN,
    BALANCE,
    PEAK_BALANCE,
    TRANSFER_AMOUNT
} Quantity;

static const struct {
    unsigned parts;
    const char *edges;
} QUANTITIES[] = {
    [TRANSFERS] = {0, COUNT_EDGES},
    [TRANSFERS_OUT] = {ACTIVITY_COUNTS, COUNT_EDGES},
    [TRANSFERS_IN] = {ACTIVITY_COUNTS, COUNT_EDGES},
    [AMOUNT_OUT] = {ACTIVITY_COUNTS | ACTIVITY_AMOUNTS, AMOUNT_EDGES},
    [AMOUNT_IN] = {ACTIVITY_COUNTS | ACTIVITY_AMOUNTS, AMOUNT_EDGES},
    [BALANCE] = {ACTIVITY_BALANCES, "0, 0.01, " LARGE_EDGES},
    [PEAK_BALANCE] = {ACTIVITY_PEAKS, "0, 0.01, " LARGE_EDGES},
    [TRANSFER_AMOUNT] = {0, "0, 0.001, " LARGE_EDGES},
};

static bool count_transfers(Call *call, Buckets *buckets, Activity *activity) {
    Source *source = call_source(call, WITH_VALUE | WITH_COUNT);
    Selection dates;
    *activity = (Activity){0};
    return source && call_selection(call, &dates) && buckets_in_tokens(buckets, source) &&
           buckets_add_transfers(buckets, source, &dates);
}

/* An address counts on a side if it has a transfer there, and as a holder if it holds something. */
static bool count_addresses(Call *call, Quantity quantity, Buckets *buckets, Activity *activity) {
    Source *source = call_activity(call, QUANTITIES[quantity].parts, activity);
    if (!source) return false;
    if (activity->refusal) return fail(call->cx, "%s", activity->refusal);
    Direction side = quantity == TRANSFERS_IN || quantity == AMOUNT_IN ? FLOW_IN : FLOW_OUT;
    const int64_t *counts = quantity == TRANSFERS ? activity->transfers : activity->counts[side];
    if (quantity <= TRANSFERS_IN) {
        buckets_add_counts(buckets, counts, source->transfer_ids);
        return true;
    }
    if (!buckets_in_tokens(buckets, source)) return false;
    if (quantity <= AMOUNT_IN)
        buckets_add_sums(buckets, activity->amounts[side], counts, source->transfer_ids);
    else
        buckets_add_sums(buckets, quantity == BALANCE ? activity->balances : activity->peaks, NULL,
                         source->address_count);
    return true;
}

static void distribution(Call *call) {
    Quantity quantity = argument_choice(call, "quantity");
    const char *edges = argument_text(call, "edges");
    Buckets buckets;
    Activity activity;
    if (!buckets_parse(call->cx, edges ? edges : QUANTITIES[quantity].edges, &buckets) ||
        !(quantity == TRANSFER_AMOUNT ? count_transfers(call, &buckets, &activity)
                                      : count_addresses(call, quantity, &buckets, &activity)))
        return;
    int64_t total = 0, so_far = 0;
    for (size_t i = 0; i <= buckets.edge_count; i++) total += buckets.counts[i];
    for (size_t i = !buckets.counts[0]; i <= buckets.edge_count; i++) {
        so_far += buckets.counts[i];
        result_add_row(call);
        put_real(call, "low", i ? buckets.edges[i - 1] : 0);
        put_real(call, "high", i < buckets.edge_count ? buckets.edges[i] : NAN);
        put_integer(call, "count", buckets.counts[i]);
        put_real(call, "share", total ? (double)buckets.counts[i] / (double)total : NAN);
        put_real(call, "cumulative_share", total ? (double)so_far / (double)total : NAN);
    }
    Text notes = {.cx = call->cx};
    text_add_note(&notes, activity.note);
    result_notes(call, &notes);
}

static const Argument DISTRIBUTION_ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"quantity", ARGUMENT_CHOICE, "a column of address_activity, or the size of each transfer",
     .choices = QUANTITY_CHOICES},
    {"edges", ARGUMENT_TEXT, "the buckets' lower edges, as a JSON array; by default DANET's",
     .required = false},
    SINCE_ARGUMENT,
    UNTIL_ARGUMENT,
    LABELS_ARGUMENT,
    BALANCES_ARGUMENT,
    LEDGER_ARGUMENT,
    {NULL},
};

static const Column DISTRIBUTION_COLUMNS[] = {
    {"low", COLUMN_NUMERIC, "the least value in the bucket"},
    {"high", COLUMN_NUMERIC, "the least value above it; NULL for the last"},
    {"count", COLUMN_INTEGER, "addresses, or transfers for transfer_amount"},
    {"share", COLUMN_REAL, "of all that were counted"},
    {"cumulative_share", COLUMN_REAL, "of this bucket and those below"},
    {"note", COLUMN_TEXT, "what could mislead"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"ledger_distribution", "Addresses or transfers, counted into buckets of size.",
     "SELECT low, high, count FROM ledger_distribution('sample', 'balance')",
     DISTRIBUTION_ARGUMENTS, DISTRIBUTION_COLUMNS, .run = distribution},
    {NULL},
};

const FunctionGroup DISTRIBUTION_FUNCTIONS = {"Distributions", .tables = TABLES};
