#include "ledger/plan.h"

#include "base/collations.h"
#include "base/timestamp.h"
#include "ledger/chunk.h"
#include "ledger/table_internal.h"

#include <math.h>

/* A plan is two characters for each constraint: 'A' + column ('@' for the rowid), and =, < or >. */
enum { ROWID = -1 };

static char operator_of(int op) {
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ: return '=';
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE: return '<';
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE: return '>';
    default: return 0;
    }
}

/* The share of a full scan's cost that remains with this constraint; 1 if it is of no use. */
static double selectivity(int column, char op, const char *collation) {
    bool binary = sqlite3_stricmp(collation, "BINARY") == 0;
    switch (op ? column : LEDGER_INTERNAL) {
    case LEDGER_FROM:
    case LEDGER_TO: return op == '=' && collation_finds_addresses(collation) ? 1e-4 : 1;
    case LEDGER_HASH:
        return op == '=' && (binary || !sqlite3_stricmp(collation, HASH_COLLATION)) ? 1e-5 : 1;
    case LEDGER_TIMESTAMP:
        if (sqlite3_stricmp(collation, TIME_COLLATION) != 0) return 1;
        /* fall through */
    case LEDGER_UNIX_TIME:
    case LEDGER_BLOCK: return op == '=' ? 0.02 : 0.3;
    case ROWID: return op == '=' ? 1e-6 : 0.3;
    default: return 1;
    }
}

static int fields_for(uint64_t columns_used) {
    static const unsigned FIELDS[] = {
        [LEDGER_FROM] = FIELD_BIT(FIELD_FROM),
        [LEDGER_TO] = FIELD_BIT(FIELD_TO),
        [LEDGER_VALUE] = FIELD_BIT(FIELD_VALUE),
        [LEDGER_AMOUNT] = FIELD_BIT(FIELD_VALUE),
        [LEDGER_TIMESTAMP] = FIELD_BIT(FIELD_TIME),
        [LEDGER_UNIX_TIME] = FIELD_BIT(FIELD_TIME),
        [LEDGER_BLOCK] = FIELD_BIT(FIELD_BLOCK),
        [LEDGER_LOG_INDEX] = FIELD_BIT(FIELD_LOG_INDEX),
        [LEDGER_HASH] = HASH_FIELDS,
        [LEDGER_TRANSFER_COUNT] = FIELD_BIT(FIELD_TRANSFERS),
        [LEDGER_INTERNAL] = ALL_FIELDS,
    };
    unsigned fields = 0;
    for (size_t column = 0; column < COUNT_OF(FIELDS); column++)
        if (columns_used >> column & 1) fields |= FIELDS[column];
    return (int)fields;
}

int ledger_best_index(sqlite3_vtab *table, sqlite3_index_info *info) {
    (void)table;
    char *text = sqlite3_malloc(2 * info->nConstraint + 1), *end = text;
    if (!text) return SQLITE_NOMEM;
    double rows = 1e6;
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        char op = constraint->usable ? operator_of(constraint->op) : 0;
        double share =
            op ? selectivity(constraint->iColumn, op, sqlite3_vtab_collation(info, i)) : 1;
        if (share == 1) continue;
        rows *= share;
        *end++ = (char)('A' + constraint->iColumn);
        *end++ = op;
        info->aConstraintUsage[i].argvIndex = (int)(end - text) / 2;
    }
    *end = '\0';
    info->idxStr = text;
    info->needToFreeIdxStr = 1;
    info->idxNum = fields_for(info->colUsed);
    info->estimatedRows = (sqlite3_int64)rows + 1;
    info->estimatedCost = rows + 1;
    info->orderByConsumed =
        info->nOrderBy == 1 && info->aOrderBy[0].iColumn == ROWID && !info->aOrderBy[0].desc;
    return SQLITE_OK;
}

static void narrow(Range *range, char op, int64_t number) {
    if (op != '<') range->low = MAX(range->low, number);
    if (op != '>') range->high = MIN(range->high, number);
}

static void narrow_by_number(Range *range, char op, sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) narrow(range, op, sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT && fabs(sqlite3_value_double(value)) < 0x1p53)
        narrow(range, op, (int64_t)floor(sqlite3_value_double(value)));
}

/* A number may be compared as a number, without the collation, so only text narrows the search. */
static void narrow_by_time(Range *range, char op, sqlite3_value *value) {
    if (sqlite3_value_type(value) != SQLITE_TEXT) return;
    const char *text = (const char *)sqlite3_value_text(value);
    int64_t time;
    if (text && time_parse(text, sqlite3_value_bytes(value), &time)) narrow(range, op, time);
}

static bool seek_key(Key *sought, uint32_t width, uint8_t *buffer, sqlite3_value *value) {
    if (sought->size || sqlite3_value_type(value) == SQLITE_FLOAT) return true;
    const char *text = (const char *)sqlite3_value_text(value);
    return !text ||
           (key_parse(text, sqlite3_value_bytes(value), width, buffer, sought) && sought->size);
}

bool plan_read(const char *text, sqlite3_value **values, QueryPlan *plan) {
    RowFilter *filter = &plan->filter;
    *filter = (RowFilter){WHOLE_RANGE, WHOLE_RANGE, WHOLE_RANGE, .fields = 0};
    bool possible = true;
    for (; *text && possible; text += 2, values++) {
        if (sqlite3_value_type(*values) == SQLITE_NULL) return false;
        switch (text[0] - 'A') {
        case LEDGER_FROM:
            possible = seek_key(&filter->from, ADDRESS_WIDTH, plan->keys[0], *values);
            break;
        case LEDGER_TO:
            possible = seek_key(&filter->to, ADDRESS_WIDTH, plan->keys[1], *values);
            break;
        case LEDGER_HASH:
            possible = seek_key(&filter->hash, HASH_WIDTH, plan->keys[2], *values);
            break;
        case LEDGER_TIMESTAMP: narrow_by_time(&filter->time, text[1], *values); break;
        case LEDGER_UNIX_TIME: narrow_by_number(&filter->time, text[1], *values); break;
        case LEDGER_BLOCK: narrow_by_number(&filter->block, text[1], *values); break;
        default: narrow_by_number(&filter->rowid, text[1], *values);
        }
    }
    return possible;
}
