/* The panels that are tables. */
#include "report/panels.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NAME = 120 };

/* Without a wording it is text; `address` comes with the row's `name`. Lists end with NULL. */
typedef struct {
    const char *heading, *column;
    Wording *wording;
} Field;

static void add_address(Chart *chart, size_t row) {
    const char *name = rows_text(chart->rows, row, "name");
    text_add(chart->out, "<td class=\"who\"><bdi%s>%s</bdi><code>%s</code></td>",
             name ? "" : " class=\"unnamed\"",
             name ? escaped_short(chart->cx, name, LONGEST_NAME) : "unlabelled",
             escaped(chart->cx, rows_text(chart->rows, row, "address")));
}

static void add_cell(Chart *chart, size_t row, const Field *field) {
    if (field->wording)
        text_add(chart->out, "<td class=\"number\">%s</td>",
                 field->wording(chart->cx, rows_number(chart->rows, row, field->column)));
    else if (strcmp(field->column, "address") == 0)
        add_address(chart, row);
    else
        text_add(chart->out, "<td>%s</td>",
                 escaped(chart->cx, rows_text(chart->rows, row, field->column)));
}

static const char *add_table(Chart *chart, const Field *fields) {
    text_add(chart->out, "<table><thead><tr>");
    for (const Field *field = fields; field->heading; field++)
        text_add(chart->out, "<th%s>%s</th>", field->wording ? " class=\"number\"" : "",
                 field->heading);
    text_add(chart->out, "</tr></thead><tbody>\n");
    for (size_t row = 0; row < chart->rows->count; row++) {
        text_add(chart->out, "<tr>");
        for (const Field *field = fields; field->heading; field++) add_cell(chart, row, field);
        text_add(chart->out, "</tr>\n");
    }
    text_add(chart->out, "</tbody></table>\n");
    return NULL;
}

static const char *draw_participants(Chart *chart) {
    static const Field FIELDS[] = {{"Address", "address", NULL},
                                   {"Tokens", "amount", compact_words},
                                   {"Share", "share", percent_words},
                                   {NULL}};
    return add_table(chart, FIELDS);
}

const Panel HOLDER_PANEL = {
    NULL,
    "Largest holders",
    "Balances at the end of the period, with no address left out. An exchange or a pool holds "
    "tokens for others.",
    QUERY_BIT(QUERY_HOLDERS),
    .draw = draw_participants,
    .if_empty = "no address holds anything"};

const Panel SENDER_PANEL = {NULL,
                            "Largest senders",
                            "The volume sent over the whole period, without mints and burns.",
                            QUERY_BIT(QUERY_SENDERS),
                            .draw = draw_participants,
                            .if_empty = "no address sends anything"};

static const char *draw_terminals(Chart *chart) {
    static const Field FIELDS[] = {
        {"Address", "address", NULL}, {"Probability", "probability", percent_words}, {NULL}};
    return add_table(chart, FIELDS);
}

const Panel TERMINAL_PANEL = {
    NULL,
    "Largest terminals",
    "Where a token ends up in the long run, if it starts at a random address and always follows "
    "one of its holder’s transfers, picked at random. This is a model: it ignores amounts and "
    "the order in time.",
    QUERY_BIT(QUERY_TERMINALS),
    .draw = draw_terminals,
    .if_empty = "no tokens moved between addresses"};

static const char *draw_rule(Chart *chart) {
    static const Field QUORUM[] = {
        {"Holders", "cohort", NULL}, {"Fewest for the quorum", "nakamoto", number_words}, {NULL}};
    static const Field PROPOSALS[] = {{"Holders", "cohort", NULL},
                                      {"Fewest for the quorum", "nakamoto", number_words},
                                      {"Can propose", "eligible", number_words},
                                      {"Their share", "eligible_share", percent_words},
                                      {"Of them inactive", "inactive", number_words},
                                      {NULL}};
    return add_table(chart, isnan(rows_max(chart->rows, "eligible")) ? QUORUM : PROPOSALS);
}

const Panel RULE_PANEL = {
    NULL,
    "Who can pass a vote",
    "Voting holders leave out burn and issuer addresses, and non-custodial ones exchanges as "
    "well. A dash under the quorum means that all of them together fall short of it.",
    QUERY_BIT(QUERY_RULE),
    .draw = draw_rule,
    .if_empty = "a ledger does not record the rules of voting; give the option quorum=, in tokens, "
                "and perhaps proposal_threshold="};

static const char *draw_roles(Chart *chart) {
    static const Field FIELDS[] = {{"Role", "role", NULL},
                                   {"Addresses", "addresses", number_words},
                                   {"Core", "core_share", percent_words},
                                   {"Links", "counterparties", number_words},
                                   {"Balance", "balance", compact_words},
                                   {NULL}};
    return add_table(chart, FIELDS);
}

