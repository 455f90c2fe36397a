/* Puts a result's rows in order, no further than the cursor has come, and finds them by address. */
#include "api/result_internal.h"
#include "base/cpu.h"
#include "base/sort.h"

#include <math.h>

enum { FIRST_PAGE = 128, ROWS_AHEAD = 4 };

static const uint64_t *sum_at(const Call *call, uint32_t row) {
    const Cells *cells = &call->result->cells[call->result->rank_column];
    return (const uint64_t *)cells->values + (size_t)row * call->source->limbs;
}

/* Larger values get smaller keys, and NULL the largest. */
static inline uint64_t rank_key(const Call *call, const Cells *cells, uint32_t row) {
    switch (cells->form) {
    case CELLS_REALS: {
        double value = ((const double *)cells->values)[row];
        return isnan(value) ? UINT64_MAX : ~real_key(value + 0.0); /* -0 ties with 0 */
    }
    case CELLS_INTEGERS: return ~integer_key(((const int64_t *)cells->values)[row]);
    case CELLS_IDS: return ~(uint64_t)(((const uint32_t *)cells->values)[row] + 1U);
    case CELLS_SUMS: return ~real_key(sum_to_double(sum_at(call, row), call->source->limbs));
    default: return 0;
    }
}

static int compare_ranks(void *arg, uint32_t a, uint32_t b) {
    const Call *call = arg;
    const Cells *cells = &call->result->cells[call->result->rank_column];
    if (cells->form == CELLS_SUMS)
        return sum_compare(sum_at(call, b), sum_at(call, a), call->source->limbs);
    uint64_t a_key = rank_key(call, cells, a), b_key = rank_key(call, cells, b);
    return (a_key > b_key) - (a_key < b_key);
}

/* Stable sorts from the last criterion to the first. Sums whose keys are `tied` may still differ.
 */
static bool sort_exactly(Call *call, uint32_t *rows, size_t count, bool tied) {
    const Result *result = call->result;
    if (count < 2) return true;
    bool ties_show = result->wanted & ~(1ULL << result->rank_column);
    for (int i = result->column_count - 1; i >= 0 && ties_show; i--)
        if (result->columns[i].type == COLUMN_ADDRESS && result->cells[i].form == CELLS_IDS &&
            !source_sort_by_address(call->source, rows, count, result->cells[i].values))
            return false;
    if (tied && result->cells[result->rank_column].form != CELLS_SUMS) return true;
    return sort_by(call->cx, rows, count, compare_ranks, call);
}

/* The key of the FIRST_PAGE-th row, kept at the root of a heap of the best so far. */
static uint64_t first_page_cut(const Call *call, const Cells *cells) {
    uint64_t heap[FIRST_PAGE];
    memset(heap, 0xff, sizeof heap);
    for (uint32_t row = 0; row < call->result->rows; row++) {
        uint64_t key = rank_key(call, cells, row);
        if (key >= heap[0]) continue;
        size_t place = 0;
        for (size_t child = 1; child < FIRST_PAGE; place = child, child = 2 * child + 1) {
            child += child + 1 < FIRST_PAGE && heap[child + 1] > heap[child];
            if (heap[child] <= key) break;
            heap[place] = heap[child];
        }
        heap[place] = key;
    }
    return heap[0];
}

/* Sorts the first page with all that ties with it, or else the rest. */
static bool sort_more(Call *call) {
    Result *result = call->result;
    const Cells *cells = &result->cells[result->rank_column];
    size_t start = result->sorted, end = start, capacity = start, key_capacity = start;
    uint64_t low = start ? result->keys[start - 1] + 1 : 0;
    uint64_t high = start ? UINT64_MAX : first_page_cut(call, cells);
    for (uint32_t row = 0; row < result->rows; row++) {
        uint64_t key = rank_key(call, cells, row);
        if (key < low || key > high) continue;
        size_t needed = start ? result->rows : end + 1;
        if (!RESERVE(call->cx, result->order, capacity, needed) ||
            !RESERVE(call->cx, result->keys, key_capacity, needed))
            return false;
        result->keys[end] = key;
        result->order[end++] = row;
    }
    result->sorted = end;
    return sort_items(call->cx, result->keys + start, result->order + start, end - start);
}

/* Ranked rows lie scattered over every column, and waiting for each cell is most of reading them.
 */
ALWAYS_INLINE void prefetch_row(const Call *call, size_t row) {
    const Result *result = call->result;
    for (uint64_t left = result->wanted; left; left &= left - 1) {
        const Cells *cells = &result->cells[__builtin_ctzll(left)];
        if (cells->form == CELLS_SUMS)
            __builtin_prefetch((const uint64_t *)cells->values + row * call->source->limbs);
        else if (cells->form == CELLS_REALS || cells->form == CELLS_INTEGERS)
            __builtin_prefetch((const uint64_t *)cells->values + row);
        else if (cells->form == CELLS_IDS)
            __builtin_prefetch((const uint32_t *)cells->values + row);
    }
}

uint32_t result_row_at(Call *call, size_t place) {
    Result *result = call->result;
    if (result->rank_column < 0 || result->refill) return (uint32_t)place;
    if (place == result->sorted && !sort_more(call)) return NO_ID;
    if (place == result->untied) {
        size_t end = place + 1;
        while (end < result->sorted && result->keys[end] == result->keys[place]) end++;
        if (!sort_exactly(call, result->order + place, end - place, true)) return NO_ID;
        result->untied = end;
    }
    if (place + ROWS_AHEAD < result->sorted) prefetch_row(call, result->order[place + ROWS_AHEAD]);
    return result->order[place];
}

static bool chain_rows(Call *call, Cells *cells) {
    size_t ids = call->source->address_count;
    cells->first_row = NEW(call->cx, uint32_t, ids);
    cells->next_row = NEW(call->cx, uint32_t, call->result->rows);
    if (!cells->first_row || !cells->next_row) return false;
    memset(cells->first_row, 0xff, ids * sizeof *cells->first_row);
    for (uint32_t row = call->result->rows; row-- > 0;) {
        uint32_t id = ((const uint32_t *)cells->values)[row];
        if (id == NO_ID) continue;
        cells->next_row[row] = cells->first_row[id];
        cells->first_row[id] = row;
    }
    return true;
}

bool result_find_rows(Call *call, int column, sqlite3_value *address, RowList *found) {
    Result *result = call->result;
    Cells *cells = &result->cells[column];
    if (cells->form != CELLS_IDS || result->refill) return false;
    found->count = 0;
    uint8_t buffer[KEY_BUFFER_SIZE];
    Key key;
    const char *text = (const char *)sqlite3_value_text(address);
    if (!text || !key_parse(text, sqlite3_value_bytes(address), ADDRESS_WIDTH, buffer, &key))
        return true;
    uint32_t id = source_find(call->source, key);
    if (id == NO_ID || (!cells->first_row && !chain_rows(call, cells))) return true;
    for (uint32_t row = cells->first_row[id]; row != NO_ID; row = cells->next_row[row]) {
        if (!RESERVE(call->cx, found->rows, found->capacity, found->count + 1)) return true;
        found->rows[found->count++] = row;
    }
    if (result->rank_column >= 0) sort_exactly(call, found->rows, found->count, false);
    return true;
}
