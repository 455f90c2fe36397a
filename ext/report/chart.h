/* Scales, axes and marks in SVG. Every chart is narrow enough to read on a phone. A `style` is a
 * list of classes from style.c, and `words` are markup, already escaped. */
#pragma once

#include "report/report.h"
#include "report/words.h"

enum { CHART_WIDTH = 400, LINE_HEIGHT = 15 };

/* Maps the values from `low` to `high` onto the coordinates from `from` to `to`. */
typedef struct {
    double low, high, from, to;
    bool logarithmic;
} Scale;

/* Where a panel is drawn, and what it is about. Tables use it too, without the scales. */
typedef struct {
    Context *cx;
    Text *out;
    const Report *report;
    const Subject *subject;
    const Rows *rows; /* of the panel's first query that has any */
    Scale x, y;
    double height;
    double legend_end;
} Chart;

double scale_place(Scale scale, double value);
/* From 0, or from 1 if logarithmic, to a round number that is at least `most`. */
Scale scale_up_to(double most, bool logarithmic, double from, double to);
/* Logarithmic, from a power of ten below `least` to 10,000. */
Scale scale_of_hhi(double least, double from, double to);
/* The extreme of a column over all subjects, so that charts side by side share their scales. */
double chart_min(const Chart *chart, Query query, const char *column);
double chart_max(const Chart *chart, Query query, const char *column);

void draw_line(Chart *chart, const char *style, double x1, double y1, double x2, double y2);
/* Between two opposite corners. */
void draw_box(Chart *chart, const char *style, double x1, double y1, double x2, double y2);
/* `hint`, unless NULL, shows under the pointer. */
void draw_dot(Chart *chart, const char *style, double x, double y, double radius, const char *hint);
/* `y` is the middle of the line. */
void draw_text(Chart *chart, const char *style, double x, double y, const char *words);
/* Joins the rows' values. A NULL breaks the line. */
void draw_curve(Chart *chart, const char *style, const Rows *rows, const char *x, const char *y);

/* Grid lines and their labels, and a title under the x axis or over the y axis. */
void draw_x_axis(Chart *chart, Wording *wording, const char *title);
void draw_y_axis(Chart *chart, Wording *wording, const char *title);
/* Shades the bands of 2023 and rules the limits of 2010, along whichever scale is the HHI's. */
void draw_bands(Chart *chart, const Scale *hhi);

/* Adds an entry to the legend under the chart. The style's first class says how it is drawn: as a
 * `curve`, `limit`, `dot`, `ring`, or else a box. */
void draw_key(Chart *chart, const char *style, const char *words);
void draw_band_keys(Chart *chart);
