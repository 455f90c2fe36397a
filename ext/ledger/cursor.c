/* SELECT on a ledger. */
#include "base/timestamp.h"
#include "ledger/onlooker.h"
#include "ledger/plan.h"
#include "ledger/table_internal.h"

#define ONLOOKER_TYPE "chainconc-onlooker"

typedef struct Cursor {
    sqlite3_vtab_cursor base;
    unsigned extra_fields;
    Context *cx;
    Scanner *scanner;
    Range rowids;            /* that the scanner holds */
    uint64_t layout, writes; /* the table's, when the scanner was opened */
    uint64_t renames;        /* the table's, when the cursor was opened */
    QueryPlan plan;
    int64_t rowid; /* 0 at the end */
} Cursor;

int ledger_open(sqlite3_vtab *base, sqlite3_vtab_cursor **out) {
    LedgerTable *table = (LedgerTable *)base;
    Cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor) return SQLITE_NOMEM;
    *cursor = (Cursor){.extra_fields = table->next_fields, .renames = table->renames};
    table->latest = cursor;
    table->opened++;
    table->next_fields = 0;
    *out = &cursor->base;
    return SQLITE_OK;
}

int ledger_close(sqlite3_vtab_cursor *cursor) {
    LedgerTable *table = (LedgerTable *)cursor->pVtab;
    if (table->latest == (Cursor *)cursor) table->latest = NULL;
    context_free(((Cursor *)cursor)->cx);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static bool open_scanner(Cursor *cursor, Range rowids) {
    const LedgerTable *table = (LedgerTable *)cursor->base.pVtab;
    context_free(cursor->cx);
    cursor->cx = context_new(NULL);
    cursor->rowids = rowids;
    cursor->layout = table->layout;
    cursor->writes = table->writes;
    if (cursor->cx && cursor->renames != table->renames)
        context_fail(cursor->cx, SQLITE_ABORT, "ledger %s was renamed while this query read it",
                     table->writer->name);
    Store *store = table_open_store(table, cursor->cx);
    cursor->scanner = store ? scanner_open(store, rowids) : NULL;
    return cursor->scanner != NULL;
}

static int advance(Cursor *cursor, bool ready) {
    cursor->rowid = ready ? scanner_next(cursor->scanner) : 0;
    return cursor->rowid ? SQLITE_OK : table_report((LedgerTable *)cursor->base.pVtab, cursor->cx);
}

int ledger_filter(sqlite3_vtab_cursor *base, int fields, const char *plan, int count,
                  sqlite3_value **values) {
    Cursor *cursor = (Cursor *)base;
    const LedgerTable *table = (LedgerTable *)base->pVtab;
    RowFilter *filter = &cursor->plan.filter;
    cursor->rowid = 0;
    Onlooker *onlooker = count ? sqlite3_value_pointer(values[0], ONLOOKER_TYPE) : NULL;
    if (onlooker) onlooker->table = base->pVtab;
    if (!plan_read(plan, values, &cursor->plan)) return SQLITE_OK;
    filter->fields = fields | cursor->extra_fields;
    bool current =
        cursor->scanner && cursor->layout == table->layout && cursor->writes == table->writes;
    bool covered =
        cursor->rowids.low <= filter->rowid.low && cursor->rowids.high >= filter->rowid.high;
    if (!(current && covered) && !open_scanner(cursor, current ? WHOLE_RANGE : filter->rowid))
        return advance(cursor, false);
    /* Rows inserted from now on are not this scan's, or inserting in a loop might never end. */
    filter->rowid.high = MIN(filter->rowid.high, scanner_last_rowid(cursor->scanner));
    return advance(cursor, scanner_start(cursor->scanner, filter));
}

int ledger_next(sqlite3_vtab_cursor *base) {
    Cursor *cursor = (Cursor *)base;
    if (cursor->layout == ((LedgerTable *)base->pVtab)->layout) return advance(cursor, true);
    RowFilter *filter = &cursor->plan.filter;
    filter->rowid.low = cursor->rowid + 1;
    return advance(cursor,
                   open_scanner(cursor, filter->rowid) && scanner_start(cursor->scanner, filter));
}

int ledger_eof(sqlite3_vtab_cursor *cursor) {
    return ((Cursor *)cursor)->rowid == 0;
}

int ledger_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
    *rowid = ((Cursor *)cursor)->rowid;
    return SQLITE_OK;
}

static int give_number(sqlite3_context *sql, int64_t number) {
    if (number != NO_NUMBER) sqlite3_result_int64(sql, number);
    return SQLITE_OK;
}

static bool is_narrow(const Amount *value) {
    return !(value->limb[1] >> 63 | value->limb[2] | value->limb[3]);
}

static double tokens_of(const Amount *value, int decimals) {
    if (is_narrow(value)) return sum_to_tokens(value->limb, NARROW_LIMBS, decimals);
    return sum_to_tokens(sum_of_amount(value).limb, WIDE_LIMBS, decimals);
}

