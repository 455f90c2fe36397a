#include "api/connection.h"
#include "api/result_internal.h"
#include "base/timestamp.h"

#include <math.h>

bool result_begin(Call *call, const Column *columns, uint64_t wanted) {
    int count = 0;
    while (columns[count].name) count++;
    Cells *cells = NEW_ZEROED(call->cx, Cells, count);
    call->result = NEW(call->cx, Result, 1);
    if (!cells || !call->result) return false;
    *call->result = (Result){columns, count, wanted, cells, .rank_column = -1};
    return true;
}

static int column_index(const Call *call, const char *name) {
    for (int i = 0; i < call->result->column_count; i++)
        if (strcmp(call->result->columns[i].name, name) == 0) return i;
    context_fail(call->cx, SQLITE_INTERNAL, "column %s is not declared", name);
    return 0;
}

bool result_wants(const Call *call, const char *column) {
    return call->result->wanted >> column_index(call, column) & 1;
}

void result_rows(Call *call, size_t rows) {
    call->result->rows = rows;
}

static void set_column(Call *call, const char *column, Cells cells) {
    if (!cells.values && !cells.read) cells.form = CELLS_NULL;
    call->result->cells[column_index(call, column)] = cells;
}

void result_reals(Call *call, const char *column, const double *values) {
    set_column(call, column, (Cells){CELLS_REALS, .values = values});
}

void result_integers(Call *call, const char *column, const int64_t *values) {
    set_column(call, column, (Cells){CELLS_INTEGERS, .values = values});
}

void result_ids(Call *call, const char *column, const uint32_t *values) {
    set_column(call, column, (Cells){CELLS_IDS, .values = values});
}

void result_texts(Call *call, const char *column, const char *const *values) {
    set_column(call, column, (Cells){CELLS_TEXTS, .values = values});
}

void result_words(Call *call, const char *column, const uint8_t *codes, const char *const *words) {
    set_column(call, column, (Cells){CELLS_WORDS, codes, .words = words});
}

void result_sums(Call *call, const char *column, const uint64_t *values) {
    set_column(call, column, (Cells){CELLS_SUMS, .values = values});
}

void result_computed(Call *call, const char *column, CellReader *read, const void *data) {
    set_column(call, column, (Cells){CELLS_COMPUTED, data, .read = read});
}

static void read_note(sqlite3_context *sql, const void *note, size_t row) {
    (void)row;
    sqlite3_result_text(sql, note, -1, SQLITE_TRANSIENT);
}

void result_notes(Call *call, Text *notes) {
    if (!result_wants(call, "note")) return;
    text_add_note(notes, source_note(call->source));
    result_computed(call, "note", read_note, notes->chars);
}

void result_rank_by(Call *call, const char *column) {
    call->result->rank_column = column_index(call, column);
}

void result_rank_within(Call *call, const uint32_t *groups) {
    call->result->groups = groups;
    set_column(call, "rank", (Cells){CELLS_RANKS, .values = groups});
}

void result_entities(Call *call, const Labels *labels) {
    call->result->labels = labels;
}

void result_stream(Call *call, void (*refill)(Call *call, void *arg), void *arg) {
    call->result->refill = refill;
    call->result->refill_arg = arg;
}

/* A cell of a short result. Its column's form says which member is set. */
typedef union {
    double real;
    int64_t integer;
    const char *text;
} Cell;
_Static_assert(sizeof(Cell) == sizeof(char *), "a column of cells is read as a plain array");

static Cell null_cell(CellForm form) {
    if (form == CELLS_REALS) return (Cell){.real = NAN};
    return form == CELLS_INTEGERS ? (Cell){.integer = NO_NUMBER} : (Cell){.text = NULL};
}

/* Makes room for the rows so far; those from `first` on are NULL. */
static Cell *grow_column(Call *call, Cells *cells, size_t first) {
    Cell *values = (Cell *)cells->values;
    if (!RESERVE(call->cx, values, cells->capacity, call->result->rows)) return NULL;
    for (size_t row = first; row < call->result->rows; row++) values[row] = null_cell(cells->form);
    cells->values = values;
    return values;
}

