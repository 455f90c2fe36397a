/* How far the lasting elite moves between windows, each with a GraphSAGE of its own. */
#pragma once

#include "graph/structure.h"
#include "learn/procrustes.h"
#include "learn/representation.h"
#include "source/windows.h"

enum { FEWEST_WINDOW_NODES = 50, FEWEST_ANCHORS = 50, LARGEST_OUTLIER = 100000 };

typedef struct {
    const Selection *selection;
    StructureOptions structure; /* with EDGE_SUMS */
    const Windows *windows;
    uint32_t pivots;
    uint64_t seed;
    Schedule schedule;
} DriftOptions;

typedef enum {
    WINDOW_SMALL,
    WINDOW_HUGE,
    WINDOW_REFERENCE,
    WINDOW_ALIGNED,
    WINDOW_UNALIGNED
} WindowFate;

typedef struct {
    WindowFate fate;
    uint32_t addresses, nodes; /* in its transfers, and in its graph */
    bool is_outlier;           /* over three times the median addresses */
    /* The rest is for the last two fates. */
    uint32_t previous; /* the last window before it that has an embedding */
    uint32_t anchors;  /* nodes that the reference has too */
    Residuals residuals;
    double drift; /* the elite's mean distance from `previous`; NaN if either is unaligned */
} DriftWindow;

typedef struct {
    DriftWindow *windows;
    uint32_t embedded;
    uint32_t elite; /* addresses in the top 5% by PageRank in every window that has an embedding */
} Drift;

/* Every window is aligned to the first that has an embedding. */
bool drift_measure(Context *cx, Source *source, const DriftOptions *options, Drift *drift);
