#include "graph/ranges.h"

#include <string.h>

enum { FEW_RANGES = 2 };

typedef struct {
    size_t items;
    void (*run)(void *arg, Range range);
    void *arg;
} Loop;

static void run_range(void *arg, size_t number, int worker) {
    const Loop *loop = arg;
    size_t begin = number * RANGE_SIZE;
    loop->run(loop->arg, (Range){number, begin, MIN(begin + RANGE_SIZE, loop->items), worker});
}

bool parallel_ranges(Context *cx, size_t items, void (*run)(void *arg, Range range), void *arg) {
    Loop loop = {items, run, arg};
    size_t count = range_count(items);
    if (count > FEW_RANGES) return parallel_for(cx, count, run_range, &loop);
    for (size_t number = 0; number < count && !failed(cx); number++) run_range(&loop, number, 0);
    return !failed(cx);
}

size_t node_after(const Digraph *graph, size_t work) {
    size_t low = 0, high = graph->node_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (middle + graph->first[middle] < work)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Range row_range(const Digraph *graph, size_t number) {
    return (Range){number, node_after(graph, number * RANGE_SIZE),
                   .end = node_after(graph, (number + 1) * RANGE_SIZE)};
}

typedef struct {
    const Digraph *graph;
    Loop loop;
} RowLoop;

static void run_rows(void *arg, Range work) {
    const RowLoop *rows = arg;
    Range range = row_range(rows->graph, work.number);
    range.worker = work.worker;
    rows->loop.run(rows->loop.arg, range);
}

bool parallel_rows(Context *cx, const Digraph *graph, void (*run)(void *arg, Range range),
                   void *arg) {
    RowLoop rows = {graph, {.run = run, .arg = arg}};
    return parallel_ranges(cx, (size_t)graph->node_count + graph->edge_count, run_rows, &rows);
}

enum { PIECE = 128 }; /* bytes; a range of them is a huge page, which one thread faults in */

typedef struct {
    char *to;
    const char *from; /* NULL for zeros */
    size_t bytes;
} Copy;

static void copy_pieces(void *arg, Range range) {
    const Copy *copy = arg;
    size_t begin = range.begin * PIECE, size = MIN(range.end * PIECE, copy->bytes) - begin;
    if (copy->from)
        memcpy(copy->to + begin, copy->from + begin, size);
    else
        memset(copy->to + begin, 0, size);
}

bool copy_in_ranges(Context *cx, void *to, const void *from, size_t bytes) {
    return parallel_ranges(cx, (bytes + PIECE - 1) / PIECE, copy_pieces, &(Copy){to, from, bytes});
}

void *zeroed_in_ranges(Context *cx, size_t count, size_t size) {
    void *start = memory_new(cx, count, size);
    return start && copy_in_ranges(cx, start, NULL, count * size) ? start : NULL;
}

typedef struct {
    uint32_t *items;
    const uint32_t *table;
} LookUp;

static void look_up_range(void *arg, Range range) {
    const LookUp job = *(const LookUp *)arg;
    for (size_t i = range.begin; i < range.end; i++) job.items[i] = job.table[job.items[i]];
}

bool look_up_all(Context *cx, uint32_t *items, size_t count, const uint32_t *table) {
    return parallel_ranges(cx, count, look_up_range, &(LookUp){items, table});
}
