/* Figures of the specification grid: its curves, and its range beside other markets. */
#include "report/panels.h"

#include "base/sort.h"

#include <math.h>
#include <string.h>

enum { MOST_CELLS = 16, LEFT = 98, RIGHT = CHART_WIDTH - 2, TOP = 22, BOTTOM = 180 };

static const struct {
    const char *choice, *value, *words;
} OPTIONS[] = {
    {"population", "all", "all holders"},
    {"population", "active", "active holders"},
    {"period", "week", "weekly mean"},
    {"period", "pooled", "whole period"},
    {"direction", "out", "senders"},
    {"direction", "in", "recipients"},
    {"excluding", "none", "no exclusions"},
    {"excluding", "burn", "no burn"},
    {"excluding", "burn+issuer", "no burn, issuer"},
    {"unit", "address", "by address"},
    {"unit", "entity", "by entity"},
};

/* A layer's rows of the grid that have a figure, by ascending HHI. */
typedef struct {
    const Rows *grid;
    uint32_t rows[MOST_CELLS];
    size_t count;
} Curve;

static int compare_cells(void *curve, uint32_t a, uint32_t b) {
    const Rows *grid = ((const Curve *)curve)->grid;
    double difference = rows_number(grid, a, "hhi") - rows_number(grid, b, "hhi");
    return (difference > 0) - (difference < 0);
}

static double cell_place(const Chart *chart, size_t cell) {
    return scale_place(chart->x, (double)cell + 0.5);
}

static bool has_option(const Curve *curve, size_t cell, size_t option) {
    return rows_match(curve->grid, curve->rows[cell], OPTIONS[option].choice,
                      OPTIONS[option].value);
}

static const char *cell_style(const Curve *curve, size_t cell) {
    return rows_number(curve->grid, curve->rows[cell], "is_main") == 1 ? "dot second" : "dot first";
}

static void draw_cell(Chart *chart, const Curve *curve, size_t cell) {
    double hhi = rows_number(curve->grid, curve->rows[cell], "hhi");
    double x = cell_place(chart, cell), y = scale_place(chart->y, hhi);
    const char *figure = number_words(chart->cx, hhi);
    Text hint = {.cx = chart->cx};
    text_add(&hint, "HHI %s", figure);
    for (size_t option = 0; option < COUNT_OF(OPTIONS); option++)
        if (has_option(curve, cell, option)) text_add(&hint, "; %s", OPTIONS[option].words);
    draw_line(chart, "grid", x, y, x, BOTTOM);
    draw_dot(chart, cell_style(curve, cell), x, y, 4.5, hint.chars);
    double label_y = y < TOP + 20 ? y + 13 : y - 13;
    if (cell == 0)
        draw_text(chart, "strong", x - 7, label_y, figure);
    else if (cell + 1 == curve->count)
        draw_text(chart, "strong end", x + 7, label_y, figure);
}

static void draw_choices(Chart *chart, const Curve *curve) {
    const char *choice = "";
    double y = BOTTOM - 4;
    for (size_t option = 0; option < COUNT_OF(OPTIONS); option++) {
        bool used = false;
        for (size_t cell = 0; cell < curve->count; cell++) used |= has_option(curve, cell, option);
        if (!used) continue;
        y += strcmp(choice, OPTIONS[option].choice) == 0 ? 14 : 21;
        choice = OPTIONS[option].choice;
        draw_text(chart, "end", LEFT - 6, y, OPTIONS[option].words);
        draw_line(chart, "grid", LEFT, y, RIGHT, y);
        for (size_t cell = 0; cell < curve->count; cell++)
            if (has_option(curve, cell, option))
                draw_dot(chart, cell_style(curve, cell), cell_place(chart, cell), y, 3.2, NULL);
    }
    chart->height = y + 12;
}

static const char *draw_layer(Chart *chart, const char *layer) {
    Curve curve = {.grid = chart->rows};
    bool has_main = false;
    for (uint32_t row = 0; row < curve.grid->count && curve.count < MOST_CELLS; row++) {
        if (!rows_match(curve.grid, row, "layer", layer)) continue;
        if (isnan(rows_number(curve.grid, row, "hhi"))) continue;
        has_main |= rows_number(curve.grid, row, "is_main") == 1;
        curve.rows[curve.count++] = row;
    }
    if (!curve.count) return layer_refusal(chart->subject, layer);
    sort_by(chart->cx, curve.rows, curve.count, compare_cells, &curve);
    chart->x = (Scale){0, (double)curve.count, LEFT, RIGHT, false};
    chart->y = scale_of_hhi(chart_min(chart, QUERY_GRID, "hhi"), BOTTOM, TOP);
    draw_bands(chart, &chart->y);
    draw_y_axis(chart, number_words, "HHI, logarithmic");
    for (size_t cell = 0; cell < curve.count; cell++) draw_cell(chart, &curve, cell);
    draw_choices(chart, &curve);
    if (has_main) draw_key(chart, "dot second", "the default specification");
    draw_band_keys(chart);
    return NULL;
}

