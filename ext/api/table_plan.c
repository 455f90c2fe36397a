/* Which of a query's constraints are a table function's arguments, and which one it looks up. */
#include "api/table_internal.h"
#include "base/collations.h"

enum { ALL_ROWS = 10000, MOST_OMITTED = 16 };

typedef struct {
    uint32_t passed, unusable; /* a bit for each argument */
    int values;
    bool may_be_null; /* an optional argument, passed with = */
    sqlite3_str *text;
} Plan;

static void plan_arguments(const Table *table, sqlite3_index_info *info, Plan *plan) {
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        int argument = constraint->iColumn - table->column_count, op = constraint->op;
        bool is_null = op == SQLITE_INDEX_CONSTRAINT_ISNULL;
        if (argument < 0 ||
            (op != SQLITE_INDEX_CONSTRAINT_EQ && op != SQLITE_INDEX_CONSTRAINT_IS && !is_null))
            continue;
        if (!constraint->usable) {
            plan->unusable |= 1U << argument;
            continue;
        }
        plan->passed |= 1U << argument;
        if (is_null) continue;
        info->aConstraintUsage[i].argvIndex = ++plan->values;
        info->aConstraintUsage[i].omit = 1;
        bool equals = op == SQLITE_INDEX_CONSTRAINT_EQ;
        sqlite3_str_appendchar(plan->text, 1,
                               (char)((equals && i >= MOST_OMITTED ? 'a' : 'A') + argument));
        sqlite3_value *constant;
        plan->may_be_null |= equals && !table->function->arguments[argument].required &&
                             (sqlite3_vtab_rhs_value(info, i, &constant) != SQLITE_OK ||
                              sqlite3_value_type(constant) == SQLITE_NULL);
    }
}

/* About how many rows a lookup gives, or ALL_ROWS if the constraint cannot be one. An integer is
 * not looked up if it is a constant. */
static int rows_found(const Table *table, sqlite3_index_info *info, int i) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    int column = constraint->iColumn;
    if (!constraint->usable || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ || column < 0 ||
        column >= table->column_count)
        return ALL_ROWS;
    ColumnType type = table->function->columns[column].type;
    sqlite3_value *constant;
    if (type == COLUMN_ADDRESS && collation_finds_addresses(sqlite3_vtab_collation(info, i)))
        return 2;
    return type == COLUMN_INTEGER && sqlite3_vtab_rhs_value(info, i, &constant) == SQLITE_NOTFOUND
               ? 100
               : ALL_ROWS;
}

static void plan_search(const Table *table, sqlite3_index_info *info, Plan *plan) {
    int best = -1;
    info->estimatedRows = ALL_ROWS;
    for (int i = 0; i < info->nConstraint; i++) {
        int rows = rows_found(table, info, i);
        if (rows >= info->estimatedRows) continue;
        info->estimatedRows = rows;
        best = i;
    }
    if (best < 0) return;
    /* Given cheap lookups, newer SQLite makes one for each branch of an OR, and there checks
     * `argument = NULL` again, which drops every row. */
    if (plan->may_be_null) info->estimatedRows = ALL_ROWS * 2 / 3;
    info->aConstraintUsage[best].argvIndex = ++plan->values;
    info->idxNum = info->aConstraint[best].iColumn;
    sqlite3_str_appendchar(plan->text, 1, SEARCH);
}

static bool is_ranked_order(const Table *table, const sqlite3_index_info *info) {
    const char *ranked_by = table->function->ranked_by;
    if (!ranked_by || info->nOrderBy != 1 || !info->aOrderBy[0].desc) return false;
    int column = info->aOrderBy[0].iColumn;
    return column >= 0 && column < table->column_count &&
           strcmp(table->function->columns[column].name, ranked_by) == 0;
}

/* Problems are left for xFilter to report: SQLite 3.40 also tries out each branch of an OR without
 * the arguments, and an error here would fail a good query. */
int function_best_index(sqlite3_vtab *base, sqlite3_index_info *info) {
    const Table *table = (Table *)base;
    Plan plan = {.text = sqlite3_str_new(table->db)};
    sqlite3_str_appendf(plan.text, "%llx:", info->colUsed & ((1ULL << table->column_count) - 1));
    plan_arguments(table, info, &plan);
    plan_search(table, info, &plan);
    info->orderByConsumed = is_ranked_order(table, info);
    info->estimatedCost = 10 * (double)info->estimatedRows;

    uint32_t unpassed = (uint32_t)(info->colUsed >> table->column_count) & ~plan.passed;
    for (int i = table->argument_count - 1; i >= 0; i--) {
        bool missing = table->function->arguments[i].required && !(plan.passed >> i & 1);
        if (missing || unpassed >> i & 1) info->estimatedCost = 1e50;
        if (!(unpassed >> i & 1)) continue;
        info->idxNum = i;
        sqlite3_str_reset(plan.text);
        sqlite3_str_appendall(plan.text, UNPASSABLE);
    }
    info->idxStr = sqlite3_str_finish(plan.text);
    info->needToFreeIdxStr = 1;
    if (plan.unusable & ~plan.passed) {
        sqlite3_free(info->idxStr);
        info->idxStr = NULL;
        info->needToFreeIdxStr = 0;
        return SQLITE_CONSTRAINT;
    }
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}
