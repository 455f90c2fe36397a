/* Long loops over nodes or edges, cut so that threads share them and interrupts stop them. */
#pragma once

#include "base/parallel.h"
#include "graph/digraph.h"

enum { RANGE_SIZE = 1 << 14 };

/* The items from `begin` up to `end`. */
typedef struct {
    size_t number, begin, end;
    int worker;
} Range;

static inline size_t range_count(size_t items) {
    return (items + RANGE_SIZE - 1) / RANGE_SIZE;
}

/* parallel_for over the ranges of RANGE_SIZE items. A few ranges are left to the caller alone. */
bool parallel_ranges(Context *cx, size_t items, void (*run)(void *arg, Range range), void *arg);

/* The same over ranges of nodes that have about RANGE_SIZE nodes and edges together. They are as
 * many as row_range_count says, and some may be empty. */
bool parallel_rows(Context *cx, const Digraph *graph, void (*run)(void *arg, Range range),
                   void *arg);

static inline size_t row_range_count(const Digraph *graph) {
    return range_count((size_t)graph->node_count + graph->edge_count);
}

/* The first node that has this many nodes and edges before it. */
size_t node_after(const Digraph *graph, size_t work);
/* The range with this number. */
Range row_range(const Digraph *graph, size_t number);

/* For the condition of a loop on one thread: keep_going, at the end of each range. */
static inline bool still_going(Context *cx, size_t item) {
    return (item + 1) % RANGE_SIZE || keep_going(cx);
}

/* The same where the steps differ in size. `work` starts at 0. */
static inline bool worked_on(Context *cx, size_t *work, size_t items) {
    if ((*work += items) < RANGE_SIZE) return true;
    *work = 0;
    return keep_going(cx);
}

/* memcpy and memory_zeroed, for arrays so large that these take a while. */
bool copy_in_ranges(Context *cx, void *to, const void *from, size_t bytes);
void *zeroed_in_ranges(Context *cx, size_t count, size_t size);
/* Replaces each of the items with table[item]. */
bool look_up_all(Context *cx, uint32_t *items, size_t count, const uint32_t *table);
