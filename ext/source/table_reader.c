/* The calling thread only fetches cells. Others read them and build the chunks. */
#include "source/table_reader.h"

#include "base/parallel.h"
#include "base/sql_value.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "ledger/stager.h"
#include "read/cell.h"
#include "read/columns.h"
#include "source/fetcher.h"
#include "source/source.h"

#include <stdatomic.h>

enum { TO, VALUE, FROM, TIME, BLOCK, LOG_INDEX, TRANSFERS, TOKEN, ERROR, STATUS, ROLES };
_Static_assert((int)ROLES <= (int)MOST_FETCHED_COLUMNS, "a column for each role");

/* Without a ledger, values are scaled by the first of these that keeps every digit. */
static const int SCALES[] = {0, 18, 24, 36, 54};
enum { LARGEST_SCALE = 54 };

typedef struct {
    Context *cx;
    const TableRequest *request;
    TableRows *table;
    const char *names[ROLES]; /* NULL: not read */
    int places[ROLES];        /* among the cells of a row */
    bool in_tokens;
    Fetcher fetcher;

    atomic_bool needs_decimals;         /* a value has more than the table so far */
    bool has_true_time, has_day_number; /* the latter if no time so far could be anything else */
    char first_token[KEY_BUFFER_SIZE];
    Stager stager;
    Batch batches[PIPELINE_SLOTS];
} Reader;

static bool fetch_rows(void *arg, size_t item, int slot) {
    (void)item;
    Reader *reader = arg;
    return !reader->needs_decimals && fetcher_fill(&reader->fetcher, &reader->batches[slot]);
}

typedef struct {
    Reader *reader;
    int64_t number;
    const SqlValue *cells;
} Row;

static SqlValue cell_of(const Row *row, int role) {
    return row->cells[row->reader->places[role]];
}

static bool refuse(const Row *row, int role, const char *problem) {
    const Reader *reader = row->reader;
    return fail(reader->cx, "%s row %lld: %s %s %s", reader->request->relation.name, row->number,
                reader->names[role], value_quoted(reader->cx, cell_of(row, role)), problem);
}

static bool read_address(const Row *row, int role, uint8_t *buffer, Key *key) {
    SqlValue cell = cell_of(row, role);
    if (room_for(&cell)) buffer = (uint8_t *)cell.bytes;
    return (value_key(cell, ADDRESS_WIDTH, buffer, key) && key->size) ||
           refuse(row, role, NOT_AN_ADDRESS);
}

/* The power of ten by which values are multiplied. */
static int shift_of(const Reader *reader) {
    return reader->in_tokens || !reader->request->has_ledger ? reader->table->decimals : 0;
}

static bool read_value(const Row *row, Transfer *transfer) {
    Reader *reader = row->reader;
    bool has_ledger = reader->request->has_ledger;
    int decimals = reader->table->decimals, shift = shift_of(reader);
    Amount *value = &transfer->value;
    ParseResult result = value_amount(cell_of(row, VALUE), shift, value, &transfer->rounding);
    if (result == PARSE_OK) return true;
    bool is_real = transfer->rounding;
    if (result == PARSE_ROUNDED && !has_ledger) {
        bool is_noise = is_real && (value->limb[1] || value->limb[0] > 1000000000000000);
        if (is_noise || decimals == LARGEST_SCALE) return true;
        reader->needs_decimals = true;
        return false;
    }
    return (result == PARSE_ROUNDED && is_real) || refuse(row, VALUE, parse_problem(result));
}

static bool read_time(const Row *row, int64_t *time) {
    enum { LONGEST_DAY_NUMBER = 7 };
    Reader *reader = row->reader;
    SqlValue cell = cell_of(row, TIME);
    if (!value_time(cell, time)) return refuse(row, TIME, NOT_A_TIME);
    if (reader->has_true_time || *time == NO_NUMBER) return true;
    int64_t unused;
    reader->has_day_number =
        cell.size <= LONGEST_DAY_NUMBER && time_from_days((double)*time, &unused);
    reader->has_true_time = !reader->has_day_number;
    return true;
}

