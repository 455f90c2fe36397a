#include "source/filter_view.h"

#include "ledger/chunk.h"

static const struct {
    const char *name;
    Field field;
} LEDGER_COLUMNS[] = {{"from_address", FIELD_FROM},  {"to_address", FIELD_TO},
                      {"value", FIELD_VALUE},        {"block_timestamp", FIELD_TIME},
                      {"block_number", FIELD_BLOCK}, {"log_index", FIELD_LOG_INDEX},
                      {"unix_time", FIELD_TIME},     {"transfer_count", FIELD_TRANSFERS}};

static bool are_equal(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

/* The FIELD_BITs of the columns; 0 unless all are what they are taken for, in one table. */
static unsigned fields_of(sqlite3_stmt *columns, const int *meanings) {
    unsigned fields = 0;
    for (int i = 0; i < sqlite3_column_count(columns); i++) {
        bool fits = false;
        for (size_t known = 0; known < COUNT_OF(LEDGER_COLUMNS); known++)
            fits |= (int)LEDGER_COLUMNS[known].field == meanings[i] &&
                    are_equal(LEDGER_COLUMNS[known].name, sqlite3_column_origin_name(columns, i));
        if (!fits ||
            !are_equal(sqlite3_column_table_name(columns, i),
                       sqlite3_column_table_name(columns, 0)) ||
            !are_equal(sqlite3_column_database_name(columns, i),
                       sqlite3_column_database_name(columns, 0)))
            return 0;
        fields |= FIELD_BIT(meanings[i]);
    }
    return fields;
}

/* Whether the plan is one loop over a virtual table, with at most the lists of IN besides. A join,
 * sort, grouping or compound adds a step, and so does any wording that is not known here. */
static bool is_one_scan(Context *cx, sqlite3_stmt *select) {
    enum { PARENT = 1, DETAIL = 3 };
    sqlite3_stmt *plan =
        sql_prepare(cx, sqlite3_db_handle(select), "EXPLAIN QUERY PLAN %s", sqlite3_sql(select));
    int scans = 0, others = 0;
    while (sql_next(cx, plan)) {
        const char *step = (const char *)sqlite3_column_text(plan, DETAIL);
        if (sqlite3_column_int(plan, PARENT) != 0) continue;
        if (step && sqlite3_strglob("SCAN * VIRTUAL TABLE INDEX *", step) == 0)
            scans++;
        else
            others += !step || sqlite3_strglob("LIST SUBQUERY [0-9]*", step) != 0;
    }
    return scans == 1 && !others && !failed(cx);
}

bool filter_view_open(Context *cx, const Relation *view, sqlite3_stmt *columns, const int *meanings,
                      FilterView *filter) {
    /* A host may be built without the means to tell where a column comes from. */
    unsigned fields = sqlite3_column_origin_name ? fields_of(columns, meanings) : 0;
    if (!fields || !is_one_scan(cx, columns) ||
        !onlooker_open(cx, view->db, sqlite3_column_database_name(columns, 0),
                       sqlite3_column_table_name(columns, 0), fields, &filter->onlooker))
        return false;
    filter->select =
        sql_prepare(cx, view->db, "SELECT 1 FROM \"%w\".\"%w\"", view->schema, view->name);
    return filter->select && is_one_scan(cx, filter->select);
}
