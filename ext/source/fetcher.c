#include "source/fetcher.h"

#include "base/text.h"

enum { BATCH_ROWS = 512, BATCH_BYTES = 1 << 20 };

/* Returns whether the batch has room for another row. */
static inline bool copy_row(Fetcher *fetcher, sqlite3_value **values) {
    enum { AHEAD = 1024 }; /* bytes; another core had these buffers last */
    Batch *batch = fetcher->filling;
    int width = fetcher->width;
    SqlValue *cells = batch->cells + batch->count++ * width;
    size_t used = batch->used;
    for (int column = 0; column < width; column++) {
        SqlValue cell = sql_value(values[column]);
        size_t room = room_for(&cell);
        __builtin_prefetch((char *)&cells[column] + AHEAD, 1);
        cells[column] = cell;
        if (!room) continue;
        if (!RESERVE(fetcher->cx, batch->bytes, batch->capacity, used + room)) return false;
        __builtin_prefetch(batch->bytes + used + AHEAD, 1);
        memcpy(batch->bytes + used, cell.bytes, room - 1);
        used += room;
    }
    batch->used = used;
    return batch->count < BATCH_ROWS && used < BATCH_BYTES;
}

#define FILTER "chainconc_internal"

/* A function gets a table's cells for less than returning them costs, so the statement's filter
 * takes them, and lets a row through only when the batch is full. In a view, SQLite might try the
 * filter on rows that it then drops. */
static void filter_row(sqlite3_context *sql, int count, sqlite3_value **values) {
    Fetcher *fetcher = count ? sqlite3_value_pointer(values[0], FILTER) : NULL;
    if (fetcher)
        sqlite3_result_int(sql, !copy_row(fetcher, values + 1));
    else
        sqlite3_result_error(sql, FILTER " is not for use in SQL", -1);
}

static Key copy_key(Batch *batch, Key key) {
    char *copy = batch->bytes + batch->used;
    batch->used += key.size;
    return (Key){key.size == ADDRESS_WIDTH ? memcpy(copy, key.bytes, ADDRESS_WIDTH)
                                           : memcpy(copy, key.bytes, key.size),
                 key.size};
}

/* False at the end. */
static bool fill_from_ledger(Fetcher *fetcher) {
    Batch *batch = fetcher->filling;
    if (!RESERVE(fetcher->cx, batch->bytes, batch->capacity, 64 * BATCH_ROWS)) return false;
    while (batch->count < BATCH_ROWS && batch->used + 2 * KEY_BUFFER_SIZE <= batch->capacity) {
        if (!sql_next(fetcher->cx, fetcher->filter.select)) return false;
        Transfer *row = &batch->rows[batch->count++];
        *row = balance_row((Key){0}, &(Amount){{1}}, 0);
        if (!onlooker_row(&fetcher->filter.onlooker, row)) {
            fetcher->is_lost = true;
            return false;
        }
        row->from = copy_key(batch, row->from);
        row->to = copy_key(batch, row->to);
    }
    return true;
}

/* Likewise. */
static bool fill_with_cells(Fetcher *fetcher) {
    sqlite3_value *values[MOST_FETCHED_COLUMNS];
    while (sql_next(fetcher->cx, fetcher->select)) {
        if (!fetcher->is_view) return true;
        for (int i = 0; i < fetcher->width; i++)
            values[i] = sqlite3_column_value(fetcher->select, i);
        if (!copy_row(fetcher, values)) return true;
    }
    return false;
}

int fetcher_register(sqlite3 *db) {
    return sqlite3_create_function(db, FILTER, -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL,
                                   filter_row, NULL, NULL);
}

bool fetcher_fill(Fetcher *fetcher, Batch *batch) {
    Context *cx = fetcher->cx;
    if (fetcher->ended) return false;
    if (!batch->cells) {
        batch->cells = NEW(cx, SqlValue, (size_t)BATCH_ROWS * fetcher->width);
        batch->rows = NEW(cx, Transfer, BATCH_ROWS);
        batch->keys = memory_new(cx, BATCH_ROWS, sizeof *batch->keys);
    }
    if (fetcher->uses_filter && !fetcher->fetched) onlooker_follow(&fetcher->filter.onlooker);
    fetcher->filling = batch;
    batch->count = batch->used = 0;
    batch->rows_before = fetcher->fetched;
    batch->has_rows = fetcher->uses_filter;
    fetcher->ended = !(batch->has_rows ? fill_from_ledger : fill_with_cells)(fetcher);
    fetcher->fetched += (int64_t)batch->count;
    return batch->count > 0 && !fetcher->is_lost;
}

void fetcher_rewind(Fetcher *fetcher) {
    sqlite3_reset(fetcher->uses_filter ? fetcher->filter.select : fetcher->select);
    fetcher->uses_filter = fetcher->is_lost = fetcher->ended = false;
    fetcher->fetched = 0;
}

bool fetcher_open(Context *cx, const Relation *relation, const char *const *columns,
                  const int *meanings, int width, Fetcher *fetcher) {
    sqlite3 *db = relation->db;
    *fetcher = (Fetcher){cx, width, .is_view = relation->is_view};
    if (relation->is_view) {
        fetcher->select = relation_select(cx, relation, columns, width, width);
        fetcher->uses_filter = fetcher->select && filter_view_open(cx, relation, fetcher->select,
                                                                   meanings, &fetcher->filter);
        return !failed(cx);
    }
    Text list = {.cx = cx};
    for (int i = 0; i < width; i++) text_add(&list, ", \"%w\"", columns[i]);
    fetcher->select =
        sql_prepare_plain(cx, db, "SELECT 1 FROM \"%w\".\"%w\" NOT INDEXED WHERE " FILTER "(?1%s)",
                          relation->schema, relation->name, list.chars);
    return fetcher->select &&
           sql_check(cx, db, sqlite3_bind_pointer(fetcher->select, 1, fetcher, FILTER, NULL));
}