static bool read_number(const Row *row, int role, int64_t *number) {
    return (value_integer(cell_of(row, role), number) && (*number >= 0 || *number == NO_NUMBER)) ||
           refuse(row, role, "is not a whole number from 0 up");
}

static bool check_token(const Row *row) {
    uint8_t buffer[KEY_BUFFER_SIZE];
    char text[KEY_BUFFER_SIZE], *first = row->reader->first_token;
    Key token;
    if (!value_key(cell_of(row, TOKEN), ADDRESS_WIDTH, buffer, &token))
        return refuse(row, TOKEN, NOT_AN_ADDRESS);
    key_format(token, ADDRESS_WIDTH, row->number == 1 ? first : text);
    return row->number == 1 || strcmp(text, first) == 0 ||
           refuse(row, TOKEN,
                  "is not the token of the rows before it, and tokens are never "
                  "added together; use a view of one token");
}

/* Exports keep the value of a failed transaction, which moved nothing. */
static bool check_outcome(const Row *row, int role, bool (*has_failed)(Cell)) {
    char digits[REAL_TEXT_SIZE];
    Cell cell;
    cell.text = (char *)value_text(cell_of(row, role), digits, &cell.size);
    return !has_failed(cell) ||
           refuse(row, role,
                  "marks a failed transfer; use a view without such rows, or import the file into "
                  "a ledger");
}

static bool read_row(const Row *row, uint8_t keys[2][REAL_TEXT_SIZE], Transfer *transfer) {
    const char *const *has = row->reader->names;
    *transfer = balance_row((Key){0}, &(Amount){{1}}, 0);
    return (!has[FROM] || read_address(row, FROM, keys[0], &transfer->from)) &&
           read_address(row, TO, keys[1], &transfer->to) &&
           (!has[VALUE] || read_value(row, transfer)) &&
           (!has[TIME] || read_time(row, &transfer->time)) &&
           (!has[BLOCK] || read_number(row, BLOCK, &transfer->block)) &&
           (!has[LOG_INDEX] || read_number(row, LOG_INDEX, &transfer->log_index)) &&
           (!has[TRANSFERS] || value_transfer_count(cell_of(row, TRANSFERS), &transfer->count) ||
            refuse(row, TRANSFERS, NOT_A_TRANSFER_COUNT)) &&
           (!has[TOKEN] || check_token(row)) &&
           (!has[ERROR] || check_outcome(row, ERROR, cell_is_true)) &&
           (!has[STATUS] || check_outcome(row, STATUS, cell_is_failure));
}

static bool read_rows(void *arg, size_t item, int slot) {
    (void)item;
    Reader *reader = arg;
    Batch *batch = &reader->batches[slot];
    const char *bytes = batch->bytes;
    if (reader->needs_decimals) batch->count = 0;
    for (size_t i = 0; i < batch->count && !batch->has_rows; i++) {
        SqlValue *cells = batch->cells + i * reader->fetcher.width;
        for (SqlValue *cell = cells; cell < cells + reader->fetcher.width; cell++) {
            if (room_for(cell)) cell->bytes = bytes;
            bytes += room_for(cell);
        }
        Row row = {reader, batch->rows_before + (int64_t)i + 1, cells};
        if (!read_row(&row, batch->keys[i], &batch->rows[i])) batch->count = 0;
    }
    return true;
}

static bool stage_rows(void *arg, size_t item, int slot) {
    (void)item;
    Reader *reader = arg;
    const Batch *batch = &reader->batches[slot];
    return stager_add(&reader->stager, batch->rows, NULL, batch->count, NULL);
}

static int next_scale(int decimals) {
    const int *scale = SCALES;
    while (*scale <= decimals) scale++;
    return *scale;
}

