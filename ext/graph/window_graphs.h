/* A structure graph for each window of time. */
#pragma once

#include "graph/structure.h"
#include "source/flows.h"

/* The same transfers twice: with their values, and with the numbers that they stand for. Either
 * may have no pages. Without `counts`, each row is one transfer. */
typedef struct {
    Flows values, counts;
} WindowRows;

/* Holds the selected transfers in memory, with those of WITH_VALUE and WITH_COUNT that are asked
 * for. */
bool window_rows_file(Context *cx, Source *source, const Selection *selection,
                      const Windows *windows, unsigned columns, WindowRows *rows);

/* One thread's room for numbering a window's addresses. Start it as `{cx}`. */
typedef struct {
    Context *cx;
    struct RankedBits *words; /* all 0 between calls */
    uint64_t *used;
} Numbering;

/* The addresses in a window's transfers; 0 on failure. */
uint32_t window_address_count(const Source *source, const WindowRows *rows, size_t window,
                              Numbering *numbering);
/* Takes time that follows the window's transfers alone. Unless `top_n` is set, it may run on any
 * thread. */
bool window_structure(Context *cx, Source *source, const WindowRows *rows, size_t window,
                      const StructureOptions *options, Numbering *numbering, Structure *structure);

/* `cx` and the structure last only for the visit. */
typedef void WindowVisitor(void *arg, Context *cx, size_t window, const Structure *structure);

/* Visits each window that has selected transfers, several at once, on any thread. A structure has
 * the whole of its window, with these EDGE_ parts. */
bool visit_window_graphs(Source *source, const Selection *selection, const Windows *windows,
                         unsigned parts, WindowVisitor *visit, void *arg);
