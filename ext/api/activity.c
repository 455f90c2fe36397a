#include "api/activity.h"

#include "api/result.h"
#include "base/text.h"

static const struct {
    const char *column;
    unsigned parts;
} NEEDS[] = {
    {"transfers_out", ACTIVITY_COUNTS},
    {"transfers_in", ACTIVITY_COUNTS},
    {"amount_out", ACTIVITY_AMOUNTS},
    {"amount_in", ACTIVITY_AMOUNTS},
    {"value_out", ACTIVITY_AMOUNTS},
    {"value_in", ACTIVITY_AMOUNTS},
    {"counterparties_out", ACTIVITY_PARTNERS},
    {"counterparties_in", ACTIVITY_PARTNERS},
    {"counterparties", ACTIVITY_PARTNERS},
    {"first_seen", ACTIVITY_TIMES},
    {"last_seen", ACTIVITY_TIMES},
    {"first_block", ACTIVITY_BLOCKS},
    {"last_block", ACTIVITY_BLOCKS},
    {"balance", ACTIVITY_BALANCES},
    {"peak_balance", ACTIVITY_PEAKS},
    {"note", ACTIVITY_BALANCES},
};

Source *call_activity(Call *call, unsigned parts, Activity *activity) {
    Source *source = call_source(call, activity_columns(parts));
    Selection dates;
    if (!source || !call_selection(call, &dates)) return NULL;
    bool with_labels = parts & (ACTIVITY_BALANCES | ACTIVITY_PEAKS);
    const Labels *labels = with_labels ? source_labels_among(source, argument_text(call, "labels"),
                                                             BALANCE_LABEL_WORDS)
                                       : NULL;
    return !failed(call->cx) && activity_measure(source, labels, &dates, parts, activity) ? source
                                                                                          : NULL;
}

typedef struct {
    const uint32_t *ids; /* ascending */
    size_t count;
} Rows;

/* Turns an array by id into one by row, in place. */
static void *by_row(const Rows *rows, void *array, size_t item_size) {
    char *items = array;
    for (size_t start = 0, end; items && start < rows->count; start = end) {
        for (end = start + 1; end < rows->count && rows->ids[end] == rows->ids[end - 1] + 1;) end++;
        if (rows->ids[start] != start)
            memmove(items + start * item_size, items + rows->ids[start] * item_size,
                    (end - start) * item_size);
    }
    return array;
}

static void set_columns(Call *call, const Activity *a, const Rows *rows) {
    static const char *const NAMES[][2] = {
        {"transfers_out", "transfers_in"}, {"amount_out", "amount_in"},
        {"value_out", "value_in"},         {"counterparties_out", "counterparties_in"},
        {"first_seen", "last_seen"},       {"first_block", "last_block"}};
    const size_t word = sizeof(int64_t), sum = call->source->limbs * word, id = sizeof(uint32_t);
    for (int i = 0; i < 2; i++) {
        result_integers(call, NAMES[0][i], by_row(rows, a->counts[i], word));
        result_sums(call, NAMES[1][i], by_row(rows, a->amounts[i], sum));
        result_sums(call, NAMES[2][i], a->amounts[i]);
        result_ids(call, NAMES[3][i], by_row(rows, a->partners[i], id));
        result_integers(call, NAMES[4][i], by_row(rows, a->times[i], word));
        result_integers(call, NAMES[5][i], by_row(rows, a->blocks[i], word));
    }
    result_integers(call, "transfers", by_row(rows, a->transfers, word));
    result_ids(call, "counterparties", by_row(rows, a->all_partners, id));
    result_sums(call, "balance", by_row(rows, a->balances, sum));
    result_sums(call, "peak_balance", by_row(rows, a->peaks, sum));
}

static void address_activity(Call *call) {
    unsigned parts = 0;
    for (size_t i = 0; i < COUNT_OF(NEEDS); i++)
        if (result_wants(call, NEEDS[i].column)) parts |= NEEDS[i].parts;
    Activity activity;
    Source *source = call_activity(call, parts, &activity);
    uint32_t *ids = source ? NEW(call->cx, uint32_t, source->transfer_ids) : NULL;
    if (!ids) return;
    size_t count = 0;
    for (uint32_t id = 0; id < source->transfer_ids; id++) {
        ids[count] = id;
        count += activity.transfers[id] > 0;
    }
    result_rows(call, count);
    result_ids(call, "address", ids);
    set_columns(call, &activity, &(Rows){ids, count});
    Text notes = {.cx = call->cx};
    text_add_note(&notes, activity.refusal);
    text_add_note(&notes, activity.note);
    result_notes(call, &notes);
}

static const Argument ACTIVITY_ARGUMENTS[] = {SOURCE_ARGUMENT, SINCE_ARGUMENT,    UNTIL_ARGUMENT,
                                              LABELS_ARGUMENT, BALANCES_ARGUMENT, LEDGER_ARGUMENT,
                                              {NULL}};

static const Column ACTIVITY_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "each one that is in a transfer"},
    {"transfers", COLUMN_INTEGER, "sent or received; a self-transfer counts once"},
    {"transfers_out", COLUMN_INTEGER, "sent"},
    {"transfers_in", COLUMN_INTEGER, "received"},
    {"amount_out", COLUMN_REAL, "tokens sent"},
    {"amount_in", COLUMN_REAL, "tokens received"},
    {"counterparties", COLUMN_INTEGER, "other addresses that it paid or was paid by"},
    {"counterparties_out", COLUMN_INTEGER, "those that it paid"},
    {"counterparties_in", COLUMN_INTEGER, "those that paid it"},
    {"first_seen", COLUMN_TIME, "the time of its first transfer"},
    {"last_seen", COLUMN_TIME, "of its last"},
    {"first_block", COLUMN_INTEGER, "the block of its first transfer"},
    {"last_block", COLUMN_INTEGER, "of its last"},
    {"balance", COLUMN_REAL, "tokens held at the end"},
    {"peak_balance", COLUMN_REAL, "the most held at any moment between since and until"},
    {"value_out", COLUMN_VALUE, "base units sent, exact"},
    {"value_in", COLUMN_VALUE, "base units received, exact"},
    {"note", COLUMN_TEXT, "why there is no balance or peak, or what could mislead"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"address_activity", "What each address sent, received and held, busiest first.",
     "SELECT address, transfers, counterparties, peak_balance FROM address_activity('sample') "
     "LIMIT 5",
     ACTIVITY_ARGUMENTS, ACTIVITY_COLUMNS, .run = address_activity, .ranked_by = "transfers"},
    {NULL},
};

const FunctionGroup ACTIVITY_FUNCTIONS = {"Distributions", .tables = TABLES};
