/* ledger_edges: the transfers summed for each pair of addresses. */
#include "graph/edges.h"
#include "api/result.h"

static void ledger_edges(Call *call) {
    enum { SUM, LAST };
    bool last = argument_choice(call, "merge") == LAST;
    unsigned parts = EDGE_COUNTS | (last ? EDGE_LASTS : EDGE_SUMS);
    Source *source = call_source(call, edge_columns(parts));
    Selection selection;
    Edges edges;
    if (!source || !call_selection(call, &selection)) return;
    if (last && source->has_counts) {
        context_fail(call->cx, SQLITE_ERROR,
                     "merge = 'last' needs single transfers, but rows of %s stand for several "
                     "(transfer_count is above 1); use merge = 'sum'",
                     source->name);
        return;
    }
    if (!edges_build(call->cx, source, &selection, source->transfer_ids, parts, &edges)) return;
    const uint64_t *values = !source->has_values ? NULL : last ? edges.lasts : edges.sums;
    result_rows(call, edges.graph.edge_count);
    result_ids(call, "from_address", digraph_tails(call->cx, &edges.graph));
    result_ids(call, "to_address", edges.graph.target);
    result_integers(call, "transfers", edges.counts);
    result_sums(call, "amount", values);
    result_sums(call, "value", values);
    result_rank_by(call, values ? "value" : "transfers");
}

static const Argument ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    SINCE_ARGUMENT,
    UNTIL_ARGUMENT,
    {"merge", ARGUMENT_CHOICE, "add a pair's amounts, or keep that of its last row as stored",
     .choices = "sum|last"},
    LEDGER_ARGUMENT,
    {NULL},
};

static const Column COLUMNS[] = {
    {"from_address", COLUMN_ADDRESS, "the sender"},
    {"to_address", COLUMN_ADDRESS, "the recipient"},
    {"transfers", COLUMN_INTEGER, "how many there were"},
    {"amount", COLUMN_REAL, "in tokens"},
    {"value", COLUMN_VALUE, "in base units, exact"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"ledger_edges",
     "Each pair of sender and recipient with its total, largest first. Mints, burns, "
     "self-transfers and transfers of zero are all there.",
     "SELECT * FROM ledger_edges('sample') LIMIT 10", ARGUMENTS, COLUMNS, .run = ledger_edges},
    {NULL},
};

const FunctionGroup EDGE_FUNCTIONS = {"Ledgers", .tables = TABLES};
