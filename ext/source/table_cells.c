#include "source/table_cells.h"

#include "base/timestamp.h"
#include "read/clock.h"
#include "read/mangling.h"
#include "read/numbers.h"

#define TRY_IMPORTING "; a ledger's import reads more spellings"

typedef struct {
    TableCells *table;
    int64_t number;
    const SqlValue *cells;
} Row;

static SqlValue value_of(const Row *row, int role) {
    return row->cells[row->table->places[role]];
}

static Cell text_of(SqlValue value, char buffer[REAL_TEXT_SIZE]) {
    Cell cell;
    cell.text = (char *)value_text(value, buffer, &cell.size);
    return cell;
}

static bool refuse(const Row *row, int role, const char *problem) {
    const TableCells *table = row->table;
    return fail(table->cx, "%s row %lld: %s %s %s", table->table, row->number, table->names[role],
                value_quoted(table->cx, value_of(row, role)), problem);
}

static bool read_address(const Row *row, int role, uint8_t *buffer, Key *key) {
    SqlValue value = value_of(row, role);
    if (value.type == SQLITE_TEXT && value.size != ADDRESS_TEXT_SIZE &&
        may_be_mangled((Cell){(char *)value.bytes, value.size})) {
        Cell cell = without_text_guard((Cell){(char *)value.bytes, value.size});
        const char *problem = address_problem(cell);
        if (problem) return refuse(row, role, problem);
        value = (SqlValue){SQLITE_TEXT, (int)cell.size, .bytes = cell.text};
    }
    if (value.type == SQLITE_TEXT || value.type == SQLITE_BLOB) buffer = (uint8_t *)value.bytes;
    return (value_key(value, ADDRESS_WIDTH, buffer, key) && key->size) ||
           refuse(row, role, NOT_AN_ADDRESS);
}

/* The value has digits below the unit that it is read in. */
static bool accept_fraction(const Row *row, int role, const Transfer *transfer) {
    TableCells *table = row->table;
    SqlValue value = value_of(row, role);
    bool is_real = value.type == SQLITE_FLOAT;
    if (table->has_ledger && table->in_tokens)
        return is_real || refuse(row, role, parse_problem(PARSE_ROUNDED));
    if (table->has_ledger)
        return (is_real && is_nearly_whole(value.real)) ||
               refuse(row, role,
                      "is not a whole number of base units; round it, or if it is in tokens call "
                      "the column amount");
    const uint64_t *units = transfer->value.limb;
    bool is_noise = is_real && (units[1] || units[0] > 1000000000000000);
    table->needs_decimals = !is_noise && table->decimals != LARGEST_SCALE;
    return !table->needs_decimals;
}

static bool read_value(const Row *row, int role, Transfer *transfer) {
    ParseResult result = value_amount(value_of(row, role), table_cells_shift(row->table),
                                      &transfer->value, &transfer->rounding);
    if (result == PARSE_OK) return true;
    if (result == PARSE_ROUNDED) return accept_fraction(row, role, transfer);
    return refuse(row, role,
                  result == PARSE_NOT_A_NUMBER ? "is not a number" TRY_IMPORTING
                                               : parse_problem(result));
}

static bool read_values(const Row *row, Transfer *transfer) {
    return read_value(row, VALUE, transfer) &&
           (!row->table->names[VALUE_OUT] || !sum_is_zero(transfer->value.limb, AMOUNT_LIMBS) ||
            read_value(row, VALUE_OUT, transfer));
}

