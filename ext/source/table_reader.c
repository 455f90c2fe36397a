/* The calling thread only fetches cells. Others read them and build the chunks. */
#include "source/table_reader.h"

#include "base/parallel.h"
#include "ledger/stager.h"
#include "source/fetcher.h"
#include "source/source.h"
#include "source/table_cells.h"

#include <stdatomic.h>

_Static_assert((int)ROLES <= (int)MOST_FETCHED_COLUMNS, "a column for each role");

/* Without a ledger, values are scaled by the first of these that keeps every digit. */
static const int SCALES[] = {0, 18, 24, 36, LARGEST_SCALE};

typedef struct {
    Context *cx;
    const TableRequest *request;
    TableRows *table;
    TransferColumns columns;
    TableCells cells;
    Fetcher fetcher;
    atomic_bool stopped; /* by a row that could not be read */
    Stager stager;
    Batch batches[PIPELINE_SLOTS];
} Reader;

static bool fetch_rows(void *arg, size_t item, int slot) {
    (void)item;
    Reader *reader = arg;
    return !reader->stopped && fetcher_fill(&reader->fetcher, &reader->batches[slot]);
}

static bool read_rows(void *arg, size_t item, int slot) {
    (void)item;
    Reader *reader = arg;
    Batch *batch = &reader->batches[slot];
    const char *bytes = batch->bytes;
    if (reader->stopped) batch->count = 0;
    for (size_t i = 0; i < batch->count && !batch->has_rows; i++) {
        SqlValue *cells = batch->cells + i * reader->fetcher.width;
        for (SqlValue *cell = cells; cell < cells + reader->fetcher.width; cell++) {
            if (room_for(cell)) cell->bytes = bytes;
            bytes += room_for(cell);
        }
        int64_t number = batch->rows_before + (int64_t)i + 1;
        if (table_cells_read(&reader->cells, number, cells, batch->keys[i], &batch->rows[i]))
            continue;
        reader->stopped = true;
        batch->count = 0;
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
    TableCells *cells = &reader->cells;
    reader->stopped = cells->needs_decimals = cells->has_date_number = false;
    cells->date_lead = 0;
    cells->decimals = table->decimals;
    bool complete = pipeline_run(reader->cx, STAGES, COUNT_OF(STAGES), reader) &&
                    !reader->stopped && !reader->fetcher.is_lost && stager_flush(&reader->stager);
    if (cells->needs_decimals) table->decimals = next_scale(table->decimals);
    if (complete && !cells->times_are_dates && cells->has_date_number && cells->date_lead >= 0) {
        cells->times_are_dates = true;
        complete = false;
    }
    fetcher_rewind(&reader->fetcher);
    memory_free(reader->stager.open);
    table->chunks = reader->stager.done;
    return complete;
}

static bool choose_transfer_columns(Reader *reader, const char **all, int count) {
    const TableRequest *request = reader->request;
    TableRows *table = reader->table;
    if (!match_transfer_columns(reader->cx, request->relation.name, all, count, &reader->columns))
        return false;
    const TransferColumns found = reader->columns;
    table->has_values = found.value >= 0;
    for (int i = 0; i < count && table->has_values && !request->has_ledger; i++)
        table->hides_decimals |= i != found.value && sqlite3_stricmp(all[i], "amount") == 0;
    unsigned wanted = request->columns;
    const int positions[FIRST_GUARD] = {[TO] = found.to,
                                        [VALUE] = wanted & WITH_VALUE ? found.value : -1,
                                        [FROM] = found.from,
                                        [TIME] = wanted & WITH_TIME ? found.time : -1,
                                        [BLOCK] = wanted & WITH_BLOCK ? found.block : -1,
                                        [LOG_INDEX] =
                                            wanted & WITH_LOG_INDEX ? found.log_index : -1,
                                        [TRANSFERS] = found.count,
                                        [DATE] = wanted & WITH_TIME ? found.date : -1,
                                        [VALUE_OUT] = wanted & WITH_VALUE ? found.value_out : -1};
    TableCells *cells = &reader->cells;
    for (int i = 0; i < FIRST_GUARD; i++)
        cells->names[i] = positions[i] < 0 ? NULL : all[positions[i]];
    cells->times_are_unix = found.time >= 0 && sqlite3_strlike("%unix%", all[found.time], 0) == 0;
    cells->in_tokens = found.value_in_tokens;
    return true;
}

static bool prepare(Reader *reader) {
    const TableRequest *request = reader->request;
    TableCells *cells = &reader->cells;
    *cells = (TableCells){reader->cx, request->relation.name, .has_ledger = request->has_ledger,
                          .decimals = request->decimals};
    int count;
    const char **all = relation_columns(reader->cx, &request->relation, &count);
    if (!all) return false;
    if (request->of_balances) {
        cells->names[TO] = "address";
        cells->names[VALUE] = "balance";
        cells->in_tokens = true;
        if (!relation_select(reader->cx, &request->relation, cells->names, 2, 2) ||
            !match_balance_guards(reader->cx, all, count, &reader->columns))
            return false;
    } else if (!choose_transfer_columns(reader, all, count)) {
        return false;
    }
    cells->guards = reader->columns.guards;
    cells->guard_count = reader->columns.guard_count;
    for (int i = 0; i < cells->guard_count; i++)
        cells->names[FIRST_GUARD + i] = all[cells->guards[i].position];
    static const int FIELDS[] = {FIELD_TO,    FIELD_VALUE,     FIELD_FROM,     FIELD_TIME,
                                 FIELD_BLOCK, FIELD_LOG_INDEX, FIELD_TRANSFERS};
    const char *names[ROLES];
    int meanings[ROLES], width = 0;
    for (int role = 0; role < ROLES; role++) {
        if (!cells->names[role]) continue;
        names[width] = cells->names[role];
        bool is_scaled = role == VALUE && (cells->in_tokens || table_cells_shift(cells));
        meanings[width] = role > TRANSFERS || is_scaled ? -1 : FIELDS[role];
        cells->places[role] = width++;
    }
    if (!fetcher_open(reader->cx, &request->relation, names, meanings, width, &reader->fetcher))
        return false;
    if (request->relation.is_view && cells->names[VALUE] && !request->has_ledger &&
        !request->of_balances)
        reader->table->hides_decimals |=
            is_ledger_value(reader->cx, reader->fetcher.select, cells->places[VALUE]);
    return !failed(reader->cx);
}

bool table_read(Context *cx, const TableRequest *request, TableRows *rows) {
    *rows = (TableRows){.decimals = request->decimals};
    Reader reader = {context_child(cx), request, .table = rows};
    bool going = reader.cx && prepare(&reader);
    while (going) going = !read_all(&reader, cx) && !failed(cx);
    context_free(reader.cx);
    return !failed(cx);
}
