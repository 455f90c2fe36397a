/* The graph of one window's transfers, with nodes numbered within the window. */
#pragma once

#include "measure/flows.h"

/* Files the selected transfers by window, each with the number that it stands for as its value. */
bool pairs_file(Context *cx, Source *source, const Selection *selection, const Windows *windows,
                Flows *pairs);

typedef struct {
    uint32_t node_count, edge_count;
    uint32_t *ids;       /* by node */
    uint32_t *from, *to; /* the distinct ordered pairs of nodes, loops included */
    int64_t *counts[2];  /* by direction, then node: transfers */
    int64_t transfers;
} WindowGraph;

/* Builds a window's graph in `cx`, in time that follows its transfers. `pairs` come from
 * pairs_file, or are any flows of a source whose rows are single transfers. Runs on any thread,
 * each with a summer of its own. */
bool window_graph_build(Context *cx, const Source *source, const Flows *pairs, size_t window,
                        FlowSummer *summer, WindowGraph *graph);
