/* Reads a plain table or view into staged chunks, so that every method sees only chunks. */
#include "base/sql_value.h"
#include "base/text.h"
#include "ledger/contents.h"
#include "read/cell.h"
#include "read/columns.h"
#include "source/state.h"

/* The columns of the SELECT. */
enum { TO, VALUE, FROM, TIME, BLOCK, LOG_INDEX, TRANSFERS, TOKEN, ERROR, STATUS, SELECTED };
enum { GROUP = 256 };

typedef struct {
    Source *source;
    const char *table;
    const char *names[SELECTED]; /* NULL: not read */
    bool in_tokens;
    sqlite3_stmt *select;
    int64_t row;
    bool needs_decimals; /* a value has more than the source so far */
    char first_token[KEY_BUFFER_SIZE];
    Transfer rows[GROUP];
    uint8_t keys[GROUP][2][KEY_BUFFER_SIZE];
} TableReader;

/* Without a ledger, values are scaled by the first of these that keeps every digit. */
static const int SCALES[] = {0, 18, 24, 36, 54};

static sqlite3_value *cell(const TableReader *reader, int column) {
    return sqlite3_column_value(reader->select, column);
}

static bool refuse(const TableReader *reader, int column, const char *problem) {
    Context *cx = reader->source->cx;
    return fail(cx, "%s row %lld: %s %s %s", reader->table, reader->row, reader->names[column],
                value_quoted(cx, cell(reader, column)), problem);
}

static bool read_address(const TableReader *reader, int column, uint8_t *buffer, Key *key) {
    return !reader->names[column] ||
           (value_key(cell(reader, column), ADDRESS_WIDTH, buffer, key) && key->size) ||
           refuse(reader, column, NOT_AN_ADDRESS);
}

static bool read_value(TableReader *reader, Transfer *row) {
    if (!reader->names[VALUE]) return true;
    const Source *source = reader->source;
    bool has_ledger = source->state->store;
    int shift = reader->in_tokens || !has_ledger ? source->decimals : 0;
    ParseResult result = value_amount(cell(reader, VALUE), shift, &row->value, &row->rounding);
    if (result == PARSE_OK) return true;
    bool is_real = row->rounding;
    if (result == PARSE_ROUNDED && !has_ledger) {
        bool is_noise = is_real && (row->value.limb[1] || row->value.limb[0] > 1000000000000000);
        reader->needs_decimals = !is_noise && source->decimals < SCALES[COUNT_OF(SCALES) - 1];
        return !reader->needs_decimals;
    }
    return (result == PARSE_ROUNDED && is_real) || refuse(reader, VALUE, parse_problem(result));
}

static bool read_number(const TableReader *reader, int column, int64_t *number) {
    return !reader->names[column] ||
           (value_integer(cell(reader, column), number) &&
            (*number >= 0 || *number == NO_NUMBER)) ||
           refuse(reader, column, "is not a whole number from 0 up");
}

static bool check_token(TableReader *reader) {
    uint8_t buffer[KEY_BUFFER_SIZE];
    char text[KEY_BUFFER_SIZE];
    Key token;
    if (!value_key(cell(reader, TOKEN), ADDRESS_WIDTH, buffer, &token))
        return refuse(reader, TOKEN, NOT_AN_ADDRESS);
    key_format(token, ADDRESS_WIDTH, reader->row == 1 ? reader->first_token : text);
    return reader->row == 1 || strcmp(text, reader->first_token) == 0 ||
           refuse(reader, TOKEN,
                  "is not the token of the rows before it, and tokens are never "
                  "added together; use a view of one token");
}

/* Exports keep the value of a failed transaction, which moved nothing. */
static bool check_outcome(const TableReader *reader, int column, bool (*has_failed)(Cell)) {
    return !reader->names[column] ||
           !has_failed(cell_of_string((const char *)sqlite3_value_text(cell(reader, column)))) ||
           refuse(reader, column,
                  "marks a failed transfer; use a view without such rows, or import the file into "
                  "a ledger");
}