static const char *draw_balance_curve(Chart *chart) {
    return draw_layer(chart, "balance");
}

static const char *draw_flow_curve(Chart *chart) {
    return draw_layer(chart, "flow");
}

const Panel BALANCE_CURVE_PANEL = {
    "balance_curve", "Ownership under each specification",
    "Each column is one way to count balances: its HHI above, and its choices below.",
    QUERY_BIT(QUERY_GRID), .draw = draw_balance_curve};

const Panel FLOW_CURVE_PANEL = {
    "flow_curve", "Routing under each specification",
    "Each column is one way to count the volume moved: its HHI above, and its choices below.",
    QUERY_BIT(QUERY_GRID), .draw = draw_flow_curve};

static const struct {
    const char *name;
    double hhi;
} MARKETS[] = {{"US banks", 935},
               {"Canadian banks", 2250},
               {"Swedish banks", 2400},
               {"London gold clearing", 3500},
               {"Visa and Mastercard", 5150}};

static const struct {
    const char *name, *words, *bar, *dot;
} LAYERS[] = {{"balance", "Ownership", "span first", "dot first"},
              {"flow", "Routing", "span second", "dot second"}};

enum { NAME_END = 126, BENCHMARK_ROW = 19 };

static void label_span(Chart *chart, double low, double high, double y) {
    draw_text(chart, "end", CHART_WIDTH, y, range_words(chart->cx, low, high));
}

static void draw_range(Chart *chart, const Subject *subject, size_t layer, double y) {
    Context *cx = chart->cx;
    const Rows *range = &subject->rows[QUERY_RANGE];
    size_t row = range_row(range, LAYERS[layer].name, "hhi");
    double low = rows_number(range, row, "low"), high = rows_number(range, row, "high");
    double usual = rows_number(range, row, "main");
    draw_text(chart, "end", NAME_END, y, escaped_to_fit(cx, subject->name, NAME_END));
    if (isnan(low)) {
        draw_text(chart, "soft end", CHART_WIDTH, y, "no figure");
        return;
    }
    draw_line(chart, LAYERS[layer].bar, scale_place(chart->x, low), y, scale_place(chart->x, high),
              y);
    if (!isnan(usual))
        draw_dot(chart, LAYERS[layer].dot, scale_place(chart->x, usual), y, 4.5, NULL);
    label_span(chart, low, high, y);
}

static const char *draw_benchmarks(Chart *chart) {
    const Report *report = chart->report;
    double least = NAN, y = 4 - BENCHMARK_ROW / 2.0;
    for (size_t i = 0; i < report->count; i++)
        for (size_t layer = 0; layer < COUNT_OF(LAYERS); layer++) {
            const Rows *range = &report->subjects[i].rows[QUERY_RANGE];
            least =
                fmin(least, rows_number(range, range_row(range, LAYERS[layer].name, "hhi"), "low"));
        }
    size_t lines = (1 + report->count) * COUNT_OF(LAYERS) + 1 + COUNT_OF(MARKETS);
    chart->x = scale_of_hhi(least, NAME_END + 8, CHART_WIDTH - 78);
    chart->y = (Scale){.from = 4 + (double)lines * BENCHMARK_ROW, .to = 4};
    draw_bands(chart, &chart->x);
    draw_x_axis(chart, number_words, "HHI, logarithmic");
    for (size_t layer = 0; layer < COUNT_OF(LAYERS); layer++) {
        draw_text(chart, "strong end", NAME_END, y += BENCHMARK_ROW, LAYERS[layer].words);
        for (size_t i = 0; i < report->count; i++)
            draw_range(chart, &report->subjects[i], layer, y += BENCHMARK_ROW);
    }
    draw_text(chart, "strong end", NAME_END, y += BENCHMARK_ROW, "Other markets");
    for (size_t i = 0; i < COUNT_OF(MARKETS); i++) {
        double hhi = MARKETS[i].hhi;
        draw_text(chart, "end", NAME_END, y += BENCHMARK_ROW, MARKETS[i].name);
        draw_dot(chart, "dot soft", scale_place(chart->x, hhi), y, 4, NULL);
        label_span(chart, hhi, hhi, y);
    }
    draw_band_keys(chart);
    return NULL;
}

const Panel BENCHMARK_PANEL = {
    "benchmarks",
    "HHI beside banking and clearing",
    "A bar spans the specifications, and its dot is the default one. The other markets give an "
    "order of magnitude only: they count firms, and one firm can have many unlabelled addresses. "
    "The US merger guidelines of 2023 call a market moderately concentrated from 1,000 and highly "
    "so above 1,800; those of 2010 set the limits at 1,500 and 2,500. The other markets are as "
    "collected in the paper “The Same Ledger, Different Verdicts”.",
    QUERY_BIT(QUERY_RANGE),
    .draw = draw_benchmarks,
    .joint = true};