/* False without an error if it must start again. */
static bool read_all(Reader *reader, Context *keeper) {
    static const Stage STAGES[] = {
        {STAGE_OWNER, fetch_rows}, {STAGE_ORDERED, read_rows}, {STAGE_ORDERED, stage_rows}};
    TableRows *table = reader->table;
    for (size_t i = 0; i < table->chunks.count; i++) chunk_unload(&table->chunks.items[i]);
    table->addresses = (KeyTable){.cx = keeper};
    reader->stager = (Stager){keeper, .addresses = &table->addresses};
    reader->needs_decimals = false;
    bool complete = pipeline_run(reader->cx, STAGES, COUNT_OF(STAGES), reader) &&
                    !reader->needs_decimals && !reader->fetcher.is_lost &&
                    stager_flush(&reader->stager);
    if (reader->needs_decimals) table->decimals = next_scale(table->decimals);
    fetcher_rewind(&reader->fetcher);
    memory_free(reader->stager.open);
    table->chunks = reader->stager.done;
    return complete;
}

static bool choose_transfer_columns(Reader *reader) {
    const TableRequest *request = reader->request;
    TableRows *table = reader->table;
    int count;
    const char **all = relation_columns(reader->cx, &request->relation, &count);
    TransferColumns found;
    if (!all || !match_transfer_columns(reader->cx, request->relation.name, all, count, &found))
        return false;
    table->has_values = found.value >= 0;
    for (int i = 0; i < count && table->has_values && !request->has_ledger; i++)
        table->hides_decimals |= i != found.value && sqlite3_stricmp(all[i], "amount") == 0;
    unsigned wanted = request->columns;
    const int positions[ROLES] = {[TO] = found.to,
                                  [VALUE] = wanted & WITH_VALUE ? found.value : -1,
                                  [FROM] = found.from,
                                  [TIME] = wanted & WITH_TIME ? found.time : -1,
                                  [BLOCK] = wanted & WITH_BLOCK ? found.block : -1,
                                  [LOG_INDEX] = wanted & WITH_LOG_INDEX ? found.log_index : -1,
                                  [TRANSFERS] = found.count,
                                  [TOKEN] = found.token,
                                  [ERROR] = found.error,
                                  [STATUS] = found.status};
    for (int i = 0; i < ROLES; i++) reader->names[i] = positions[i] < 0 ? NULL : all[positions[i]];
    reader->in_tokens = found.value_in_tokens;
    return true;
}

static bool prepare(Reader *reader) {
    if (reader->request->of_balances) {
        reader->names[TO] = "address";
        reader->names[VALUE] = "balance";
        reader->in_tokens = true;
        if (!relation_select(reader->cx, &reader->request->relation, reader->names, 2, 2))
            return false;
    } else if (!choose_transfer_columns(reader)) {
        return false;
    }
    static const int FIELDS[ROLES] = {
        FIELD_TO,        FIELD_VALUE,     FIELD_FROM, FIELD_TIME, FIELD_BLOCK,
        FIELD_LOG_INDEX, FIELD_TRANSFERS, -1,         -1,         -1};
    const char *names[ROLES];
    int meanings[ROLES], width = 0;
    for (int role = 0; role < ROLES; role++) {
        if (!reader->names[role]) continue;
        names[width] = reader->names[role];
        meanings[width] =
            role == VALUE && (reader->in_tokens || shift_of(reader)) ? -1 : FIELDS[role];
        reader->places[role] = width++;
    }
    return fetcher_open(reader->cx, &reader->request->relation, names, meanings, width,
                        &reader->fetcher);
}

bool table_read(Context *cx, const TableRequest *request, TableRows *rows) {
    *rows = (TableRows){.decimals = request->decimals};
    Reader reader = {context_child(cx), request, .table = rows};
    bool going = reader.cx && prepare(&reader);
    while (going) going = !read_all(&reader, cx) && !failed(cx);
    if (reader.has_day_number)
        context_fail(cx, SQLITE_ERROR,
                     "every %s of %s looks like a spreadsheet's or Julian day number, and as Unix "
                     "seconds would be in January 1970; use a view that casts it AS REAL",
                     reader.names[TIME], request->relation.name);
    context_free(reader.cx);
    return !failed(cx);
}
