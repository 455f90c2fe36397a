#include "ledger/summed_days.h"

#include "base/timestamp.h"
#include "ledger/chunk.h"

enum { OLD_ROW = 1, OLD_SUM = 2, NEW_ROW = 4, NEW_SUM = 8 };

typedef struct {
    int64_t first, count;
    uint8_t *marks;
} Days;

static bool mark_days(Store *store, Context *cx, Chunk *reader, const Chunk *chunk, bool is_new,
                      Days days) {
    const Extent *time = &chunk->header.extents[FIELD_TIME];
    if (time->high < days.first * SECONDS_PER_DAY ||
        time->low >= (days.first + days.count) * SECONDS_PER_DAY)
        return true;
    chunk_reuse(reader, chunk);
    if (!chunk_load(store, cx, reader, FIELD_BIT(FIELD_TIME) | FIELD_BIT(FIELD_TRANSFERS)))
        return false;
    for (size_t row = 0; row < chunk->header.rows; row++) {
        int64_t at = chunk_number(reader, FIELD_TIME, row);
        int64_t day = at == NO_NUMBER ? -1 : floor_divide(at, SECONDS_PER_DAY) - days.first;
        if (day < 0 || day >= days.count) continue;
        days.marks[day] |= is_new ? NEW_ROW : OLD_ROW;
        if (chunk_number(reader, FIELD_TRANSFERS, row) > 1)
            days.marks[day] |= is_new ? NEW_SUM : OLD_SUM;
    }
    return keep_going(cx);
}

static bool check(Store *store, Context *cx, int64_t first_rowid) {
    ChunkList all = {0}, added = {0};
    if (!chunks_read(store, cx, first_rowid, INT64_MAX, &added) ||
        !chunks_read_transfers(store, cx, &all))
        return false;
    Span span = chunks_span(&added, FIELD_TIME);
    if (span.first == NO_NUMBER || chunks_span(&all, FIELD_TRANSFERS).last <= 1) return true;
    Days days = {.first = floor_divide(span.first, SECONDS_PER_DAY)};
    days.count = floor_divide(span.last, SECONDS_PER_DAY) - days.first + 1;
    days.marks = NEW_ZEROED(cx, uint8_t, days.count);
    Chunk reader = {0};
    for (size_t i = 0; i < all.count; i++)
        if (!days.marks ||
            !mark_days(store, cx, &reader, &all.items[i], all.items[i].id >= first_rowid, days))
            return false;
    for (int64_t day = 0; days.marks && day < days.count; day++) {
        uint8_t marks = days.marks[day];
        if (marks & OLD_ROW && marks & NEW_ROW && marks & (OLD_SUM | NEW_SUM))
            return fail(
                cx,
                "the ledger already has other rows for %s, and some are sums of transfers, so "
                "these would count twice; first DELETE that day's rows, or give "
                "'duplicates=keep' if they are different transfers",
                time_words(cx, (days.first + day) * SECONDS_PER_DAY));
    }
    return true;
}

bool summed_days_check(Store *store, int64_t first_rowid) {
    Context *scratch = context_child(store->cx);
    bool apart = scratch && check(store, scratch, first_rowid);
    context_free(scratch);
    return apart;
}
