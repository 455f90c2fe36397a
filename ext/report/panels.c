/* Drawing one panel, in a page or as a document of its own. */
#include "report/panels.h"

#include "report/notes.h"

#include <math.h>
#include <string.h>

static const Panel *const FIGURES[] = {&BALANCE_CURVE_PANEL, &FLOW_CURVE_PANEL, &LORENZ_PANEL,
                                       &SERIES_PANEL,        &ACTIVITY_PANEL,   &BENCHMARK_PANEL,
                                       &FUND_FLOW_PANEL,     &DEGREE_PANEL,     &COMMUNITY_PANEL};

const char *panel_draw(const Panel *panel, Chart *chart) {
    const char *refusal = NULL;
    for (Query query = 0; query < QUERIES; query++) {
        if (!(panel->queries & QUERY_BIT(query))) continue;
        chart->rows = &chart->subject->rows[query];
        if (chart->rows->count) return panel->draw(chart);
        if (!refusal) refusal = chart->rows->refusal;
    }
    return refusal ? refusal : panel->if_empty;
}

void add_svg(Text *out, const char *label, double width, double height, const Text *body) {
    text_add(out,
             "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chainconc\" role=\"img\" "
             "aria-label=\"%s\" width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\">\n"
             "%s</svg>\n",
             label, width, height, width, height, body->chars);
}

static const Panel *figure_of(const char *kind) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(FIGURES) && strcmp(FIGURES[i]->kind, kind) != 0) i++;
    return FIGURES[i];
}

unsigned plot_queries(const char *kind) {
    return figure_of(kind)->queries;
}

/* A figure that travels alone keeps its SQL and its notes. */
static void describe_plot(const Report *report, const Panel *panel, Text *body) {
    text_add(body, "<desc>%s\n", panel->caption);
    for (size_t i = 0; i < report->count; i++) {
        const Subject *subject = &report->subjects[i];
        for (Query query = 0; query < QUERIES; query++)
            if (subject->rows[query].sql)
                text_add(body, "%s;\n", escaped(report->cx, subject->rows[query].sql));
        Notes notes = notes_gather(report->cx, subject);
        for (size_t note = 0; note < notes.count; note++)
            text_add(body, "Note: %s\n", escaped_sentence(report->cx, notes.items[note].text));
    }
    text_add(body, "</desc>\n");
}

void report_plot(const Report *report, const char *kind, Text *svg) {
    enum { MARGIN = 12, HEADING = 24, STRIDE = CHART_WIDTH + 2 * MARGIN };
    Context *cx = report->cx;
    const Panel *panel = figure_of(kind);
    size_t count = panel->joint ? 1 : report->count;
    Text body = {.cx = cx};
    describe_plot(report, panel, &body);
    text_add(&body, "<style>\n");
    add_figure_style(&body);
    text_add(&body, "</style>\n<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n");
    double height = 0;
    for (size_t i = 0; i < count; i++) {
        Chart chart = {cx, &body, report, .subject = &report->subjects[i]};
        text_add(&body, "<g transform=\"translate(%d %d)\">\n", MARGIN + (int)i * STRIDE,
                 MARGIN + HEADING);
        const char *name = escaped_to_fit(cx, chart.subject->name, 120);
        const char *heading =
            panel->joint ? panel->title : text_format(cx, "%s: %s", name, panel->title);
        if (report->title)
            heading =
                text_format(cx, count > 1 ? "%s: %s" : "%s", escaped(cx, report->title), name);
        draw_text(&chart, "strong", 0, 6 - HEADING, heading);
        const char *refusal = panel_draw(panel, &chart);
        if (refusal) context_fail(cx, PLAIN_ERROR, "%s: %s", chart.subject->name, refusal);
        text_add(&body, "</g>\n");
        height = fmax(height, chart.height);
    }
    add_svg(svg, panel->title, (double)(count * STRIDE), height + HEADING + 2 * MARGIN, &body);
}
