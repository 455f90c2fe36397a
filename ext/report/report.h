/* Draws the rows of a fixed set of queries as an HTML page, or as one SVG figure. */
#pragma once

#include "base/text.h"
#include "report/rows.h"

/* In the order of the page. */
typedef enum {
    QUERY_RANGE,
    QUERY_GRID,
    QUERY_HOLDER_LORENZ,
    QUERY_SENDER_LORENZ,
    QUERY_SERIES,
    QUERY_RULE,
    QUERY_HOLDERS,
    QUERY_SENDERS,
    QUERY_EDGES,
    QUERY_TERMINALS,
    QUERY_DEGREES,
    QUERY_COMMUNITIES,
    QUERY_ROLES,
    QUERY_BROKERS,
    QUERY_INFO,
    QUERY_BALANCE_INPUT,
    QUERY_FLOW_INPUT,
    QUERIES
} Query;

#define QUERY_BIT(query) (1U << (query))

/* One token. */
typedef struct {
    const char *name;
    const char *choices; /* the options that it was measured with, in words, or NULL */
    const char *period;  /* of the series */
    double quorum;       /* NaN if none was given */
    Rows rows[QUERIES];
} Subject;

typedef struct {
    Context *cx;
    const char *title; /* NULL: the subjects' names */
    size_t count;
    Subject *subjects;
} Report;

#define PLOT_KINDS                                                                                 \
    "balance_curve|flow_curve|lorenz|series|activity|benchmarks|fund_flow|degrees|communities"

/* The page. Roles and brokers are left out unless their queries were run. */
void report_page(const Report *report, Text *html);
/* The QUERY_BITs that one of PLOT_KINDS draws. */
unsigned plot_queries(const char *kind);
/* An SVG document with that figure for each subject. Fails if the data cannot support one. */
void report_plot(const Report *report, const char *kind, Text *svg);
