#include "api/report_queries.h"

#include "source/relation.h"

#include <math.h>
#include <string.h>

/* In a template, {source} is that argument as a literal. {WHERE since until} is a condition for
 * each of those arguments that has a value, after that keyword; with none it is nothing. */
#define DATES "since until "
#define LABELLED "labels ledger"
#define STUDY DATES "balances " LABELLED
#define WITH_LABELS                                                                                \
    "WITH label AS MATERIALIZED (\n"                                                               \
    "  SELECT address, coalesce(name, entity, kind) AS name, kind\n"                               \
    "  FROM ledger_labels({source}){WHERE " LABELLED "})\n"
#define PARTICIPANTS                                                                               \
    WITH_LABELS "SELECT participant AS address, (SELECT name FROM label WHERE address = "          \
                "participant) AS name,\n"                                                          \
                "  amount, share\n"
#define LEARNING "top_n seed " STUDY

static const char *const TEMPLATES[QUERIES] = {
    [QUERY_RANGE] = "SELECT * FROM spec_range({source}){WHERE " STUDY "}",
    [QUERY_GRID] = "SELECT * FROM spec_grid({source}){WHERE " STUDY "}",
    [QUERY_HOLDER_LORENZ] = "SELECT population_share, value_share FROM spec_lorenz({source})\n"
                            "WHERE points = 400{AND " STUDY "}",
    [QUERY_SENDER_LORENZ] =
        "SELECT population_share, value_share FROM spec_lorenz({source}, 'flow')\n"
        "WHERE period = 'pooled' AND points = 400{AND " DATES LABELLED "}",
    [QUERY_SERIES] = "SELECT window_number, window_start, start_block, hhi_out, hhi_in, nodes,\n"
                     "  is_outlier, partial, note\n"
                     "FROM concentration_series({source}, 'flow'){WHERE period " DATES LABELLED "}",
    [QUERY_RULE] = "SELECT * FROM rule_layer({source}){WHERE quorum proposal_threshold " STUDY "}",
    [QUERY_HOLDERS] = PARTICIPANTS "FROM spec_participants({source}){WHERE " STUDY "} LIMIT 10",
    [QUERY_SENDERS] = PARTICIPANTS "FROM spec_participants({source}, 'flow')\n"
                                   "WHERE period = 'pooled'{AND " DATES LABELLED "} LIMIT 10",
    [QUERY_EDGES] = WITH_LABELS
    "SELECT from_address, (SELECT name FROM label WHERE address = from_address) AS from_name,\n"
    "  to_address, (SELECT name FROM label WHERE address = to_address) AS to_name, amount\n"
    "FROM ledger_edges({source})\n"
    "WHERE amount > 0 AND from_address <> to_address{AND " DATES "ledger}\n"
    "  AND from_address NOT IN (SELECT address FROM label WHERE kind IN ('mint', 'burn'))\n"
    "LIMIT 14",
    [QUERY_TERMINALS] = WITH_LABELS "SELECT address, (SELECT name FROM label WHERE address = "
                                    "s.address) AS name, probability, note\n"
                                    "FROM steady_state({source}) s\n"
                                    "WHERE probability > 0{AND " DATES LABELLED "} LIMIT 8",
    [QUERY_DEGREES] =
        "SELECT direction, degree,\n"
        "  sum(addresses) OVER (PARTITION BY direction ORDER BY degree DESC) AS at_least\n"
        "FROM degree_distribution({source})\n"
        "WHERE degree > 0{AND " DATES "ledger} ORDER BY direction, degree",
    [QUERY_COMMUNITIES] = "SELECT size, count(*) OVER () AS communities, modularity, note\n"
                          "FROM (SELECT DISTINCT community, size, modularity, note\n"
                          "      FROM graph_communities({source}){WHERE seed " DATES LABELLED "})\n"
                          "ORDER BY size DESC LIMIT 30",
    [QUERY_ROLES] = "SELECT role, count(*) AS addresses, avg(is_core) AS core_share,\n"
                    "  quantile(counterparties, 0.5) AS counterparties,\n"
                    "  quantile(balance, 0.5) AS balance, note\n"
                    "FROM structural_roles({source}){WHERE " LEARNING "}\n"
                    "GROUP BY cluster ORDER BY cluster",
    [QUERY_BROKERS] = "SELECT * FROM hidden_brokers({source}){WHERE " LEARNING "} LIMIT 10",
    [QUERY_INFO] = "SELECT key, value FROM ledger_info({source})\n"
                   "WHERE key NOT IN ('rows', 'repeat_share', 'snapshots', 'format_version')",
    [QUERY_BALANCE_INPUT] =
        "SELECT spec, input_fingerprint FROM concentration({source}){WHERE " STUDY "}",
    [QUERY_FLOW_INPUT] = "SELECT spec, input_fingerprint FROM concentration({source}, 'flow')\n"
                         "WHERE period = 'pooled'{AND " DATES LABELLED "}",
};

static void add_literal(Text *sql, const Call *call, const char *name) {
    const char *text = argument_text(call, name);
    bool is_integer = !isnan(argument_real(call, name)) && !text[strspn(text, "0123456789")];
    text_add(sql, is_integer && strlen(text) <= 18 ? "%s" : "%Q", text);
}

