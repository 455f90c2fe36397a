/* Radix sorts. Each is linear in practice, runs on the calling thread and may run on a worker. */
#pragma once

#include "base/context.h"

#include <string.h>

/* Ascending. */
bool sort_keys(Context *cx, uint64_t *keys, size_t count);
/* Ascending and stable; `items` move with their keys. */
bool sort_items(Context *cx, uint64_t *keys, uint32_t *items, size_t count);
/* Ascending; no NaN. */
bool sort_reals(Context *cx, double *values, size_t count);
/* A stable merge sort, for orders that have no integer key. */
bool sort_by(Context *cx, uint32_t *items, size_t count,
             int (*compare)(void *arg, uint32_t a, uint32_t b), void *arg);

/* Keys that order as the numbers do. Complement one to sort descending. */
static inline uint64_t real_key(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | 1ULL << 63);
}

static inline double real_from_key(uint64_t key) {
    uint64_t bits = key ^ ((uint64_t)((int64_t)~key >> 63) | 1ULL << 63);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t integer_key(int64_t value) {
    return (uint64_t)value ^ 1ULL << 63;
}
