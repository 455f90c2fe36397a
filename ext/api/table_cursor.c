/* Runs a table function for a query, and walks its rows. */
#include "api/result_internal.h"
#include "api/table_internal.h"
#include "base/hash.h"

#include <stdlib.h>

/* A sweep in the inner loop of a join comes back to the same arguments for every outer row. */
enum { MOST_KEPT = 64, MOST_KEPT_BYTES = 256 << 20 };

typedef struct {
    Call *call;
    uint64_t arguments; /* their hash */
} Answer;

typedef struct Cursor {
    sqlite3_vtab_cursor base;
    Answer current, kept[MOST_KEPT];
    size_t kept_count, kept_bytes;
    bool is_kept;          /* whether `current` is among them */
    int64_t changes;       /* the connection's count when the first call ran */
    uint64_t rowid_base;   /* differs between calls, or the branches of an OR would merge rows */
    const uint32_t *found; /* the rows that a lookup gave; NULL: all */
    size_t place, end;
    uint32_t row;
} Cursor;

int function_open(sqlite3_vtab *base, sqlite3_vtab_cursor **out) {
    Table *table = (Table *)base;
    Cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor) return SQLITE_NOMEM;
    *cursor = (Cursor){.changes = sqlite3_total_changes64(table->db)};
    table->just_opened = cursor;
    *out = &cursor->base;
    return SQLITE_OK;
}

/* For each row of its outer query, a correlated subquery may open a new cursor and then close the
 * old one. Handing the results on keeps them from being computed each time. */
