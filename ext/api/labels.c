/* ledger_labels: the labels that hold for one source, to join to any result. */
#include "source/labels.h"

#include "api/result.h"

static void ledger_labels(Call *call) {
    Source *source = call_source(call, 0);
    const Labels *labels = source ? source_labels(source, argument_text(call, "labels")) : NULL;
    if (!labels) return;
    uint32_t *ids = NEW(call->cx, uint32_t, labels->count);
    uint32_t *order = NEW(call->cx, uint32_t, labels->count);
    if (!ids || !order) return;
    for (uint32_t i = 0; i < labels->count; i++) {
        ids[i] = labels->items[i].id;
        order[i] = i;
    }
    if (!source_sort_by_address(source, order, labels->count, ids)) return;
    for (uint32_t i = 0; i < labels->count; i++) {
        const Label *label = &labels->items[order[i]];
        result_add_row(call);
        put_integer(call, "address", label->id);
        put_text(call, "name", label->name);
        put_text(call, "entity",
                 label->entity == NO_ID ? NULL : labels->entity_names[label->entity]);
        put_text(call, "kind", label->kind);
        put_text(call, "tags", label->tags);
    }
}

static const Argument ARGUMENTS[] = {SOURCE_ARGUMENT, LABELS_ARGUMENT, LEDGER_ARGUMENT, {NULL}};

static const Column COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "an address of the source that has a label"},
    {"name", COLUMN_TEXT, "its name"},
    {"entity", COLUMN_TEXT, "the entity that it merges into"},
    {"kind", COLUMN_TEXT, "in lower case"},
    {"tags", COLUMN_TEXT, "separated by commas"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"ledger_labels",
     "The one label that holds for each labelled address of a source, built-in ones included.",
     "SELECT name, balance FROM ledger_balances('sample') LEFT JOIN ledger_labels('sample') "
     "USING (address) LIMIT 5",
     ARGUMENTS, COLUMNS, .run = ledger_labels},
    {NULL},
};

const FunctionGroup LABEL_FUNCTIONS = {"Ledgers", .tables = TABLES};