/* Spells a column of text, and returns its length; 0 for NULL. */
static size_t spell(Scanner *scanner, LedgerColumn column, char text[KEY_BUFFER_SIZE]) {
    if (column == LEDGER_FROM || column == LEDGER_TO)
        return key_format(scanner_address(scanner, column == LEDGER_TO ? FIELD_TO : FIELD_FROM),
                          ADDRESS_WIDTH, text);
    if (column == LEDGER_VALUE) {
        const Amount *value = scanner_value(scanner);
        return is_narrow(value) ? sum_format(value->limb, NARROW_LIMBS, 0, text)
                                : sum_format(sum_of_amount(value).limb, WIDE_LIMBS, 0, text);
    }
    uint8_t buffer[HASH_WIDTH];
    if (column == LEDGER_HASH) return key_format(scanner_hash(scanner, buffer), HASH_WIDTH, text);
    int64_t time = scanner_number(scanner, FIELD_TIME);
    if (time == NO_NUMBER) return 0;
    time_format(time, text);
    return TIME_TEXT_SIZE - 1;
}

int ledger_column(sqlite3_vtab_cursor *base, sqlite3_context *sql, int column) {
    Cursor *cursor = (Cursor *)base;
    LedgerTable *table = (LedgerTable *)base->pVtab;
    Scanner *scanner = cursor->scanner;
    switch ((LedgerColumn)column) {
    case LEDGER_UNIX_TIME: return give_number(sql, scanner_number(scanner, FIELD_TIME));
    case LEDGER_BLOCK: return give_number(sql, scanner_number(scanner, FIELD_BLOCK));
    case LEDGER_LOG_INDEX: return give_number(sql, scanner_number(scanner, FIELD_LOG_INDEX));
    case LEDGER_TRANSFER_COUNT: return give_number(sql, scanner_number(scanner, FIELD_TRANSFERS));
    case LEDGER_AMOUNT: {
        const Amount *value = scanner_value(scanner);
        sqlite3_result_double(sql, tokens_of(value, table->decimals));
        return SQLITE_OK;
    }
    case LEDGER_INTERNAL: {
        const Amount *value = scanner_value(scanner);
        RowBefore before = {tokens_of(value, table->decimals), scanner_number(scanner, FIELD_TIME),
                            *value, scanner_number(scanner, FIELD_ROUNDING)};
        sqlite3_result_blob(sql, &before, sizeof before, SQLITE_TRANSIENT);
        return SQLITE_OK;
    }
    default: {
        char text[KEY_BUFFER_SIZE];
        if (!spell(scanner, column, text)) return table_report(table, cursor->cx);
        /* With its NUL, which saves SQLite a second copy when the text is read. */
        sqlite3_result_text(sql, text, -1, SQLITE_TRANSIENT);
        return SQLITE_OK;
    }
    }
}

/* A pointer is NULL to SQL, so the query finds no row; but ledger_filter sees it. */
bool onlooker_open(Context *cx, sqlite3 *db, const char *schema, const char *name, unsigned fields,
                   Onlooker *onlooker) {
    *onlooker = (Onlooker){.fields = fields};
    sqlite3_stmt *select = sql_try(
        cx, db, "SELECT t.ledger_internal FROM \"%w\".\"%w\" t WHERE t.rowid = ?", schema, name);
    return select &&
           sql_check(cx, db, sqlite3_bind_pointer(select, 1, onlooker, ONLOOKER_TYPE, NULL)) &&
           sql_finish(cx, select) && onlooker->table;
}

void onlooker_follow(Onlooker *onlooker) {
    LedgerTable *table = (LedgerTable *)onlooker->table;
    table->next_fields = onlooker->fields;
    onlooker->cursor = table->opened + 1;
}

bool onlooker_row(const Onlooker *onlooker, Transfer *row) {
    const LedgerTable *table = (LedgerTable *)onlooker->table;
    const Cursor *cursor = table->latest;
    if (table->opened != onlooker->cursor || !cursor || !cursor->rowid) return false;
    Scanner *scanner = cursor->scanner;
    unsigned fields = onlooker->fields;
    row->from = scanner_address(scanner, FIELD_FROM);
    row->to = scanner_address(scanner, FIELD_TO);
    if (fields & FIELD_BIT(FIELD_VALUE)) row->value = *scanner_value(scanner);
    if (fields & FIELD_BIT(FIELD_TIME)) row->time = scanner_number(scanner, FIELD_TIME);
    if (fields & FIELD_BIT(FIELD_BLOCK)) row->block = scanner_number(scanner, FIELD_BLOCK);
    if (fields & FIELD_BIT(FIELD_LOG_INDEX))
        row->log_index = scanner_number(scanner, FIELD_LOG_INDEX);
    if (fields & FIELD_BIT(FIELD_TRANSFERS)) row->count = scanner_number(scanner, FIELD_TRANSFERS);
    return row->from.size && row->to.size;
}
