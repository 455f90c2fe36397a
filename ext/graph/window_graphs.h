/* A structure graph for each window of time. */
#pragma once

#include "graph/structure.h"
#include "measure/windows.h"

/* The selected transfers with these WITH_ columns, and edges from each window to its rows. */
bool load_windows(Context *cx, Source *source, const Selection *selection, const Windows *windows,
                  unsigned columns, Transfers *transfers, Digraph *rows);

/* `cx` and the structure last only for the visit. */
typedef void WindowVisitor(void *arg, Context *cx, size_t window, const Structure *structure);

/* Visits each window that has selected transfers, several at once, on any thread. A structure has
 * the whole of its window, with these EDGE_ parts. Holds the selected transfers in memory. */
bool visit_window_graphs(Source *source, const Selection *selection, const Windows *windows,
                         unsigned parts, WindowVisitor *visit, void *arg);
