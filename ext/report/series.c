/* Figures of the flow, window by window. */
#include "report/panels.h"

#include <math.h>

enum { LEFT = 46, RIGHT = CHART_WIDTH - 2, TOP = 22, BOTTOM = 190, MOST_DOTS = 60, DATES = 4 };

static double window_place(const Chart *chart, size_t row) {
    return scale_place(chart->x, rows_number(chart->rows, row, "window_number"));
}

static const char *window_words(const Chart *chart, size_t row) {
    const char *start = rows_text(chart->rows, row, "window_start");
    double block = rows_number(chart->rows, row, "start_block");
    if (start) return escaped(chart->cx, text_format(chart->cx, "%.10s", start));
    return isnan(block) ? "whole period" : number_words(chart->cx, block);
}

static bool is_flagged(const Chart *chart, size_t row, const char *flag) {
    return rows_number(chart->rows, row, flag) == 1;
}

static void draw_windows(Chart *chart) {
    size_t count = chart->rows->count, step = (count + DATES - 1) / DATES;
    for (size_t row = 0; row < count; row += step) {
        double x = window_place(chart, row);
        if (x > CHART_WIDTH - 34) break;
        draw_line(chart, "axis", x, BOTTOM, x, BOTTOM + 4);
        draw_text(chart, "soft middle", x, BOTTOM + 13, window_words(chart, row));
    }
    const char *first = rows_text(chart->rows, 0, "start_block") ? "block" : "day";
    draw_text(chart, "soft middle", (LEFT + RIGHT) / 2.0, BOTTOM + 13 + LINE_HEIGHT,
              text_format(chart->cx, "first %s of each window (%s)", first,
                          escaped_short(chart->cx, chart->subject->period, 20)));
    chart->height = BOTTOM + 22 + LINE_HEIGHT;
}

static Scale scale_of_windows(const Rows *series) {
    return (Scale){0.5, (double)series->count + 0.5, LEFT, RIGHT, false};
}

static void draw_flag_keys(Chart *chart, const char *outlier, const char *partial) {
    if (rows_max(chart->rows, "is_outlier") == 1) draw_key(chart, outlier, "outlier");
    if (rows_max(chart->rows, "partial") == 1) draw_key(chart, partial, "partial");
}

static void mark_window(Chart *chart, size_t row) {
    double hhi = rows_number(chart->rows, row, "hhi_out");
    if (isnan(hhi)) return;
    double x = window_place(chart, row), y = scale_place(chart->y, hhi);
    if (chart->rows->count <= MOST_DOTS)
        draw_dot(chart, "dot first", x, y, 2.4,
                 text_format(chart->cx, "%s: HHI %s", window_words(chart, row),
                             number_words(chart->cx, hhi)));
    if (is_flagged(chart, row, "is_outlier")) draw_dot(chart, "ring alert", x, y, 6, NULL);
    if (is_flagged(chart, row, "partial")) draw_dot(chart, "ring soft", x, y, 4.5, NULL);
}

static const char *draw_series(Chart *chart) {
    const Rows *series = chart->rows;
    if (isnan(rows_max(series, "hhi_out"))) return "no window has any volume";
    double least =
        fmin(chart_min(chart, QUERY_SERIES, "hhi_out"), chart_min(chart, QUERY_SERIES, "hhi_in"));
    chart->x = scale_of_windows(series);
    chart->y = scale_of_hhi(least, BOTTOM, TOP);
    draw_bands(chart, &chart->y);
    draw_y_axis(chart, number_words, "HHI, logarithmic");
    draw_windows(chart);
    draw_curve(chart, "curve thin second", series, "window_number", "hhi_in");
    draw_curve(chart, "curve first", series, "window_number", "hhi_out");
    for (size_t row = 0; row < series->count; row++) mark_window(chart, row);
    draw_key(chart, "curve first", "senders");
    draw_key(chart, "curve thin second", "recipients");
    draw_flag_keys(chart, "ring alert", "ring soft");
    draw_band_keys(chart);
    return NULL;
}

static const char *draw_activity(Chart *chart) {
    const Rows *series = chart->rows;
    chart->x = scale_of_windows(series);
    chart->y = scale_up_to(rows_max(series, "nodes"), false, BOTTOM, TOP);
    draw_y_axis(chart, compact_words, "addresses");
    draw_windows(chart);
    double half = fmin(20, 0.4 * (RIGHT - LEFT) / (double)series->count);
    for (size_t row = 0; row < series->count; row++) {
        double nodes = rows_number(series, row, "nodes"), x = window_place(chart, row);
        const char *style = is_flagged(chart, row, "is_outlier") ? "bar alert"
                            : is_flagged(chart, row, "partial")  ? "bar soft"
                                                                 : "bar first";
        if (nodes > 0)
            draw_box(chart, style, x - half, BOTTOM, x + half,
                     fmin(BOTTOM - 1, scale_place(chart->y, nodes)));
    }
    draw_flag_keys(chart, "bar alert", "bar soft");
    return NULL;
}

#define NO_WINDOWS "there are no transfers to divide into windows"

const Panel SERIES_PANEL = {
    "series",
    "Routing concentration by window",
    "The HHI of the volume that each address sent, and received, without mints and burns. A "
    "partial window is less than half covered, and counts in no mean.",
    QUERY_BIT(QUERY_SERIES),
    .draw = draw_series,
    .if_empty = NO_WINDOWS};

const Panel ACTIVITY_PANEL = {
    "activity",
    "Active addresses by window",
    "An outlier has over three times the median number of addresses, as after an airdrop.",
    QUERY_BIT(QUERY_SERIES),
    .draw = draw_activity,
    .if_empty = NO_WINDOWS};
