#include "api/table_function.h"

#include "api/call_internal.h"
#include "api/connection.h"
#include "api/result_internal.h"
#include "base/collations.h"
#include "base/hash.h"

#include <stdlib.h>

typedef struct Cursor Cursor;

typedef struct {
    sqlite3_vtab base;
    sqlite3 *db;
    Connection *connection;
    const TableFunction *function;
    int column_count, argument_count;
    Cursor *just_opened; /* until anything else happens to the table */
} Table;

struct Cursor {
    sqlite3_vtab_cursor base;
    Call *call;
    int64_t changes;     /* the connection's count when the call ran */
    uint64_t rowid_base; /* differs between calls, or the branches of an OR would merge rows */
    RowList found;       /* in the call's memory */
    bool searching;
    size_t place, end;
    uint32_t row;
};

/* A plan is text: the columns used, in hexadecimal, a colon, and a letter for each value passed.
 * 'A' is the first argument; SEARCH is an address to find in the column that idxNum gives. The plan
 * UNPASSABLE says that the query mentions argument idxNum without giving it a value. */
#define SEARCH '?'
#define UNPASSABLE "!"

static int connect(sqlite3 *db, void *user_data, int count, const char *const *words,
                   sqlite3_vtab **out, char **error) {
    (void)count, (void)words;
    static const char *const TYPES[] = {"INTEGER", "REAL",       "NUMERIC",  "TEXT",
                                        "BLOB",    ADDRESS_TYPE, VALUE_TYPE, TIME_TYPE};
    const Registration *registration = user_data;
    const TableFunction *function = registration->declaration;
    Table table = {.db = db, .connection = registration->connection, .function = function};
    sqlite3_str *schema = sqlite3_str_new(db);
    for (const Column *column = function->columns; column->name; column++)
        sqlite3_str_appendf(schema, "%s\"%w\" %s", table.column_count++ ? "," : "CREATE TABLE x(",
                            column->name, TYPES[column->type]);
    table.argument_count = argument_count(function->arguments);
    for (int i = 0; i < table.argument_count; i++)
        sqlite3_str_appendf(schema, ",\"%w\" BLOB HIDDEN", function->arguments[i].name);
    sqlite3_str_appendall(schema, ")");
    char *sql = sqlite3_str_finish(schema);
    int code = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    /* Beyond 63 columns, colUsed could not tell which arguments a query mentions. */
    if (table.argument_count > MAX_ARGUMENTS || table.column_count + table.argument_count > 63)
        code = SQLITE_INTERNAL;
    if (code != SQLITE_OK) {
        *error = sqlite3_mprintf("%s: %s", function->name, sqlite3_errmsg(db));
        return code;
    }
    sqlite3_vtab_config(db,
                        function->touches_files ? SQLITE_VTAB_DIRECTONLY : SQLITE_VTAB_INNOCUOUS);
    Table *stored = sqlite3_malloc(sizeof *stored);
    if (!stored) return SQLITE_NOMEM;
    *stored = table;
    *out = &stored->base;
    return SQLITE_OK;
}

static int disconnect(sqlite3_vtab *table) {
    sqlite3_free(table);
    return SQLITE_OK;
}

typedef struct {
    uint32_t passed, unusable; /* a bit for each argument */
    int values;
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
        sqlite3_str_appendchar(plan->text, 1, (char)('A' + argument));
    }
}

static bool plan_search(const Table *table, sqlite3_index_info *info, Plan *plan) {
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        int column = constraint->iColumn;
        if (!constraint->usable || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ || column < 0 ||
            column >= table->column_count ||
            table->function->columns[column].type != COLUMN_ADDRESS ||
            !collation_finds_addresses(sqlite3_vtab_collation(info, i)))
            continue;
        info->aConstraintUsage[i].argvIndex = ++plan->values;
        info->idxNum = column;
        sqlite3_str_appendchar(plan->text, 1, SEARCH);
        return true;
    }
    return false;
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
static int best_index(sqlite3_vtab *base, sqlite3_index_info *info) {
    const Table *table = (Table *)base;
    Plan plan = {.text = sqlite3_str_new(table->db)};
    sqlite3_str_appendf(plan.text, "%llx:", info->colUsed & ((1ULL << table->column_count) - 1));
    plan_arguments(table, info, &plan);
    bool searches = plan_search(table, info, &plan);
    info->orderByConsumed = is_ranked_order(table, info);
    info->estimatedRows = searches ? 2 : 10000;
    info->estimatedCost = searches ? 10 : 1e5;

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

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out) {
    Cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor) return SQLITE_NOMEM;
    *cursor = (Cursor){.call = NULL};
    ((Table *)base)->just_opened = cursor;
    *out = &cursor->base;
    return SQLITE_OK;
}

/* For each row of its outer query, a correlated subquery opens a new cursor and then closes the old
 * one. Handing the result on keeps it from being computed each time. */
static int close_cursor(sqlite3_vtab_cursor *base) {
    Cursor *cursor = (Cursor *)base;
    Table *table = (Table *)base->pVtab;
    Cursor *heir = table->just_opened;
    table->just_opened = NULL;
    if (heir && heir != cursor && cursor->changes == sqlite3_total_changes64(table->db))
        *heir = (Cursor){heir->base, cursor->call, cursor->changes, cursor->rowid_base,
                         .found = cursor->found};
    else
        call_free(cursor->call);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int report(Cursor *cursor) {
    call_leave(cursor->call);
    if (!failed(cursor->call->cx)) return SQLITE_OK;
    sqlite3_vtab *table = cursor->base.pVtab;
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = call_error(cursor->call);
    cursor->end = 0;
    return context_code(cursor->call->cx);
}

static uint64_t value_hash(sqlite3_value *value) {
    int type = value ? sqlite3_value_type(value) : SQLITE_NULL;
    if (type == SQLITE_NULL) return 0;
    if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
        const void *bytes = sqlite3_value_blob(value);
        return XXH3_64bits_withSeed(bytes, sqlite3_value_bytes(value), type);
    }
    struct {
        double real;
        int64_t integer;
    } number = {sqlite3_value_double(value), sqlite3_value_int64(value)};
    return hash_bytes(&number, sizeof number);
}

