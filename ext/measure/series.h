/* One specification, window by window. */
#pragma once

#include "measure/outcomes.h"

typedef struct {
    Figures figures; /* the total is in the source's units */
    const char *note;
} SeriesRow;

/* Ownership at the end of each window, for a study of one balance specification that has not been
 * read. Each row is what the specification gives with `until` at that end. */
SeriesRow *ownership_series(Study *study, const Windows *windows);

/* What a window of flows has besides. */
typedef struct {
    int64_t transfers, nodes, edges;
    int64_t recipients, single_receipts; /* addresses that were paid, and those paid just once */
    double volume;                       /* in tokens */
    Figures sides[2];                    /* by direction */
    double retention;                    /* the share of the elite that was in the one before */
    double betweenness_zeros;            /* the share of nodes whose betweenness is 0 */
    double betweenness_gini;             /* among the others */
    bool is_outlier, is_contaminated;
} Traffic;

typedef struct {
    SeriesRow *rows;
    Traffic *traffic;
} FlowSeries;

typedef struct {
    bool with_graphs, with_betweenness; /* the second needs the first */
    uint32_t pivots;
    uint64_t seed;
} SeriesOptions;

/* For a study that has been read, of one flow specification and then the same in the other
 * direction. Without `with_graphs`, only the rows, volumes, sides and retention are set. */
bool flow_series(const Study *study, const SeriesOptions *options, FlowSeries *series);
