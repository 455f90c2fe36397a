#include "read/columns.h"

#include "read/mapping.h"

#define LEAVE_OUT "; use a view without such rows, or import the file into a ledger"
#define OTHER_TOKEN                                                                                \
    "is not that of the rows before it, and tokens are never added together; use a view of one "   \
    "token"

/* What an import skips or refuses. */
static const struct {
    Field field;
    bool (*rules_out)(Cell cell);
    const char *problem;
} GUARDS[MOST_GUARDS] = {
    {FIELD_TOKEN, NULL, OTHER_TOKEN},
    {FIELD_SYMBOL, NULL, OTHER_TOKEN},
    {FIELD_CHAIN, NULL, OTHER_TOKEN},
    {FIELD_FAILED, cell_is_true, "marks a failed transfer" LEAVE_OUT},
    {FIELD_STATUS, cell_is_failure, "marks a failed transfer" LEAVE_OUT},
    {FIELD_OUTER_STATUS, cell_is_failure, "marks a failed transfer" LEAVE_OUT},
    {FIELD_REMOVED, cell_is_true, "marks a log that a reorganisation undid" LEAVE_OUT},
    {FIELD_STANDARD, cell_is_nft, "marks an NFT, which has no amount" LEAVE_OUT},
    {FIELD_TOKEN_ID, NULL, OTHER_TOKEN},
    {FIELD_CALL_TYPE, cell_moves_nothing, "marks a call that moves nothing" LEAVE_OUT},
    {FIELD_TRACE_TYPE, cell_moves_nothing, "marks a call that moves nothing" LEAVE_OUT},
};

/* A symbol may change under one address, and NFTs without values can still be counted. */
static bool needs_guard(const Mapping *mapping, Field field) {
    if (!mapping_has(mapping, field)) return false;
    if (field == FIELD_SYMBOL) return !mapping_has(mapping, FIELD_TOKEN);
    return (field != FIELD_STANDARD && field != FIELD_TOKEN_ID) ||
           mapping_has(mapping, FIELD_VALUE);
}

static void add_guards(const Mapping *mapping, TransferColumns *columns) {
    columns->guard_count = 0;
    for (size_t i = 0; i < MOST_GUARDS; i++) {
        Field field = GUARDS[i].field;
        if (needs_guard(mapping, field))
            columns->guards[columns->guard_count++] =
                (ColumnGuard){mapping->column[field], GUARDS[i].rules_out, field == FIELD_CHAIN,
                              GUARDS[i].problem};
    }
}

bool match_transfer_columns(Context *cx, const char *table, const char *const *names, int count,
                            TransferColumns *columns) {
    Header header;
    if (!header_from_names(cx, names, count, &header)) return false;
    const char *choices[FIELD_COUNT] = {0};
    Mapping mapping;
    mapping_make(&mapping, OF_TRANSFERS, &header, choices);
    if (mapping.rival[FIELD_VALUE] >= 0 && header_find(&header, "value") >= 0) {
        choices[FIELD_VALUE] = "value";
        mapping_make(&mapping, OF_TRANSFERS, &header, choices);
    }
    if (!mapping_has(&mapping, FIELD_FROM) || !mapping_has(&mapping, FIELD_TO))
        return fail(cx,
                    "%s needs a sender and a recipient column, such as from_address and "
                    "to_address; its columns are %s",
                    table, header_words(cx, &header));
    for (Field field = FIELD_FROM; field <= FIELD_VALUE; field++)
        if (mapping.rival[field] >= 0)
            return fail(cx, "%s has both %s and %s; use a view with only one of them", table,
                        names[mapping.column[field]], names[mapping.rival[field]]);
    const int *at = mapping.column;
    Units units = mapping_units(&mapping);
    *columns = (TransferColumns){
        .from = at[FIELD_FROM],
        .to = at[FIELD_TO],
        .value = at[FIELD_VALUE],
        .time = at[FIELD_TIME],
        .block = at[FIELD_BLOCK],
        .log_index = at[FIELD_LOG_INDEX],
        .count = at[FIELD_TRANSFER_COUNT],
        .value_out = at[FIELD_VALUE_OUT],
        .date = at[FIELD_DATE],
        .value_in_tokens = units == UNITS_TOKEN || units == UNITS_LIKELY_TOKEN,
    };
    add_guards(&mapping, columns);
    return true;
}

bool match_balance_guards(Context *cx, const char *const *names, int count,
                          TransferColumns *columns) {
    Header header;
    if (!header_from_names(cx, names, count, &header)) return false;
    Mapping mapping;
    mapping_make(&mapping, OF_BALANCES, &header, NULL);
    add_guards(&mapping, columns);
    return true;
}
