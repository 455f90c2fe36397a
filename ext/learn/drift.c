#include "learn/drift.h"

#include "base/parallel.h"
#include "base/text.h"
#include "graph/window_graphs.h"
#include "learn/ordered.h"
#include "measure/ranks.h"

#include <math.h>
#include <string.h>

typedef struct {
    uint32_t *ids;
    Points points;
} Elite;

/* A window on its way through the pipeline. */
typedef struct {
    Context *cx; /* NULL if it gets no embedding */
    Structure structure;
    Ordered nodes;
    const Points *embedding;
} Slot;

typedef struct {
    Context *cx;
    Source *source;
    const DriftOptions *options;
    Drift *drift;
    WindowRows rows;
    Numbering numbering;
    Slot slots[PIPELINE_SLOTS];
    Points reference;
    uint32_t *reference_rows, *elite_windows; /* by address id */
    Elite *elites;                            /* by window */
    uint32_t latest;
} Tracker;

static bool find_outliers(Tracker *tracker) {
    DriftWindow *windows = tracker->drift->windows;
    size_t count = tracker->options->windows->count, busy = 0;
    double *sizes = NEW(tracker->cx, double, count);
    if (!sizes) return false;
    for (size_t window = 0; window < count; window++) {
        windows[window].addresses =
            window_address_count(tracker->source, &tracker->rows, window, &tracker->numbering);
        if (windows[window].addresses) sizes[busy++] = windows[window].addresses;
    }
    double median = quantile(tracker->cx, sizes, busy, 0.5);
    for (size_t window = 0; window < count; window++)
        windows[window].is_outlier = windows[window].addresses > 3 * median;
    return keep_going(tracker->cx);
}

static bool build_window(void *arg, size_t number, int slot_number) {
    Tracker *tracker = arg;
    if (number >= tracker->options->windows->count) return false;
    DriftWindow *window = &tracker->drift->windows[number];
    Slot *slot = &tracker->slots[slot_number];
    *slot = (Slot){0};
    if (window->is_outlier && window->addresses > LARGEST_OUTLIER) window->fate = WINDOW_HUGE;
    if (window->fate == WINDOW_HUGE || !window->addresses) return true;
    Context *cx = context_child(tracker->cx);
    if (!cx ||
        !window_structure(cx, tracker->source, &tracker->rows, number, &tracker->options->structure,
                          &tracker->numbering, &slot->structure))
        return false;
    window->nodes = slot->structure.graph.node_count;
    if (window->nodes >= FEWEST_WINDOW_NODES)
        return ordered_build(slot->cx = cx, tracker->source, &slot->structure, &slot->nodes);
    context_free(cx);
    return true;
}

static bool embed_window(void *arg, size_t number, int slot_number) {
    Tracker *tracker = arg;
    const DriftOptions *options = tracker->options;
    Slot *slot = &tracker->slots[slot_number];
    Context *cx = slot->cx;
    if (!cx || !ordered_features(cx, &slot->structure, ALL_FEATURES, options->pivots, &slot->nodes))
        return true;
    Points inputs = ordered_inputs(cx, &slot->nodes, ALL_FEATURES);
    Model model;
    Representation sage = {1, options->seed, .sage = &model, .schedule = options->schedule,
                           .task = text_format(cx, "window %u of %u", (unsigned)number + 1,
                                               (unsigned)options->windows->count)};
    if (!failed(cx) && model_sage(cx, &slot->nodes.graph, inputs, &model))
        slot->embedding = representation_collect(cx, &sage);
    return true;
}

static bool adopt_reference(Tracker *tracker, const Slot *slot, DriftWindow *window) {
    window->fate = WINDOW_REFERENCE;
    memset(tracker->reference_rows, 0xff, tracker->source->address_count * sizeof(uint32_t));
    for (uint32_t node = 0; node < window->nodes; node++)
        tracker->reference_rows[slot->nodes.ids[node]] = node;
    tracker->reference = points_copy(tracker->cx, *slot->embedding);
    return tracker->reference.cells != NULL;
}

