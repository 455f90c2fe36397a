#include "read/columns.h"

#include "read/mapping.h"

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
        .token = at[at[FIELD_TOKEN] >= 0 ? FIELD_TOKEN : FIELD_SYMBOL],
        .error = at[FIELD_FAILED],
        .status = at[at[FIELD_STATUS] >= 0 ? FIELD_STATUS : FIELD_OUTER_STATUS],
        .value_in_tokens = units == UNITS_TOKEN || units == UNITS_LIKELY_TOKEN,
    };
    return true;
}
