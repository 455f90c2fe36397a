/* The extent of times, blocks or other numbers over some rows. */
#pragma once

#include "base/context.h"

typedef struct {
    int64_t first, last; /* NO_NUMBER if no row has one */
    int64_t missing;     /* rows without one */
} Span;

#define EMPTY_SPAN ((Span){NO_NUMBER, NO_NUMBER, 0})

/* NO_NUMBER leaves it as it is. */
static inline void span_include(Span *span, int64_t number) {
    if (number == NO_NUMBER) return;
    if (span->first == NO_NUMBER || number < span->first) span->first = number;
    span->last = MAX(span->last, number);
}
