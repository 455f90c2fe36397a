#include "graph/window_graphs.h"

#include "base/parallel.h"

typedef struct {
    Context *cx;
    Source *source;
    StructureOptions options;
    Transfers transfers;
    Digraph rows; /* from each window to its transfers */
    WindowVisitor *visit;
    void *arg;
} Tour;

bool load_windows(Context *cx, Source *source, const Selection *selection, const Windows *windows,
                  unsigned columns, Transfers *transfers, Digraph *rows) {
    if (!source_load(source, cx, selection, columns | period_columns(windows->period), transfers))
        return false;
    uint32_t count = (uint32_t)transfers->size;
    uint32_t *window = NEW(cx, uint32_t, count);
    if (!window) return false;
    windows_assign(windows, transfers, window);
    return digraph_group(cx, (uint32_t)windows->count, count, window, rows);
}

static void visit_window(void *arg, size_t window, int worker) {
    (void)worker;
    const Tour *tour = arg;
    const Digraph *rows = &tour->rows;
    uint32_t count = out_degree(rows, (uint32_t)window);
    Context *cx = count ? context_child(tour->cx) : NULL;
    Structure structure;
    if (cx && structure_of_transfers(cx, tour->source, &tour->transfers,
                                     rows->target + rows->first[window], count, &tour->options,
                                     &structure))
        tour->visit(tour->arg, cx, window, &structure);
    context_free(cx);
}

bool visit_window_graphs(Source *source, const Selection *selection, const Windows *windows,
                         unsigned parts, WindowVisitor *visit, void *arg) {
    Tour tour = {context_child(source->cx), source, {.parts = parts}, .visit = visit, .arg = arg};
    bool ok = tour.cx &&
              load_windows(tour.cx, source, selection, windows, edge_columns(parts),
                           &tour.transfers, &tour.rows) &&
              parallel_for(tour.cx, windows->count, visit_window, &tour);
    context_free(tour.cx);
    return ok;
}
