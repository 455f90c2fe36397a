#include "measure/census.h"

enum { MINTS = 1, BURNS = 2, SEEN = 4 };

typedef struct {
    Census *census;
    uint8_t *marks;
    int limbs;
} Counter;

static void count_batch(void *arg, const Transfers *batch) {
    const Counter *counter = arg;
    Census census = *counter->census;
    uint8_t *marks = counter->marks;
    for (size_t i = 0; i < batch->size; i++) {
        int64_t count = batch->count ? batch->count[i] : 1;
        uint8_t from = marks[batch->from[i]], to = marks[batch->to[i]];
        marks[batch->from[i]] = from | SEEN;
        marks[batch->to[i]] = to | SEEN;
        census.transfers += count;
        census.mints += from & MINTS ? count : 0;
        census.burns += to & BURNS ? count : 0;
        census.self_transfers += batch->from[i] == batch->to[i] ? count : 0;
        census.zero_value +=
            sum_is_zero(batch->value + i * counter->limbs, counter->limbs) ? count : 0;
    }
    *counter->census = census;
}

bool census_take(Source *source, const Labels *labels, Census *census) {
    *census = (Census){0};
    Counter counter = {census, NEW_ZEROED(source->cx, uint8_t, source->address_count),
                       source->limbs};
    if (!counter.marks) return false;
    labels_mark(labels, "mint", counter.marks, MINTS);
    labels_mark(labels, "burn", counter.marks, MINTS | BURNS);
    bool counted =
        source_scan(source, &ALL_TRANSFERS, WITH_VALUE | WITH_COUNT, count_batch, &counter);
    for (uint32_t id = 0; id < source->address_count; id++)
        census->addresses += (counter.marks[id] & SEEN) != 0;
    memory_free(counter.marks);
    return counted;
}