void result_add_row(Call *call) {
    Result *result = call->result;
    result->rows++;
    for (int i = 0; i < result->column_count; i++)
        if (result->cells[i].capacity) grow_column(call, &result->cells[i], result->rows - 1);
}

static void put(Call *call, const char *column, CellForm form, Cell cell) {
    Result *result = call->result;
    Cells *cells = &result->cells[column_index(call, column)];
    if (!result->rows || (cells->form != CELLS_NULL && (cells->form != form || !cells->capacity)))
        context_fail(call->cx, SQLITE_INTERNAL, "column %s is set in two ways", column);
    if (failed(call->cx)) return;
    cells->form = form;
    Cell *values = grow_column(call, cells, cells->capacity ? result->rows : 0);
    if (values) values[result->rows - 1] = cell;
}

void put_real(Call *call, const char *column, double value) {
    put(call, column, CELLS_REALS, (Cell){.real = value});
}

void put_integer(Call *call, const char *column, int64_t value) {
    put(call, column, CELLS_INTEGERS, (Cell){.integer = value});
}

void put_text(Call *call, const char *column, const char *value) {
    put(call, column, CELLS_TEXTS, (Cell){.text = value});
}

static void read_integer(Call *call, sqlite3_context *sql, ColumnType type, int64_t value) {
    char text[KEY_BUFFER_SIZE];
    if (value == NO_NUMBER || (type == COLUMN_ADDRESS && value == NO_ID)) return;
    if (type == COLUMN_ADDRESS && value >= call->source->address_count) {
        sqlite3_result_text(sql, participant_name(call->result->labels, value), -1,
                            SQLITE_TRANSIENT);
    } else if (type == COLUMN_ADDRESS) {
        call->connection->latest_address = (uint32_t)value;
        size_t size = key_format(source_address(call->source, value), ADDRESS_WIDTH, text);
        sqlite3_result_text(sql, text, (int)size, SQLITE_TRANSIENT);
    } else if (type == COLUMN_TIME) {
        time_format(value, text);
        sqlite3_result_text(sql, text, TIME_TEXT_SIZE - 1, SQLITE_TRANSIENT);
    } else if (type == COLUMN_REAL) {
        sqlite3_result_double(sql, (double)value);
    } else {
        sqlite3_result_int64(sql, value);
    }
}

static void read_real(sqlite3_context *sql, ColumnType type, double value) {
    if (type == COLUMN_NUMERIC && fabs(value) < 0x1p53 && value == floor(value))
        sqlite3_result_int64(sql, (int64_t)value);
    else
        sqlite3_result_double(sql, value);
}

static void read_sum(const Source *source, sqlite3_context *sql, ColumnType type,
                     const uint64_t *sum) {
    if (type == COLUMN_REAL) {
        sqlite3_result_double(sql, sum_to_tokens(sum, source->limbs, source->decimals));
        return;
    }
    char text[SUM_TEXT_SIZE];
    size_t size = sum_format(sum, source->limbs, source->value_decimals, text);
    sqlite3_result_text(sql, text, (int)size, SQLITE_TRANSIENT);
}

void result_read(Call *call, sqlite3_context *sql, int column, size_t row) {
    const Cells *cells = &call->result->cells[column];
    ColumnType type = call->result->columns[column].type;
    const char *text = NULL;
    switch (cells->form) {
    case CELLS_NULL: break;
    case CELLS_REALS: read_real(sql, type, ((const double *)cells->values)[row]); break;
    case CELLS_INTEGERS:
    case CELLS_IDS: read_integer(call, sql, type, cell_integer(cells, row)); break;
    case CELLS_TEXTS: text = ((const char *const *)cells->values)[row]; break;
    case CELLS_WORDS: text = cells->words[((const uint8_t *)cells->values)[row]]; break;
    case CELLS_SUMS:
        read_sum(call->source, sql, type,
                 (const uint64_t *)cells->values + row * call->source->limbs);
        break;
    case CELLS_RANKS: sqlite3_result_int64(sql, result_rank_of(call, row)); break;
    case CELLS_COMPUTED: cells->read(sql, cells->values, row); break;
    }
    if (text) sqlite3_result_text(sql, text, -1, SQLITE_TRANSIENT);
}