static void expand_braces(Text *sql, const Call *call, char *words) {
    char *rest;
    const char *keyword = strtok_r(words, " ", &rest), *name = strtok_r(NULL, " ", &rest);
    if (!name) add_literal(sql, call, keyword);
    for (; name; name = strtok_r(NULL, " ", &rest)) {
        if (!argument_text(call, name)) continue;
        text_add(sql, " %s %s = ", keyword, name);
        add_literal(sql, call, name);
        keyword = "AND";
    }
}

/* `prefix` goes before the name of each table function. */
static const char *expand(const Call *call, const char *template, const char *prefix) {
    Text sql = {.cx = call->cx};
    for (const char *brace; (brace = strchr(template, '{')); template = strchr(brace, '}') + 1) {
        const char *name = brace;
        while (name > template && brace[-1] == '(' && name[-1] != ' ') name--;
        text_add(&sql, "%.*s%s%.*s", (int)(name - template), template, name < brace ? prefix : "",
                 (int)(brace - name), name);
        char *words = text_format(call->cx, "%.*s", (int)strcspn(brace + 1, "}"), brace + 1);
        if (words) expand_braces(&sql, call, words);
    }
    text_add(&sql, "%s", template);
    return sql.chars;
}

static Datum read_datum(Context *cx, sqlite3_stmt *statement, int column) {
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_FLOAT) return (Datum){"", sqlite3_column_double(statement, column)};
    double number = type == SQLITE_INTEGER ? sqlite3_column_double(statement, column) : NAN;
    return (Datum){sql_column_text(cx, statement, column), number};
}

static void read_rows(Context *cx, sqlite3_stmt *statement, Rows *rows) {
    rows->width = sqlite3_column_count(statement);
    rows->columns = NEW(cx, const char *, rows->width);
    for (int i = 0; rows->columns && i < rows->width; i++)
        if (!(rows->columns[i] = text_copy(cx, sqlite3_column_name(statement, i))))
            context_fail(cx, SQLITE_NOMEM, "out of memory");
    for (size_t used = 0, capacity = 0; sql_next(cx, statement); rows->count++) {
        if (!RESERVE(cx, rows->data, capacity, used + rows->width)) return;
        for (int i = 0; i < rows->width; i++) rows->data[used++] = read_datum(cx, statement, i);
    }
}

/* A function's error, without the function's name. */
static const char *take_refusal(Context *cx) {
    const char *message = context_message(cx);
    size_t name = strspn(message, "abcdefghijklmnopqrstuvwxyz_");
    const char *refusal =
        text_copy(cx, message + (strncmp(message + name, ": ", 2) ? 0 : name + 2));
    if (refusal) context_recover(cx);
    return refusal;
}

static void run_query(Call *call, Query query, Rows *rows) {
    Context *cx = call->cx;
    rows->sql = expand(call, TEMPLATES[query], "");
    /* A table would hide the function of its name, but a function is found in any schema. */
    sqlite3_stmt *statement =
        sql_prepare(cx, call->db, "%s", expand(call, TEMPLATES[query], "chainconc."));
    if (!statement) return;
    read_rows(cx, statement, rows);
    if (!failed(cx) || context_code(cx) != SQLITE_ERROR) return;
    rows->count = 0;
    rows->refusal = take_refusal(cx);
    if (query == QUERY_SERIES && !argument_given(call, "period"))
        rows->refusal = text_format(cx,
                                    "%s; block numbers will do for the series, with an option such "
                                    "as 'period=50000 blocks'",
                                    rows->refusal);
    /* These two put what the data lacks in their notes, so an error is the caller's to mend. */
    if (query == QUERY_RANGE || query == QUERY_GRID)
        context_fail(cx, SQLITE_ERROR, "%s", rows->refusal);
}

bool report_query(Call *call, unsigned wanted, Subject *subject) {
    Relation source, balances; /* looking one up holds the state of the database */
    if (!relation_require(call->cx, call->db, "source", argument_text(call, "source"), &source))
        return false;
    if (argument_given(call, "balances") && !argument_is(call, "balances", "auto") &&
        !argument_is(call, "balances", "net") &&
        !relation_require(call->cx, call->db, "balances (auto, net or a name)",
                          argument_text(call, "balances"), &balances))
        return false;
    /* A ledger's own facts describe the input only if it is measured as it stands. */
    wanted &= source.is_ledger && !subject->choices
                  ? ~(QUERY_BIT(QUERY_BALANCE_INPUT) | QUERY_BIT(QUERY_FLOW_INPUT))
                  : ~QUERY_BIT(QUERY_INFO);
    if (!argument_given(call, "quorum")) wanted &= ~QUERY_BIT(QUERY_RULE);
    if (!argument_is(call, "roles", "yes"))
        wanted &= ~(QUERY_BIT(QUERY_ROLES) | QUERY_BIT(QUERY_BROKERS));
    call->tables.columns = WITH_VALUE | WITH_TIME | WITH_BLOCK;
    for (Query query = 0; query < QUERIES && keep_going(call->cx); query++)
        if (wanted & QUERY_BIT(query)) run_query(call, query, &subject->rows[query]);
    return !failed(call->cx);
}