static bool read_row(TableReader *reader, size_t index) {
    const char *const *names = reader->names;
    Transfer *row = &reader->rows[index];
    *row = balance_row((Key){0}, &(Amount){{1}}, 0);
    reader->row++;
    return read_address(reader, FROM, reader->keys[index][0], &row->from) &&
           read_address(reader, TO, reader->keys[index][1], &row->to) && read_value(reader, row) &&
           (!names[TIME] || value_time(cell(reader, TIME), &row->time) ||
            refuse(reader, TIME, NOT_A_TIME)) &&
           read_number(reader, BLOCK, &row->block) &&
           read_number(reader, LOG_INDEX, &row->log_index) &&
           (!names[TRANSFERS] || value_transfer_count(cell(reader, TRANSFERS), &row->count) ||
            refuse(reader, TRANSFERS, NOT_A_TRANSFER_COUNT)) &&
           (!names[TOKEN] || check_token(reader)) && check_outcome(reader, ERROR, cell_is_true) &&
           check_outcome(reader, STATUS, cell_is_failure);
}

/* False without an error if the source needs more decimals. */
static bool read_all(TableReader *reader, ChunkList *chunks) {
    if (!reader) return true;
    Context *cx = reader->source->cx;
    Stager stager = {cx, .addresses = &reader->source->state->dictionary->met};
    for (size_t i = 0; i < chunks->count; i++) chunk_unload(&chunks->items[i]);
    reader->row = 0;
    reader->needs_decimals = false;
    size_t count = 0;
    while (sql_next(cx, reader->select) && read_row(reader, count++)) {
        if (count < GROUP) continue;
        stager_add(&stager, reader->rows, NULL, count, NULL);
        count = 0;
    }
    sqlite3_reset(reader->select);
    bool complete = !failed(cx) && !reader->needs_decimals &&
                    stager_add(&stager, reader->rows, NULL, count, NULL) && stager_flush(&stager);
    memory_free(stager.open);
    *chunks = stager.done;
    return complete;
}

static TableReader *reader_new(Source *source, const Relation *relation,
                               const char *const names[SELECTED], int required, bool in_tokens) {
    TableReader *reader = NEW(source->cx, TableReader, 1);
    if (!reader) return NULL;
    reader->source = source;
    reader->table = relation->name;
    reader->in_tokens = in_tokens;
    memcpy(reader->names, names, sizeof reader->names);
    int count = SELECTED;
    while (!names[count - 1]) count--;
    reader->select = relation_select(source->cx, relation, names, count, required);
    return reader->select ? reader : NULL;
}

static TableReader *transfer_reader(Source *source) {
    const SourceState *state = source->state;
    int count;
    const char **all = relation_columns(source->cx, &state->relation, &count);
    TransferColumns found;
    if (!all || !match_transfer_columns(source->cx, source->name, all, count, &found)) return NULL;
    source->has_values = found.value >= 0;
    for (int i = 0; i < count && !state->store; i++)
        source->state->hides_decimals |=
            source->has_values && i != found.value && sqlite3_stricmp(all[i], "amount") == 0;
    const int positions[SELECTED] = {[TO] = found.to,
                                     [VALUE] = state->columns & WITH_VALUE ? found.value : -1,
                                     [FROM] = found.from,
                                     [TIME] = state->columns & WITH_TIME ? found.time : -1,
                                     [BLOCK] = state->columns & WITH_BLOCK ? found.block : -1,
                                     [LOG_INDEX] =
                                         state->columns & WITH_LOG_INDEX ? found.log_index : -1,
                                     [TRANSFERS] = found.count,
                                     [TOKEN] = found.token,
                                     [ERROR] = found.error,
                                     [STATUS] = found.status};
    const char *names[SELECTED];
    for (int i = 0; i < SELECTED; i++) names[i] = positions[i] < 0 ? NULL : all[positions[i]];
    return reader_new(source, &state->relation, names, 0, found.value_in_tokens);
}

bool tables_read(Source *source, const Relation *balances) {
    static const char *const BALANCE_COLUMNS[SELECTED] = {[TO] = "address", [VALUE] = "balance"};
    SourceState *state = source->state;
    TableReader *transfers = state->relation.is_ledger ? NULL : transfer_reader(source);
    TableReader *holders = balances ? reader_new(source, balances, BALANCE_COLUMNS, 2, true) : NULL;
    for (size_t scale = 1; !failed(source->cx); scale++) {
        if (read_all(transfers, &state->chunks) && read_all(holders, &state->balance_chunks)) break;
        if (scale < COUNT_OF(SCALES)) source->decimals = source->value_decimals = SCALES[scale];
    }
    return !failed(source->cx) &&
           (!transfers ||
            contents_adopt(state->dictionary, state->chunks.items, state->chunks.count)) &&
           contents_adopt(state->dictionary, state->balance_chunks.items,
                          state->balance_chunks.count);
}