int function_close(sqlite3_vtab_cursor *base) {
    Cursor *cursor = (Cursor *)base;
    Table *table = (Table *)base->pVtab;
    Cursor *heir = table->just_opened;
    table->just_opened = NULL;
    if (heir && heir != cursor && cursor->changes == heir->changes) {
        *heir = *cursor;
    } else {
        if (!cursor->is_kept) call_free(cursor->current.call);
        for (size_t i = 0; i < cursor->kept_count; i++) call_free(cursor->kept[i].call);
    }
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int report(Cursor *cursor) {
    call_leave(cursor->current.call);
    if (!failed(cursor->current.call->cx)) return SQLITE_OK;
    sqlite3_vtab *table = cursor->base.pVtab;
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = call_error(cursor->current.call);
    cursor->end = 0;
    return context_code(cursor->current.call->cx);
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
                   uint64_t *hashes, sqlite3_value **sought) {
    for (int i = 0; letters[i]; i++) {
        if (letters[i] == SEARCH) {
            *sought = values[i];
            continue;
        }
        int argument = (letters[i] | 32) - 'a';
        uint64_t hash = value_hash(values[i]);
        if (!hash) continue;
        if (hashes[argument] && hashes[argument] != hash) return false;
        hashes[argument] = hash;
        arguments[argument] = values[i];
    }
    return true;
}

static bool serves(const Answer *answer, uint64_t arguments, uint64_t wanted) {
    const Call *call = answer->call;
    return call && answer->arguments == arguments && !failed(call->cx) && !call->result->refill &&
           !(wanted & ~call->result->wanted);
}

static void put_current_aside(Cursor *cursor) {
    Call *call = cursor->current.call;
    if (!call || cursor->is_kept) return;
    bool has_room = cursor->kept_count < MOST_KEPT && !failed(call->cx) && !call->result->refill;
    size_t bytes = has_room ? cursor->kept_bytes + context_bytes(call->cx) +
                                  (call->source ? source_table_bytes(call->source) : 0)
                            : SIZE_MAX;
    if (bytes <= MOST_KEPT_BYTES) {
        cursor->kept[cursor->kept_count++] = cursor->current;
        cursor->kept_bytes = bytes;
    } else {
        call_free(call);
    }
}

/* Makes the answer to these arguments the current one. False if out of memory. */
static bool answer(Cursor *cursor, sqlite3_value **arguments, uint64_t hash, uint64_t wanted) {
    if (serves(&cursor->current, hash, wanted)) return true;
    const Table *table = (Table *)cursor->base.pVtab;
    const TableFunction *function = table->function;
    size_t known = 0;
    while (known < cursor->kept_count && !serves(&cursor->kept[known], hash, wanted)) known++;
    bool is_kept = known < cursor->kept_count;
    Call *call =
        is_kept ? cursor->kept[known].call : call_new(table->connection, table->db, function->name);
    if (!call) return false;
    if (cursor->current.call) table_cache_move(&call->tables, &cursor->current.call->tables);
    put_current_aside(cursor);
    cursor->current = (Answer){call, hash};
    cursor->is_kept = is_kept;
    if (!is_kept && call_bind(call, function->arguments, table->argument_count, arguments) &&
        result_begin(call, function->columns, wanted)) {
        if (function->ranked_by) result_rank_by(call, function->ranked_by);
        function->run(call);
    }
    return true;
}

/* Finds the row at the cursor's place. */
static int arrive(Cursor *cursor) {
    Call *call = cursor->current.call;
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
        cursor->row =
            cursor->found ? cursor->found[cursor->place] : result_row_at(call, cursor->place);
    return report(cursor);
}

/* The format takes the function's name, and then the argument's up to three times. */
static int refuse_argument(Table *table, int argument, const char *format) {
    const char *name = table->function->arguments[argument].name;
    sqlite3_free(table->base.zErrMsg);
    table->base.zErrMsg = sqlite3_mprintf(format, table->function->name, name, name, name);
    return SQLITE_ERROR;
}

int function_filter(sqlite3_vtab_cursor *base, int number, const char *plan, int count,
                    sqlite3_value **values) {
    (void)count;
    Cursor *cursor = (Cursor *)base;
    Table *table = (Table *)base->pVtab;
    table->just_opened = NULL;
    cursor->place = cursor->end = 0;
    if (strcmp(plan, UNPASSABLE) == 0)
        return refuse_argument(
            table, number,
            "%s: the query mentions the argument %s without giving it a value; pass it by "
            "position, as `%s = ...` or as `%s IN (...)`");
    char *colon;
    uint64_t wanted = strtoull(plan, &colon, 16), hashes[MAX_ARGUMENTS] = {0};
    sqlite3_value *arguments[MAX_ARGUMENTS] = {0}, *sought = NULL;
    for (int i = 0; colon[1 + i]; i++)
        if (colon[1 + i] >= 'a' && sqlite3_value_type(values[i]) == SQLITE_NULL)
            return refuse_argument(table, colon[1 + i] - 'a',
                                   "%s: SQLite cannot pass NULL as %s among more than 16 arguments "
                                   "and conditions; leave it out, or pass it as `%s IS NULL`");
    if (!gather(colon + 1, values, arguments, hashes, &sought)) return SQLITE_OK;
    cursor->rowid_base = hash_bytes(hashes, table->argument_count * sizeof *hashes);
    bool answered = answer(cursor, arguments, cursor->rowid_base, wanted);
    table->just_opened = NULL; /* the call may have opened cursors, which are no heirs */
    if (!answered) return SQLITE_NOMEM;
    Call *call = cursor->current.call;
    if (failed(call->cx)) return report(cursor);
    const RowList *found = sought ? result_find_rows(call, number, sought) : NULL;
    cursor->found = found ? found->rows : NULL;
    cursor->end = found ? found->count : call->result->rows;
    return arrive(cursor);
}

int function_next(sqlite3_vtab_cursor *base) {
    ((Cursor *)base)->place++;
    return arrive((Cursor *)base);
}

int function_eof(sqlite3_vtab_cursor *base) {
    return ((Cursor *)base)->place >= ((Cursor *)base)->end;
}

/* Arguments are echoed unchanged, because SQLite checks all but the first 16 constraints again. */
int function_column(sqlite3_vtab_cursor *base, sqlite3_context *sql, int index) {
    Cursor *cursor = (Cursor *)base;
    int argument = index - ((Table *)base->pVtab)->column_count;
    if (argument < 0)
        result_read(cursor->current.call, sql, index, cursor->row);
    else if (cursor->current.call->values[argument].passed)
        sqlite3_result_value(sql, cursor->current.call->values[argument].passed);
    return failed(cursor->current.call->cx) ? report(cursor) : SQLITE_OK;
}

int function_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
    *out = (sqlite3_int64)((((Cursor *)base)->rowid_base + ((Cursor *)base)->row) & INT64_MAX);
    return SQLITE_OK;
}