static bool align_to_reference(const Tracker *tracker, const Slot *slot, DriftWindow *window) {
    uint32_t *partners = NEW(slot->cx, uint32_t, window->nodes);
    if (!partners) return false;
    for (uint32_t node = 0; node < window->nodes; node++) {
        partners[node] = tracker->reference_rows[slot->nodes.ids[node]];
        window->anchors += partners[node] != NO_ID;
    }
    window->previous = tracker->latest;
    window->residuals = (Residuals){NAN, NAN, NAN};
    window->fate = window->anchors < FEWEST_ANCHORS ? WINDOW_UNALIGNED : WINDOW_ALIGNED;
    return window->fate == WINDOW_UNALIGNED ||
           procrustes_align(slot->cx, *slot->embedding, tracker->reference, partners,
                            &window->residuals);
}

/* Keeps the vectors of those who have been in the elite of every window so far. */
static bool keep_elite(Tracker *tracker, const Slot *slot, Elite *elite) {
    Points embedding = *slot->embedding;
    const double *scores = slot->nodes.features[FEATURE_PAGERANK];
    double cut = quantile(slot->cx, scores, embedding.count, 0.95);
    uint32_t count = 0, *nodes = NEW(slot->cx, uint32_t, embedding.count);
    if (failed(slot->cx)) return false;
    for (uint32_t node = 0; node < embedding.count; node++)
        if (scores[node] >= cut &&
            tracker->elite_windows[slot->nodes.ids[node]]++ == tracker->drift->embedded)
            nodes[count++] = node;
    *elite =
        (Elite){NEW(tracker->cx, uint32_t, count), points_new(tracker->cx, count, embedding.width)};
    if (failed(tracker->cx)) return false;
    for (uint32_t i = 0; i < count; i++) {
        elite->ids[i] = slot->nodes.ids[nodes[i]];
        memcpy(point(elite->points, i), point(embedding, nodes[i]),
               embedding.stride * sizeof(float));
    }
    tracker->drift->elite = count;
    return true;
}

static bool align_window(void *arg, size_t number, int slot_number) {
    Tracker *tracker = arg;
    const Slot *slot = &tracker->slots[slot_number];
    DriftWindow *window = &tracker->drift->windows[number];
    if (!slot->cx) return true;
    bool placed = tracker->drift->embedded ? align_to_reference(tracker, slot, window)
                                           : adopt_reference(tracker, slot, window);
    if (!placed || !keep_elite(tracker, slot, &tracker->elites[number])) return false;
    tracker->drift->embedded++;
    tracker->latest = number;
    context_free(slot->cx);
    return true;
}

/* Both lists are in the order of addresses, and the later is part of the earlier. */
static double mean_distance(const Tracker *tracker, const Elite *earlier, const Elite *later) {
    double sum = 0;
    for (uint32_t i = 0, k = 0; i < later->points.count; i++) {
        while (earlier->ids[k] != later->ids[i]) k++;
        if (tracker->elite_windows[later->ids[i]] == tracker->drift->embedded)
            sum += sqrt(square_distance(point(earlier->points, k), point(later->points, i),
                                        later->points.width));
    }
    return tracker->drift->elite ? sum / tracker->drift->elite : NAN;
}

bool drift_measure(Context *cx, Source *source, const DriftOptions *options, Drift *drift) {
    static const Stage STAGES[] = {
        {STAGE_OWNER, build_window}, {STAGE_PARALLEL, embed_window}, {STAGE_ORDERED, align_window}};
    size_t count = options->windows->count;
    *drift = (Drift){.windows = NEW_ZEROED(cx, DriftWindow, count)};
    Context *scratch = context_child(cx);
    if (failed(cx)) return false;
    Tracker tracker = {scratch,
                       source,
                       options,
                       drift,
                       .numbering.cx = scratch,
                       .reference_rows = NEW(scratch, uint32_t, source->address_count),
                       .elite_windows = NEW_ZEROED(scratch, uint32_t, source->address_count),
                       .elites = NEW(scratch, Elite, count)};
    if (failed(cx) ||
        !window_rows_file(scratch, source, options->selection, options->windows,
                          structure_columns(&options->structure), &tracker.rows) ||
        !find_outliers(&tracker) || !pipeline_run(scratch, STAGES, COUNT_OF(STAGES), &tracker))
        return false;
    for (size_t number = 0; number < count; number++) {
        DriftWindow *window = &drift->windows[number];
        bool comparable = window->fate == WINDOW_ALIGNED &&
                          drift->windows[window->previous].fate != WINDOW_UNALIGNED;
        window->drift = comparable ? mean_distance(&tracker, &tracker.elites[window->previous],
                                                   &tracker.elites[number])
                                   : NAN;
    }
    context_free(scratch);
    return true;
}
