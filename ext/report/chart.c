#include "report/chart.h"

#include "measure/bands.h"

#include <math.h>
#include <string.h>

enum { MOST_HHI = 10000, MOST_TICKS = 6 };

double scale_place(Scale scale, double value) {
    double fraction = scale.logarithmic ? log(value / scale.low) / log(scale.high / scale.low)
                                        : (value - scale.low) / (scale.high - scale.low);
    return scale.from + fraction * (scale.to - scale.from);
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(double span) {
    double least = span / (MOST_TICKS - 1), power = pow(10, floor(log10(least)));
    double factor = least / power - 1e-9;
    return power * (factor <= 1 ? 1 : factor <= 2 ? 2 : factor <= 5 ? 5 : 10);
}

Scale scale_up_to(double most, bool logarithmic, double from, double to) {
    if (logarithmic) return (Scale){1, pow(10, ceil(log10(fmax(most, 10)))), from, to, true};
    most = fmax(most, MOST_TICKS - 1);
    return (Scale){0, ceil(most / round_step(most)) * round_step(most), from, to, false};
}

Scale scale_of_hhi(double least, double from, double to) {
    return (Scale){pow(10, floor(log10(fmin(least, 100)))), MOST_HHI, from, to, true};
}

double chart_min(const Chart *chart, Query query, const char *column) {
    double least = NAN;
    for (size_t i = 0; i < chart->report->count; i++)
        least = fmin(least, rows_min(&chart->report->subjects[i].rows[query], column));
    return least;
}

double chart_max(const Chart *chart, Query query, const char *column) {
    double most = NAN;
    for (size_t i = 0; i < chart->report->count; i++)
        most = fmax(most, rows_max(&chart->report->subjects[i].rows[query], column));
    return most;
}

void draw_line(Chart *chart, const char *style, double x1, double y1, double x2, double y2) {
    text_add(chart->out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", style, x1, y1, x2,
             y2);
}

void draw_box(Chart *chart, const char *style, double x1, double y1, double x2, double y2) {
    text_add(chart->out,
             "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.2f\" height=\"%.1f\"/>\n", style,
             fmin(x1, x2), fmin(y1, y2), fabs(x2 - x1), fabs(y2 - y1));
}

void draw_dot(Chart *chart, const char *style, double x, double y, double radius,
              const char *hint) {
    text_add(chart->out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%g\"", style, x, y,
             radius);
    text_add(chart->out, hint ? "><title>%s</title></circle>\n" : "/>\n", hint);
}

void draw_text(Chart *chart, const char *style, double x, double y, const char *words) {
    text_add(chart->out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>\n", style, x, y + 4,
             words);
}

void draw_curve(Chart *chart, const char *style, const Rows *rows, const char *x, const char *y) {
    text_add(chart->out, "<path class=\"%s\" d=\"", style);
    bool joined = false;
    for (size_t row = 0; row < rows->count; row++) {
        double across = scale_place(chart->x, rows_number(rows, row, x));
        double down = scale_place(chart->y, rows_number(rows, row, y));
        bool present = isfinite(across) && isfinite(down);
        /* With round caps, h0 keeps a lone point visible. */
        if (present) text_add(chart->out, joined ? "L%.1f %.1f" : "M%.1f %.1fh0", across, down);
        joined = present;
    }
    text_add(chart->out, "\"/>\n");
}

/* NaN after the last. */
static double tick(Scale scale, int index) {
    double value = scale.low + index * round_step(scale.high - scale.low);
    if (scale.logarithmic) {
        double decades = round(log10(scale.high / scale.low));
        bool has_room = scale.from > scale.to || scale.to - scale.from > 250;
        value = decades <= 2 && has_room
                    ? scale.low * pow(10, floor(index / 2.0)) * (index % 2 ? 3 : 1)
                    : scale.low * pow(10, index * ceil(decades / MOST_TICKS));
    }
    return value <= scale.high * (1 + 1e-9) ? value : NAN;
}

void draw_x_axis(Chart *chart, Wording *wording, const char *title) {
    Scale x = chart->x, y = chart->y;
    for (int i = 0; !isnan(tick(x, i)); i++) {
        double place = scale_place(x, tick(x, i));
        draw_line(chart, "grid", place, y.from, place, y.to);
        draw_text(chart, "soft middle", place, y.from + 11, wording(chart->cx, tick(x, i)));
    }
    draw_text(chart, "soft middle", (x.from + x.to) / 2, y.from + 11 + LINE_HEIGHT, title);
    chart->height = y.from + 20 + LINE_HEIGHT;
}

void draw_y_axis(Chart *chart, Wording *wording, const char *title) {
    Scale x = chart->x, y = chart->y;
    for (int i = 0; !isnan(tick(y, i)); i++) {
        double place = scale_place(y, tick(y, i));
        draw_line(chart, i ? "grid" : "axis", x.from, place, x.to, place);
        draw_text(chart, "soft end", x.from - 6, place, wording(chart->cx, tick(y, i)));
    }
    draw_text(chart, "soft", x.from, y.to - 12, title);
}

void draw_bands(Chart *chart, const Scale *hhi) {
    HhiLimits current = hhi_limits(2023), former = hhi_limits(2010);
    const struct {
        const char *style;
        double low, high;
    } parts[] = {{"moderate", current.moderate_from, current.high_above},
                 {"high", current.high_above, MOST_HHI},
                 {"limit", former.moderate_from, former.moderate_from},
                 {"limit", former.high_above, former.high_above}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        double low = scale_place(*hhi, parts[i].low), high = scale_place(*hhi, parts[i].high);
        bool across = hhi == &chart->x;
        (parts[i].low == parts[i].high ? draw_line : draw_box)(
            chart, parts[i].style, across ? low : chart->x.from, across ? chart->y.from : low,
            across ? high : chart->x.to, across ? chart->y.to : high);
    }
}

static bool is_kind(const char *style, const char *kind) {
    return text_equals(style, strcspn(style, " "), kind);
}

void draw_key(Chart *chart, const char *style, const char *words) {
    double width = 30 + 6.2 * (words ? (double)strlen(words) : 0);
    if (chart->legend_end == 0 || chart->legend_end + width > CHART_WIDTH + 10) {
        chart->legend_end = 0;
        chart->height += LINE_HEIGHT + 3;
    }
    double x = chart->legend_end + 1, y = chart->height - 8;
    if (is_kind(style, "curve") || is_kind(style, "limit"))
        draw_line(chart, style, x, y, x + 14, y);
    else if (is_kind(style, "dot") || is_kind(style, "ring"))
        draw_dot(chart, style, x + 7, y, 4.5, NULL);
    else
        draw_box(chart, style, x, y - 5, x + 14, y + 5);
    draw_text(chart, "soft", x + 19, y, words);
    chart->legend_end += width;
}

void draw_band_keys(Chart *chart) {
    chart->legend_end = 0;
    draw_key(chart, "moderate", "moderate (2023)");
    draw_key(chart, "high", "high (2023)");
    draw_key(chart, "limit", "limits of 2010");
}
