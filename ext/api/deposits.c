/* deposit_clusters: the labels in force, and one more for each deposit address. */
#include "measure/deposits.h"

#include "api/result.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "graph/timeline.h"

#include <math.h>

enum { USUAL_HOURS = 12, USUAL_BLOCKS = 3200 };

static bool read_rules(Call *call, DepositRules *rules) {
    bool in_hours = argument_given(call, "max_hours"),
         in_blocks = argument_given(call, "max_blocks");
    if (in_hours && in_blocks) return fail(call->cx, "give max_hours or max_blocks, but not both");
    double hours = in_hours ? argument_real(call, "max_hours") : USUAL_HOURS;
    int64_t blocks = in_blocks ? argument_integer(call, "max_blocks") : USUAL_BLOCKS;
    bool by_block = in_blocks || (!in_hours && call->source->time.missing);
    *rules =
        (DepositRules){by_block ? blocks : llround(hours * SECONDS_PER_HOUR), by_block,
                       argument_real(call, "tolerance"), argument_integer(call, "min_forwards")};
    return true;
}

/* A wallet that has no entity lends its address as one. */
static const char *entity_of(Source *source, const Labels *labels, const Label *label) {
    return label->entity != NO_ID ? labels->entity_names[label->entity]
                                  : source_address_text(source, label->id);
}

/* The deposit addresses, and then the labels that were there. */
typedef struct {
    size_t count;
    uint32_t *ids, *inferred, *forwards;
    const char **names, **entities, **kinds, **tags;
    double *amounts;
} Table;

static void add_row(Table *table, const Label *label, const char *entity, const Deposit *deposit) {
    size_t row = table->count++;
    table->ids[row] = label->id;
    table->names[row] = label->name;
    table->entities[row] = entity;
    table->kinds[row] = label->kind;
    table->tags[row] = label->tags;
    table->inferred[row] = deposit != NULL;
    table->forwards[row] = deposit ? (uint32_t)deposit->forwards : NO_ID;
    table->amounts[row] = deposit ? deposit->amount : NAN;
}

static void set_columns(Call *call, const Labels *labels, const Deposits *deposits) {
    Context *cx = call->cx;
    size_t rows = deposits->count + labels->count;
    const char **names = NEW_ZEROED(cx, const char *, labels->count); /* by wallet */
    const char **entities = NEW_ZEROED(cx, const char *, labels->count);
    Table table = {0,
                   NEW(cx, uint32_t, rows),
                   NEW(cx, uint32_t, rows),
                   NEW(cx, uint32_t, rows),
                   NEW(cx, const char *, rows),
                   NEW(cx, const char *, rows),
                   NEW(cx, const char *, rows),
                   NEW(cx, const char *, rows),
                   NEW(cx, double, rows)};
    if (failed(cx)) return;
    for (size_t i = 0; i < deposits->count; i++) {
        const Deposit *deposit = &deposits->items[i];
        size_t wallet = deposit->wallet - labels->items;
        if (!names[wallet]) {
            entities[wallet] = entity_of(call->source, labels, deposit->wallet);
            names[wallet] = text_format(cx, "%s deposit", entities[wallet]);
        }
        add_row(&table, &(Label){deposit->id, NO_ID, names[wallet], "exchange", DEPOSIT_TAG},
                entities[wallet], deposit);
    }
    for (size_t i = 0; i < labels->count; i++) {
        const Label *label = &labels->items[i];
        add_row(&table, label,
                label->entity != NO_ID ? labels->entity_names[label->entity] : entities[i], NULL);
    }
    result_rows(call, rows);
    result_ids(call, "address", table.ids);
    result_texts(call, "name", table.names);
    result_texts(call, "entity", table.entities);
    result_texts(call, "kind", table.kinds);
    result_texts(call, "tags", table.tags);
    result_ids(call, "inferred", table.inferred);
    result_ids(call, "forwards", table.forwards);
    result_reals(call, "amount", table.amounts);
    result_rank_by(call, "amount");
}

static void deposit_clusters(Call *call) {
    Source *source = call_source(call, WITH_VALUE | TIMELINE_COLUMNS);
    const Labels *labels = source ? source_labels(source, argument_text(call, "labels")) : NULL;
    Selection dates;
    DepositRules rules;
    Deposits deposits;
    if (!labels || !call_selection(call, &dates) || !read_rules(call, &rules) ||
        !timeline_require(source, "finding deposit addresses") ||
        !deposits_find(source, labels, &dates, &rules, &deposits))
        return;
    if (!deposits.wallets)
        context_fail(call->cx, SQLITE_ERROR,
                     "no address of %s has the label kind exchange; import labels first",
                     source->name);
    else
        set_columns(call, labels, &deposits);
}

static const Argument ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"max_hours", ARGUMENT_REAL, "the longest wait before forwarding; 12 by default", .low = 0,
     .high = 1e6},
    {"tolerance", ARGUMENT_REAL, "the share that may stay behind, or leave unexplained",
     .fallback = "0.01", .low = 0, .high = 1},
    {"min_forwards", ARGUMENT_INTEGER, "the fewest times that an address must have forwarded",
     .fallback = "1", .low = 1, .high = 1e9},
    SINCE_ARGUMENT,
    UNTIL_ARGUMENT,
    MIN_AMOUNT_ARGUMENT,
    LABELS_ARGUMENT,
    LEDGER_ARGUMENT,
    {"max_blocks", ARGUMENT_INTEGER, "the wait in blocks instead; 3,200 where there are no times",
     .low = 0, .high = 1e12},
    {NULL},
};

static const Column COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "a deposit address, or one that has a label already"},
    {"name", COLUMN_TEXT, "the exchange and the word deposit"},
    {"entity", COLUMN_TEXT, "the exchange"},
    {"kind", COLUMN_TEXT, "exchange"},
    {"tags", COLUMN_TEXT, "deposit"},
    {"inferred", COLUMN_INTEGER, "1 for a deposit address, 0 for a label passed through"},
    {"forwards", COLUMN_INTEGER, "its payments to the exchange that match a receipt"},
    {"amount", COLUMN_REAL, "the tokens forwarded in them"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"deposit_clusters",
     "The source's labels, with deposit addresses tied to their exchange: a table for `labels`.",
     "SELECT entity, count(*) FROM deposit_clusters('sample') WHERE inferred GROUP BY entity",
     ARGUMENTS, COLUMNS, .run = deposit_clusters},
    {NULL},
};

const FunctionGroup DEPOSIT_FUNCTIONS = {"Deposit addresses", .tables = TABLES};