static bool read_time(const Row *row, int role, int64_t *time) {
    enum { EARLIEST_LEDGER = 631152000, LATEST_LEDGER = INT32_MAX }; /* 1990 to 2038 */
    TableCells *table = row->table;
    SqlValue value = value_of(row, role);
    if (!value_time(value, time)) return refuse(row, role, NOT_A_TIME TRY_IMPORTING);
    if (table->times_are_unix || *time == NO_NUMBER) return true;
    int64_t date;
    bool is_usual = *time >= EARLIEST_LEDGER && *time <= LATEST_LEDGER;
    bool is_date = !is_usual && value_looks_like_date(value, &date);
    table->date_lead += is_date - (!is_usual && !is_date);
    table->has_date_number |= is_date;
    if (!table->times_are_dates) return true;
    if (is_date) *time = date;
    return is_date || is_usual || !value_integer(value, &date) ||
           refuse(row, role,
                  "is no day number or YYYYMMDD, as most others are; correct it, or if all are "
                  "seconds call the column unix_time");
}

static bool read_date_and_time(const Row *row, int64_t *time) {
    char digits[2][REAL_TEXT_SIZE];
    Cell clock = text_of(value_of(row, TIME), digits[0]);
    if (!date_is_clock(clock) || !text_of(value_of(row, DATE), digits[1]).size)
        return read_time(row, TIME, time);
    return read_time(row, DATE, time) &&
           (!date_add_clock(clock, &(int64_t){0}) ||
            refuse(row, TIME, "is not a time of day; write it like 13:26:04")) &&
           (!date_add_clock(clock, time) || refuse(row, TIME, NOT_A_TIME));
}

static bool read_number(const Row *row, int role, int64_t *number) {
    return (value_integer(value_of(row, role), number) && (*number >= 0 || *number == NO_NUMBER)) ||
           refuse(row, role, "is not a whole number from 0 up");
}

static bool passes_guard(const Row *row, int index) {
    const ColumnGuard *guard = &row->table->guards[index];
    int role = FIRST_GUARD + index;
    char text[KEY_BUFFER_SIZE], *first = row->table->first_cells[index];
    if (guard->rules_out)
        return !guard->rules_out(text_of(value_of(row, role), text)) ||
               refuse(row, role, guard->problem);
    uint8_t buffer[KEY_BUFFER_SIZE];
    Key key;
    SqlValue value = value_of(row, role);
    if (value.type == SQLITE_FLOAT) {
        Cell digits = text_of(value, text);
        value = (SqlValue){SQLITE_TEXT, (int)digits.size, .bytes = digits.text};
    }
    if (!value_key(value, ADDRESS_WIDTH, buffer, &key))
        return refuse(row, role, "is not text of at most 250 bytes");
    bool is_first = row->number == 1 || (guard->is_loose && !*first);
    key_format(key, ADDRESS_WIDTH, is_first ? first : text);
    if (is_first || (guard->is_loose && !key.size)) return true;
    return (guard->is_loose ? sqlite3_stricmp : strcmp)(text, first) == 0 ||
           refuse(row, role, guard->problem);
}

bool table_cells_read(TableCells *table, int64_t number, const SqlValue *cells,
                      uint8_t keys[2][REAL_TEXT_SIZE], Transfer *transfer) {
    const Row *row = &(Row){table, number, cells};
    const char *const *has = table->names;
    *transfer = balance_row((Key){0}, &(Amount){{1}}, 0);
    for (int i = 0; i < table->guard_count; i++)
        if (!passes_guard(row, i)) return false;
    return (!has[FROM] || read_address(row, FROM, keys[0], &transfer->from)) &&
           read_address(row, TO, keys[1], &transfer->to) &&
           (!has[VALUE] || read_values(row, transfer)) &&
           (!has[TIME] || (has[DATE] ? read_date_and_time(row, &transfer->time)
                                     : read_time(row, TIME, &transfer->time))) &&
           (!has[BLOCK] || read_number(row, BLOCK, &transfer->block)) &&
           (!has[LOG_INDEX] || read_number(row, LOG_INDEX, &transfer->log_index)) &&
           (!has[TRANSFERS] || value_transfer_count(value_of(row, TRANSFERS), &transfer->count) ||
            refuse(row, TRANSFERS, NOT_A_TRANSFER_COUNT));
}
