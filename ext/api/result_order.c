/* Puts a result's rows in order, no further than the cursor has come. */
#include "api/result_internal.h"
#include "base/cpu.h"
#include "base/sort.h"

#include <math.h>

enum { FIRST_PAGE = 128, ROWS_AHEAD = 8 };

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
    const uint32_t *groups = call->result->groups;
    if (groups && groups[a] != groups[b]) return groups[a] < groups[b] ? -1 : 1;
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
            !participants_sort(call->source, result->labels, rows, count, result->cells[i].values))
            return false;
    if (tied && result->cells[result->rank_column].form != CELLS_SUMS) return true;
    return sort_by(call->cx, rows, count, compare_ranks, call);
}

/* The key of the FIRST_PAGE-th row, kept at the root of a heap of the best so far. */
static uint64_t first_page_cut(const Call *call, const Cells *cells, size_t rows) {
    uint64_t heap[FIRST_PAGE];
    memset(heap, 0xff, sizeof heap);
    for (uint32_t row = 0; row < rows; row++) {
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

/* The first row of this group or a later one. */
static size_t group_start(const Result *result, uint64_t group) {
    size_t low = 0;
    for (size_t high = result->rows; low < high;) {
        size_t middle = (low + high) / 2;
        if (result->groups[middle] < group)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Sorts the first page with all that ties with it, or else the rest of a group. */
static bool sort_more(Call *call) {
    Result *result = call->result;
    const Cells *cells = &result->cells[result->rank_column];
    size_t start = result->sorted, end = start, first = 0, last = result->rows;
    if (result->groups) {
        first = group_start(result, result->groups[start]);
        last = group_start(result, result->groups[start] + 1ULL);
    }
    uint64_t low = start > first ? result->keys[start - 1] + 1 : 0;
    uint64_t high = start ? UINT64_MAX : first_page_cut(call, cells, last);
    for (uint32_t row = first; row < last; row++) {
        uint64_t key = rank_key(call, cells, row);
        if (key < low || key > high) continue;
        size_t needed = start ? result->rows : end + 1;
        if (!RESERVE(call->cx, result->order, result->order_capacity, needed) ||
            !RESERVE(call->cx, result->keys, result->key_capacity, needed))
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
    return result->order[result->latest_place = place];
}

int64_t result_rank_of(Call *call, uint32_t row) {
    Result *result = call->result;
    size_t place = result->latest_place;
    if (place >= result->untied || result->order[place] != row) {
        if (!result->places && (result->places = NEW(call->cx, uint32_t, result->rows)))
            for (uint32_t i = 0; i < result->rows && result_row_at(call, i) != NO_ID; i++)
                result->places[result->order[i]] = i;
        if (failed(call->cx)) return 0;
        place = result->places[row];
    }
    return (int64_t)(place - group_start(result, result->groups[row])) + 1;
}

bool result_sort_rows(Call *call, uint32_t *rows, size_t count) {
    return call->result->rank_column < 0 || sort_exactly(call, rows, count, false);
}
