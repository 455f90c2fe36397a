/* Random orders. */
#pragma once

#include "base/random.h"

/* Makes the first `drawn` items a uniform sample, in random order, of all `count`. */
static inline void shuffle_front(Random *random, uint32_t *items, size_t count, size_t drawn) {
    for (size_t i = 0; i < drawn && i < count; i++) {
        size_t other = i + random_below(random, count - i);
        uint32_t item = items[other];
        items[other] = items[i];
        items[i] = item;
    }
}

static inline void shuffle(Random *random, uint32_t *items, size_t count) {
    shuffle_front(random, items, count, count);
}

/* Lists the rows whose mark is `wanted`, ascending, and returns how many there are. */
static inline uint32_t list_marked(const bool *marks, uint32_t count, bool wanted, uint32_t *rows) {
    uint32_t found = 0;
    for (uint32_t row = 0; row < count; row++)
        if (marks[row] == wanted) rows[found++] = row;
    return found;
}
