/* lorenz: the curve of any table's column, for each group of its rows. */
#include "measure/lorenz.h"
#include "api/aggregate.h"
#include "api/result.h"
#include "base/key_table.h"
#include "base/reals.h"
#include "base/sort.h"
#include "base/text.h"
#include "source/relation.h"

typedef struct {
    sqlite3_value *key;
    Reals values;
} Group;

typedef struct {
    Call *call;
    KeyTable keys;
    Text key;
    Group *groups;
    size_t capacity;
    uint32_t *order; /* the groups as they are returned */
    size_t points;   /* rows for each */
} Curves;

static bool is_number(int type) {
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

/* As in GROUP BY, 1 and 1.0 are one key, and '1' is another. */
static Key spell_key(Text *key, sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    int64_t whole = is_number(type) ? sqlite3_value_int64(value) : 0;
    double real = is_number(type) ? sqlite3_value_double(value) : 0;
    char tag = (char)(type == SQLITE_FLOAT && real == (double)whole ? SQLITE_INTEGER : type);
    key->size = 0;
    text_add_bytes(key, &tag, 1);
    if (is_number(type)) {
        text_add_bytes(key, tag == SQLITE_INTEGER ? (void *)&whole : (void *)&real, sizeof whole);
    } else {
        const void *bytes = sqlite3_value_blob(value);
        if (bytes) text_add_bytes(key, bytes, sqlite3_value_bytes(value));
    }
    return (Key){(const uint8_t *)key->chars, (uint32_t)key->size};
}

static Group *group_of(Curves *curves, sqlite3_value *value) {
    Context *cx = curves->call->cx;
    uint32_t known = curves->keys.count;
    Key key = spell_key(&curves->key, value);
    uint32_t index = failed(cx) ? NO_ID : key_table_add(&curves->keys, key);
    if (index == NO_ID || !RESERVE(cx, curves->groups, curves->capacity, (size_t)known + 1))
        return NULL;
    Group *group = &curves->groups[index];
    if (index < known) return group;
    *group = (Group){.key = sql_keep(cx, value)};
    return group->key && lorenz_fits(cx, curves->keys.count, curves->points, "groups") ? group
                                                                                       : NULL;
}

static bool read_rows(Curves *curves) {
    Call *call = curves->call;
    const char *columns[] = {argument_text(call, "value_column"),
                             argument_text(call, "group_column")};
    Relation relation;
    if (!relation_require(call->cx, call->db, "source", argument_text(call, "source"), &relation))
        return false;
    sqlite3_stmt *select = relation_select(call->cx, &relation, columns, 2, columns[1] ? 2 : 1);
    Group *group = NULL;
    while (sql_next(call->cx, select)) {
        sqlite3_value *value = sqlite3_column_value(select, 0);
        int type = sqlite3_value_type(value);
        Number number;
        if (type == SQLITE_NULL) continue;
        if (!read_number(call, value, type, &number)) return false;
        if (number.value < 0) return refuse_value(call, value, "is negative");
        if (!group || columns[1]) group = group_of(curves, sqlite3_column_value(select, 1));
        if (!group) return false;
        reals_add(call->cx, &group->values, number.value);
    }
    return !failed(call->cx);
}

/* NULL, then numbers, text and BLOBs, as ORDER BY has them. */
static int compare_groups(void *arg, uint32_t a, uint32_t b) {
    const Curves *curves = arg;
    static const int RANKS[] = {[SQLITE_NULL] = 0,
                                [SQLITE_INTEGER] = 1,
                                [SQLITE_FLOAT] = 1,
                                [SQLITE_TEXT] = 2,
                                [SQLITE_BLOB] = 3};
    sqlite3_value *x = curves->groups[a].key, *y = curves->groups[b].key;
    int order = RANKS[sqlite3_value_type(x)] - RANKS[sqlite3_value_type(y)];
    if (order) return order;
    if (is_number(sqlite3_value_type(x)))
        return (sqlite3_value_double(x) > sqlite3_value_double(y)) -
               (sqlite3_value_double(x) < sqlite3_value_double(y));
    Key first = key_table_get(&curves->keys, a), second = key_table_get(&curves->keys, b);
    order = memcmp(first.bytes, second.bytes, MIN(first.size, second.size));
    return order ? order : (first.size > second.size) - (first.size < second.size);
}

static void read_group_key(sqlite3_context *sql, const void *data, size_t row) {
    const Curves *curves = data;
    sqlite3_result_value(sql, curves->groups[curves->order[row / curves->points]].key);
}

static void lorenz(Call *call) {
    Context *cx = call->cx;
    Curves *curves = NEW(cx, Curves, 1);
    if (!curves) return;
    size_t points = argument_integer(call, "points") + 1;
    *curves = (Curves){call, .keys.cx = cx, .key.cx = cx, .points = points};
    if (!read_rows(curves)) return;
    size_t count = curves->keys.count;
    double *population = NEW(cx, double, count *points), *shares = NEW(cx, double, count *points);
    curves->order = NEW(cx, uint32_t, count);
    for (uint32_t i = 0; curves->order && i < count; i++) curves->order[i] = i;
    if (failed(cx) || !sort_by(cx, curves->order, count, compare_groups, curves)) return;
    for (size_t i = 0; i < count; i++) {
        Reals *values = &curves->groups[curves->order[i]].values;
        if (!keep_going(cx) || !sort_reals(cx, values->items, values->count)) return;
        lorenz_curve(values->items, values->count, points - 1, population + i * points,
                     shares + i * points);
        memory_free(values->items);
    }
    result_rows(call, count * points);
    result_computed(call, "group_key", read_group_key, curves);
    result_reals(call, "population_share", population);
    result_reals(call, "value_share", shares);
}

static const Argument ARGUMENTS[] = {
    {"source", ARGUMENT_TEXT, "any table or view", .required = true},
    {"value_column", ARGUMENT_TEXT, "its column of values; zeros count and NULLs do not",
     .fallback = "balance"},
    {"points", ARGUMENT_INTEGER, "equal steps of population, after the origin", .fallback = "100",
     .low = 1, .high = 1e6},
    {"group_column", ARGUMENT_TEXT, "a curve for each of this column's values", .required = false},
    {NULL},
};

static const Column COLUMNS[] = {
    {"group_key", COLUMN_BLOB, "the value of group_column"},
    {"population_share", COLUMN_REAL, "a share of the rows, taken from the smallest up"},
    {"value_share", COLUMN_REAL, "their share of the total; NULL if that is zero"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"lorenz", "The Lorenz curve of a column.",
     "SELECT population_share, value_share FROM lorenz('sample', 'amount', 10)", ARGUMENTS, COLUMNS,
     .run = lorenz},
    {NULL},
};

const FunctionGroup LORENZ_FUNCTIONS = {"Distributions", .tables = TABLES};