/* Sorts the values by argument. False if one is given two different values, so no row can match. */
static bool gather(const char *letters, sqlite3_value **values, sqlite3_value **arguments,
                   uint64_t *hashes, sqlite3_value **address) {
    for (int i = 0; letters[i]; i++) {
        if (letters[i] == SEARCH) {
            *address = values[i];
            continue;
        }
        int argument = letters[i] - 'A';
        uint64_t hash = value_hash(values[i]);
        if (!hash) continue;
        if (hashes[argument] && hashes[argument] != hash) return false;
        hashes[argument] = hash;
        arguments[argument] = values[i];
    }
    return true;
}

static bool can_reuse(const Cursor *cursor, uint64_t arguments_hash, uint64_t wanted) {
    const Call *call = cursor->call;
    return call && !failed(call->cx) && cursor->rowid_base == arguments_hash &&
           !call->result->refill && !(wanted & ~call->result->wanted);
}

static void run(Cursor *cursor, sqlite3_value **arguments, uint64_t wanted) {
    const Table *table = (Table *)cursor->base.pVtab;
    Call *call = cursor->call;
    cursor->found = (RowList){0};
    cursor->changes = sqlite3_total_changes64(table->db);
    if (call_bind(call, table->function->arguments, table->argument_count, arguments) &&
        result_begin(call, table->function->columns, wanted)) {
        if (table->function->ranked_by) result_rank_by(call, table->function->ranked_by);
        table->function->run(call);
    }
}

/* Finds the row at the cursor's place. */
static int arrive(Cursor *cursor) {
    Call *call = cursor->call;
    if (failed(call->cx)) return report(cursor);
    Result *result = call->result;
    if (cursor->place == cursor->end && result->refill) {
        cursor->rowid_base += cursor->end;
        result->rows = 0;
        result->refill(call, result->refill_arg);
        cursor->place = 0;
        cursor->end = result->rows;
    }
    if (cursor->place < cursor->end)
        cursor->row = cursor->searching ? cursor->found.rows[cursor->place]
                                        : result_row_at(call, cursor->place);
    return report(cursor);
}

static int filter(sqlite3_vtab_cursor *base, int number, const char *plan, int count,
                  sqlite3_value **values) {
    (void)count;
    Cursor *cursor = (Cursor *)base;
    Table *table = (Table *)base->pVtab;
    table->just_opened = NULL;
    cursor->place = cursor->end = 0;
    if (strcmp(plan, UNPASSABLE) == 0) {
        const char *name = table->function->arguments[number].name;
        sqlite3_free(table->base.zErrMsg);
        table->base.zErrMsg = sqlite3_mprintf(
            "%s: the query mentions the argument %s without giving it a value; pass it by "
            "position, as `%s = ...` or as `%s IN (...)`",
            table->function->name, name, name, name);
        return SQLITE_ERROR;
    }
    char *colon;
    uint64_t wanted = strtoull(plan, &colon, 16), hashes[MAX_ARGUMENTS] = {0};
    sqlite3_value *arguments[MAX_ARGUMENTS] = {0}, *address = NULL;
    if (!gather(colon + 1, values, arguments, hashes, &address)) return SQLITE_OK;
    uint64_t arguments_hash = hash_bytes(hashes, table->argument_count * sizeof *hashes);
    if (!can_reuse(cursor, arguments_hash, wanted)) {
        call_free(cursor->call);
        cursor->call = call_new(table->connection, table->db, table->function->name);
        if (!cursor->call) return SQLITE_NOMEM;
        cursor->rowid_base = arguments_hash;
        run(cursor, arguments, wanted);
    }
    if (failed(cursor->call->cx)) return report(cursor);
    cursor->searching = address && result_find_rows(cursor->call, number, address, &cursor->found);
    cursor->end = cursor->searching ? cursor->found.count : cursor->call->result->rows;
    return arrive(cursor);
}

static int next(sqlite3_vtab_cursor *base) {
    ((Cursor *)base)->place++;
    return arrive((Cursor *)base);
}

static int at_end(sqlite3_vtab_cursor *base) {
    return ((Cursor *)base)->place >= ((Cursor *)base)->end;
}

/* Arguments are echoed unchanged, because SQLite checks all but the first 16 constraints again. */
static int column(sqlite3_vtab_cursor *base, sqlite3_context *sql, int index) {
    Cursor *cursor = (Cursor *)base;
    int argument = index - ((Table *)base->pVtab)->column_count;
    if (argument < 0)
        result_read(cursor->call, sql, index, cursor->row);
    else if (cursor->call->values[argument].passed)
        sqlite3_result_value(sql, cursor->call->values[argument].passed);
    return failed(cursor->call->cx) ? report(cursor) : SQLITE_OK;
}

static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
    *out = (sqlite3_int64)((((Cursor *)base)->rowid_base + ((Cursor *)base)->row) & INT64_MAX);
    return SQLITE_OK;
}

const sqlite3_module TABLE_FUNCTION_MODULE = {
    .xConnect = connect,
    .xDisconnect = disconnect,
    .xBestIndex = best_index,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xNext = next,
    .xEof = at_end,
    .xColumn = column,
    .xRowid = rowid,
};
