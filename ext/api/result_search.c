/* Finds a result's rows by address or integer, so that a join is not quadratic. */
#include "api/connection.h"
#include "api/result_internal.h"
#include "base/sql_value.h"

/* Small numbers, as ids are, keep their order and never collide. */
static size_t bucket_of(const Cells *cells, uint64_t number) {
    int bits = cells->bucket_bits;
    return (number + ((number >> bits) * 0x9e3779b97f4a7c15ULL >> 32)) & ((1ULL << bits) - 1);
}

static bool chain_rows(Call *call, Cells *cells) {
    size_t rows = call->result->rows;
    cells->bucket_bits = 64 - __builtin_clzll(rows | 1);
    cells->next_row = NEW(call->cx, uint32_t, rows);
    cells->first_row = NEW(call->cx, uint32_t, 1ULL << cells->bucket_bits);
    if (failed(call->cx)) return false;
    memset(cells->first_row, 0xff, sizeof *cells->first_row << cells->bucket_bits);
    for (uint32_t row = rows; row-- > 0;) {
        int64_t number = cell_integer(cells, row);
        if (number == NO_NUMBER) continue;
        uint32_t *first = &cells->first_row[bucket_of(cells, number)];
        cells->next_row[row] = *first;
        *first = row;
    }
    return true;
}

/* False if the entities cannot be told apart as keys. */
static bool index_entities(Call *call) {
    const Labels *labels = call->result->labels;
    KeyTable *keys = &call->result->entity_keys;
    bool is_new = !keys->cx;
    keys->cx = call->cx;
    for (uint32_t entity = 0; is_new && entity < labels->entity_count; entity++) {
        uint8_t buffer[KEY_BUFFER_SIZE];
        Key key;
        const char *name = labels->entity_names[entity];
        if (key_parse(name, strlen(name), ADDRESS_WIDTH, buffer, &key)) key_table_add(keys, key);
    }
    return keys->count == labels->entity_count;
}

/* In a join of two functions of one source, the address sought was given a moment ago. */
static uint32_t find_address(Call *call, Key key) {
    enum { PATIENCE = 16 };
    unsigned *wrong = &call->result->wrong_guesses;
    uint32_t guess = call->connection->latest_address;
    if (*wrong < PATIENCE && guess < call->source->address_count &&
        key_equals(source_address(call->source, guess), key)) {
        *wrong = 0;
        return guess;
    }
    *wrong += *wrong < PATIENCE;
    return source_find(call->source, key);
}

/* Sets the id to NO_NUMBER if there is none. False if it cannot tell. */
static bool find_id(Call *call, SqlValue sought, int64_t *id) {
    const Labels *labels = call->result->labels;
    uint8_t buffer[KEY_BUFFER_SIZE];
    Key key;
    *id = NO_NUMBER;
    if (sought.type == SQLITE_NULL) return true;
    if (!value_key(sought, ADDRESS_WIDTH, buffer, &key) || (labels && !index_entities(call)))
        return false;
    uint32_t address = find_address(call, key);
    uint32_t entity = labels ? key_table_find(&call->result->entity_keys, key) : NO_ID;
    if (address != NO_ID) *id = address;
    if (entity != NO_ID) *id = entity_id(labels, entity);
    return address == NO_ID || entity == NO_ID;
}

const RowList *result_find_rows(Call *call, int column, sqlite3_value *sought) {
    Result *result = call->result;
    Cells *cells = &result->cells[column];
    if ((cells->form != CELLS_IDS && cells->form != CELLS_INTEGERS) || result->refill) return NULL;
    SqlValue value = sql_value(sought);
    int64_t number = value.type == SQLITE_INTEGER ? value.integer : NO_NUMBER;
    if (result->columns[column].type == COLUMN_ADDRESS) {
        if (!find_id(call, value, &number)) return NULL;
    } else if ((value.type != SQLITE_INTEGER && value.type != SQLITE_NULL) || !cells->searches++) {
        return NULL; /* many rows may match, and for one search sorting lazily is quicker */
    }
    RowList *found = &result->found;
    found->count = 0;
    if (number == NO_NUMBER || (!cells->first_row && !chain_rows(call, cells))) return found;
    uint32_t row = cells->first_row[bucket_of(cells, number)];
    for (; row != NO_ID; row = cells->next_row[row])
        if (cell_integer(cells, row) == number &&
            RESERVE(call->cx, found->rows, found->capacity, found->count + 1))
            found->rows[found->count++] = row;
    result_sort_rows(call, found->rows, found->count);
    return found;
}