const Panel ROLE_PANEL = {
    NULL,
    "Structural roles",
    "Clusters of the most active addresses, by their learned place in the network. Core is the "
    "share labelled exchange, dex, bridge or defi; links (counterparties) and balances are "
    "medians.",
    QUERY_BIT(QUERY_ROLES),
    .draw = draw_roles,
    .if_empty = "roles were not asked for"};

static const char *draw_brokers(Chart *chart) {
    static const Field FIELDS[] = {{"Address", "address", NULL},
                                   {"Links", "counterparties", number_words},
                                   {"Seeds", "seed_frequency", percent_words},
                                   {NULL}};
    return add_table(chart, FIELDS);
}

const Panel BROKER_PANEL = {
    NULL,
    "Hidden brokers",
    "Unlabelled addresses that hold little and sit where known infrastructure sits, likeliest "
    "first. Seeds is the share of training runs that chose each. They are leads, not findings.",
    QUERY_BIT(QUERY_BROKERS),
    .draw = draw_brokers,
    .if_empty = "no unlabelled address with a small balance scores in the top 1%"};

static void add_layer_statistics(Chart *chart, const char *layer, const char *heading) {
    static const Field STATISTICS[] = {{"HHI", "hhi", number_words},
                                       {"Gini", "gini", gini_words},
                                       {"Fewest with half", "nakamoto", number_words},
                                       {"Share of the top 10", "top10_share", percent_words},
                                       {"Share of the top 1%", "top1pct_share", percent_words}};
    static const char *const COLUMNS[] = {"low", "main", "high"};
    text_add(chart->out,
             "<tbody><tr><th>%s</th><th class=\"number\">Lowest</th>"
             "<th class=\"number\">Default</th><th class=\"number\">Highest</th></tr>\n",
             heading);
    for (const Field *field = STATISTICS; field < STATISTICS + COUNT_OF(STATISTICS); field++) {
        text_add(chart->out, "<tr><td>%s</td>", field->heading);
        for (size_t i = 0; i < COUNT_OF(COLUMNS); i++)
            add_cell(chart, range_row(chart->rows, layer, field->column),
                     &(Field){NULL, COLUMNS[i], field->wording});
        text_add(chart->out, "</tr>\n");
    }
    text_add(chart->out, "</tbody>\n");
}

static const char *draw_statistics(Chart *chart) {
    text_add(chart->out, "<table>\n");
    add_layer_statistics(chart, "balance", "Ownership");
    add_layer_statistics(chart, "flow", "Routing");
    text_add(chart->out, "</table>\n");
    return NULL;
}

const Panel STATISTICS_PANEL = {
    NULL, "Each statistic over the specifications",
    "The HHI follows the largest few, and the Gini the long tail, so the two can disagree. A "
    "dash is a figure that the data cannot support; the notes say why.",
    QUERY_BIT(QUERY_RANGE), .draw = draw_statistics};

static void add_fact(Chart *chart, const char *key, const char *text, double number) {
    if (!text) return;
    bool is_hash = strstr(key, "fingerprint");
    char *words = text_copy(chart->cx, key);
    for (char *at = words; at && (at = strchr(at, '_'));) *at = ' ';
    text_add(chart->out, "<dt>%s</dt><dd>", escaped(chart->cx, words));
    text_add(chart->out, is_hash ? "<code>%s</code></dd>\n" : "%s</dd>\n",
             isnan(number) ? escaped(chart->cx, text) : number_words(chart->cx, number));
}

static const char *draw_inputs(Chart *chart) {
    const Rows *info = &chart->subject->rows[QUERY_INFO];
    text_add(chart->out, "<dl>\n");
    for (size_t row = 0; row < info->count; row++)
        if (!rows_match(info, row, "key", "note"))
            add_fact(chart, rows_text(info, row, "key"), rows_text(info, row, "value"),
                     rows_number(info, row, "value"));
    for (Query query = QUERY_BALANCE_INPUT; query <= QUERY_FLOW_INPUT; query++) {
        const Rows *input = &chart->subject->rows[query];
        add_fact(chart, "as_measured", rows_text(input, 0, "spec"), NAN);
        add_fact(chart, "its_fingerprint", rows_text(input, 0, "input_fingerprint"), NAN);
    }
    text_add(chart->out, "</dl>\n");
    return NULL;
}

const Panel INPUT_PANEL = {
    NULL,
    "The data",
    "The same fingerprints mean the same transfers, balances and labels, in whatever order they "
    "were imported.",
    QUERY_BIT(QUERY_INFO) | QUERY_BIT(QUERY_BALANCE_INPUT) | QUERY_BIT(QUERY_FLOW_INPUT),
    .draw = draw_inputs,
    .if_empty = "the source has no rows"};
