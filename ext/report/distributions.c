/* Figures of whole distributions: amounts, degrees and community sizes. */
#include "report/panels.h"

#include <math.h>

enum { LEFT = 46, RIGHT = CHART_WIDTH - 18, TOP = 22, BOTTOM = 200, LORENZ_BOTTOM = 270 };

static const char *whole_percent(Context *cx, double share) {
    return text_format(cx, "%.0f%%", 100 * share);
}

static void draw_lorenz_curve(Chart *chart, Query query, const char *style, const char *who) {
    const Rows *points = &chart->subject->rows[query];
    draw_curve(chart, style, points, "population_share", "value_share");
    draw_key(chart, style, text_format(chart->cx, points->count ? "%s" : "%s: no figure", who));
}

static const char *draw_lorenz(Chart *chart) {
    chart->x = (Scale){0, 1, LEFT, RIGHT, false};
    chart->y = (Scale){0, 1, LORENZ_BOTTOM, TOP, false};
    draw_x_axis(chart, whole_percent, "share of addresses, smallest first");
    draw_y_axis(chart, whole_percent, "share of tokens");
    draw_line(chart, "limit", LEFT, LORENZ_BOTTOM, RIGHT, TOP);
    draw_lorenz_curve(chart, QUERY_HOLDER_LORENZ, "curve first", "holders");
    draw_lorenz_curve(chart, QUERY_SENDER_LORENZ, "curve second", "senders");
    draw_key(chart, "limit", "equality");
    return NULL;
}

const Panel LORENZ_PANEL = {
    "lorenz",
    "Lorenz curves",
    "Every positive balance, and the volume that each address sent over the whole period. The "
    "further a curve sags below the diagonal, the more unequal the shares.",
    QUERY_BIT(QUERY_HOLDER_LORENZ) | QUERY_BIT(QUERY_SENDER_LORENZ),
    .draw = draw_lorenz,
    .if_empty = "no address holds or sends anything"};

/* Steps down through the rows from `first` to `end`, which come by ascending size. */
static void draw_tail(Chart *chart, const char *style, size_t first, size_t end) {
    const Rows *tail = chart->rows;
    if (first == end) return;
    text_add(chart->out, "<path class=\"%s\" d=\"M%d ", style, LEFT);
    for (size_t row = first; row < end; row++)
        text_add(chart->out, row == first ? "%.1fH%.1f" : "V%.1fH%.1f",
                 scale_place(chart->y, rows_number(tail, row, "at_least")),
                 scale_place(chart->x, rows_number(tail, row, "degree")));
    text_add(chart->out, "V%d\"/>\n", BOTTOM);
}

static const char *draw_degrees(Chart *chart) {
    size_t first_out = rows_find(chart->rows, "direction", "out");
    chart->x = scale_up_to(chart_max(chart, QUERY_DEGREES, "degree"), true, LEFT, RIGHT);
    chart->y = scale_up_to(chart_max(chart, QUERY_DEGREES, "at_least"), true, BOTTOM, TOP);
    draw_x_axis(chart, compact_words, "counterparties");
    draw_y_axis(chart, compact_words, "addresses with at least that many");
    draw_tail(chart, "curve second", 0, first_out);
    draw_tail(chart, "curve first", first_out, chart->rows->count);
    draw_key(chart, "curve first", "sent to");
    draw_key(chart, "curve second", "received from");
    return NULL;
}

static const char *draw_communities(Chart *chart) {
    Context *cx = chart->cx;
    const Rows *largest = chart->rows;
    chart->x = (Scale){0, (double)MAX(largest->count, 8), LEFT + 2, RIGHT, false};
    chart->y = scale_up_to(chart_max(chart, QUERY_COMMUNITIES, "size"), true, BOTTOM, TOP);
    draw_y_axis(chart, compact_words, "addresses, logarithmic");
    for (size_t row = 0; row < largest->count; row++) {
        double x = scale_place(chart->x, (double)row + 0.5);
        double y = scale_place(chart->y, rows_number(largest, row, "size"));
        draw_line(chart, "curve thin first", x, BOTTOM, x, y);
        draw_dot(chart, "dot first", x, y, 3.2,
                 number_words(cx, rows_number(largest, row, "size")));
        if (row == 0 || row % 5 == 4 || largest->count <= 12)
            draw_text(chart, "soft middle", x, BOTTOM + 11, number_words(cx, (double)row + 1));
    }
    draw_text(chart, "soft middle", (LEFT + RIGHT) / 2.0, BOTTOM + 11 + LINE_HEIGHT, "rank");
    chart->height = BOTTOM + 20 + LINE_HEIGHT;
    draw_key(chart, "dot first",
             text_format(cx, "the largest communities of %s; modularity %s",
                         number_words(cx, rows_number(largest, 0, "communities")),
                         gini_words(cx, rows_number(largest, 0, "modularity"))));
    return NULL;
}

#define NO_GRAPH "there are no transfers between addresses"

const Panel DEGREE_PANEL = {
    "degrees",
    "Degrees",
    "How many distinct addresses each one sent to or received from. Both scales are logarithmic.",
    QUERY_BIT(QUERY_DEGREES),
    .draw = draw_degrees,
    .if_empty = NO_GRAPH};

const Panel COMMUNITY_PANEL = {
    "communities",
    "Community sizes",
    "Groups of addresses that deal mostly with each other, by the Louvain method. A modularity "
    "near 0 means that the groups are hardly separate.",
    QUERY_BIT(QUERY_COMMUNITIES),
    .draw = draw_communities,
    .if_empty = NO_GRAPH};
