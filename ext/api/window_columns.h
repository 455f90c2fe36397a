/* The columns that say which window a row is about. */
#pragma once

#include "api/result.h"
#include "source/windows.h"

// clang-format off
#define WINDOW_COLUMNS                                                                             \
    {"window_number", COLUMN_INTEGER, "from 1"},                                                   \
    {"window_start", COLUMN_TIME, "its first time; NULL if pooled or counted in blocks"},          \
    {"window_end", COLUMN_TIME, "the first time after it"},                                        \
    {"start_block", COLUMN_INTEGER, "for a period in blocks, its first"},                          \
    {"end_block", COLUMN_INTEGER, "the first block after it"},                                     \
    {"partial", COLUMN_INTEGER, "1 for a last window that is less than half covered"}
// clang-format on

/* Adds a row, and sets WINDOW_COLUMNS in it. */
static inline void add_window_row(Call *call, const Windows *windows, size_t window) {
    bool in_blocks = windows->period.kind == PERIOD_BLOCKS;
    result_add_row(call);
    put_integer(call, "window_number", (int64_t)window + 1);
    put_integer(call, "partial", windows->last_is_partial && window + 1 == windows->count);
    if (windows->period.kind == PERIOD_POOLED) return;
    put_integer(call, in_blocks ? "start_block" : "window_start", window_start(windows, window));
    put_integer(call, in_blocks ? "end_block" : "window_end", window_end(windows, window));
}
