/* A list of doubles that grows. */
#pragma once

#include "base/context.h"

typedef struct {
    double *items;
    size_t count, capacity;
} Reals;

static inline void reals_add(Context *cx, Reals *reals, double value) {
    if (RESERVE(cx, reals->items, reals->capacity, reals->count + 1))
        reals->items[reals->count++] = value;
}
