/* The figures and tables that a report is made of. */
#pragma once

#include "report/chart.h"

typedef struct {
    const char *kind; /* a figure's name among PLOT_KINDS; NULL for a table */
    const char *title, *caption;
    unsigned queries; /* QUERY_BITs */
    /* Called if one of the queries gave rows. Returns NULL, or why there is nothing to show. */
    const char *(*draw)(Chart *chart);
    const char *if_empty; /* why the queries may give no rows */
    bool joint;           /* drawn once, for all subjects */
} Panel;

extern const Panel BALANCE_CURVE_PANEL, FLOW_CURVE_PANEL, BENCHMARK_PANEL;   /* specifications.c */
extern const Panel LORENZ_PANEL, DEGREE_PANEL, COMMUNITY_PANEL;              /* distributions.c */
extern const Panel SERIES_PANEL, ACTIVITY_PANEL;                             /* series.c */
extern const Panel FUND_FLOW_PANEL;                                          /* fund_flow.c */
extern const Panel STATISTICS_PANEL, RULE_PANEL, HOLDER_PANEL, SENDER_PANEL; /* tables.c */
extern const Panel TERMINAL_PANEL, ROLE_PANEL, BROKER_PANEL, INPUT_PANEL;

/* Draws the panel's markup into `chart`, or returns why the data cannot support it. */
const char *panel_draw(const Panel *panel, Chart *chart);
/* Wraps what has been drawn in an <svg> element. `label` is markup. */
void add_svg(Text *out, const char *label, double width, double height, const Text *body);

/* The row of QUERY_RANGE for a layer and statistic. */
size_t range_row(const Rows *range, const char *layer, const char *statistic);
/* Why a layer has no figure. */
const char *layer_refusal(const Subject *subject, const char *layer);
/* Markup that says which subject something is about; empty if there is only one. */
const char *subject_tag(const Report *report, const Subject *subject);
/* The opening of the page: a range for each layer. */
void add_verdict(const Report *report, Text *html);

void add_figure_style(Text *css);
void add_page_style(Text *css);
