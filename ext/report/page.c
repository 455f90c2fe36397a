/* The page: its sections, its notes and its SQL. */
#include "report/panels.h"

#include "chainconc.h"
#include "report/notes.h"

typedef struct {
    const char *id, *heading;
    const Panel *panels[2];
    bool on_request; /* left out unless its query was run */
} Section;

static const Section SECTIONS[] = {
    {"specifications", "Every specification", .panels = {&BALANCE_CURVE_PANEL, &FLOW_CURVE_PANEL}},
    {"inequality", "Inequality", .panels = {&LORENZ_PANEL, &STATISTICS_PANEL}},
    {"time", "Over time", .panels = {&SERIES_PANEL, &ACTIVITY_PANEL}},
    {"benchmarks", "Against other markets", .panels = {&BENCHMARK_PANEL}},
    {"rule", "The rule layer", .panels = {&RULE_PANEL}},
    {"largest", "Who is behind the figures", .panels = {&HOLDER_PANEL, &SENDER_PANEL}},
    {"flow", "Where funds go", .panels = {&FUND_FLOW_PANEL, &TERMINAL_PANEL}},
    {"network", "The network", .panels = {&DEGREE_PANEL, &COMMUNITY_PANEL}},
    {"roles", "Roles and brokers", .panels = {&ROLE_PANEL, &BROKER_PANEL}, .on_request = true},
};

typedef struct {
    const Report *report;
    Context *cx;
    Text *html;
    int figures, tables; /* so far */
} Page;

const char *subject_tag(const Report *report, const Subject *subject) {
    if (report->count == 1) return "";
    return text_format(report->cx, "<bdi class=\"tag\">%s</bdi> ",
                       escaped(report->cx, subject->name));
}

/* Queries are numbered through the page, subject by subject. */
static int query_number(const Report *report, const Rows *wanted) {
    int number = 0;
    for (size_t i = 0; i < report->count; i++)
        for (Query query = 0; query < QUERIES; query++) {
            number += report->subjects[i].rows[query].sql != NULL;
            if (&report->subjects[i].rows[query] == wanted) return number;
        }
    return number;
}

/* Links to those of the queries that were run for `subject`, or for any if that is NULL. */
static const char *query_links(const Page *page, const Subject *subject, unsigned queries) {
    Text links = {.cx = page->cx};
    for (size_t i = 0; i < page->report->count; i++)
        for (Query query = 0; query < QUERIES; query++) {
            const Subject *owner = &page->report->subjects[i];
            if ((subject && owner != subject) || !(queries & QUERY_BIT(query)) ||
                !owner->rows[query].sql)
                continue;
            int number = query_number(page->report, &owner->rows[query]);
            text_add_item(&links, " ", "<a href=\"#q%d\">Q%d</a>", number, number);
        }
    return links.chars;
}

static void add_panel(Page *page, const Panel *panel, const Subject *subject, bool alone) {
    Text body = {.cx = page->cx}, *html = page->html;
    Chart chart = {page->cx, &body, page->report, .subject = subject};
    const char *refusal = panel_draw(panel, &chart);
    const char *tag = panel->joint ? "" : subject_tag(page->report, subject);
    const char *links = query_links(page, panel->joint ? NULL : subject, panel->queries);
    text_add(html, "<figure%s><h3>%s%s</h3>\n", alone && !refusal ? " class=\"wide\"" : "", tag,
             panel->title);
    if (refusal) {
        text_add(html, "<p class=\"refusal\"><strong>Not shown.</strong> %s %s</p></figure>\n",
                 escaped_sentence(page->cx, refusal), links);
        return;
    }
    if (panel->kind)
        add_svg(html, panel->title, CHART_WIDTH, chart.height, &body);
    else
        text_add(html, "%s", body.chars);
    text_add(html, "<figcaption><b>%s %d.</b> %s %s</figcaption></figure>\n",
             panel->kind ? "Figure" : "Table", panel->kind ? ++page->figures : ++page->tables,
             panel->caption, links);
}

static void add_panels(Page *page, const Section *section) {
    text_add(page->html, "<div class=\"panels\">\n");
    for (size_t i = 0; i < COUNT_OF(section->panels) && section->panels[i]; i++) {
        const Panel *panel = section->panels[i];
        size_t count = panel->joint ? 1 : page->report->count;
        for (size_t subject = 0; subject < count && keep_going(page->cx); subject++)
            add_panel(page, panel, &page->report->subjects[subject],
                      count == 1 && !section->panels[1]);
    }
    text_add(page->html, "</div>\n");
}

static void begin_section(Page *page, const char *id, const char *heading) {
    text_add(page->html, "<section id=\"%s\"><h2>%s</h2>\n", id, heading);
}

static void add_section(Page *page, const Section *section) {
    if (section->on_request && !query_links(page, NULL, section->panels[0]->queries)) return;
    begin_section(page, section->id, section->heading);
    add_panels(page, section);
    text_add(page->html, "</section>\n");
}

static void add_notes(Page *page) {
    text_add(page->html, "<section id=\"notes\"><h3>Notes</h3><ul>\n");
    for (size_t i = 0; i < page->report->count; i++) {
        const Subject *subject = &page->report->subjects[i];
        Notes notes = notes_gather(page->cx, subject);
        for (size_t note = 0; note < notes.count; note++)
            text_add(page->html, "<li>%s%s %s</li>\n", subject_tag(page->report, subject),
                     escaped_sentence(page->cx, notes.items[note].text),
                     query_links(page, subject, QUERY_BIT(notes.items[note].query)));
    }
    text_add(page->html,
             "<li>An address is not a person. Unlabelled addresses of one owner count apart, which "
             "understates concentration. A custodian counts as one, which overstates it.</li>\n"
             "</ul></section>\n");
}

static void add_queries(Page *page) {
    const Report *report = page->report;
    begin_section(page, "reproduce", "To reproduce");
    add_panels(page, &(Section){.panels = {&INPUT_PANEL}});
    text_add(page->html,
             "<p>Every figure is drawn from the rows of these queries, run by chainconc %s on one "
             "state of the database.</p>\n<ol class=\"queries\">\n",
             CHAINCONC_VERSION);
    for (size_t i = 0; i < report->count; i++)
        for (Query query = 0; query < QUERIES; query++) {
            const Rows *rows = &report->subjects[i].rows[query];
            if (rows->sql)
                text_add(page->html, "<li id=\"q%d\"><pre>%s;</pre></li>\n",
                         query_number(report, rows), escaped(page->cx, rows->sql));
        }
    text_add(page->html, "</ol></section>\n");
}

static const char *fact(const Subject *subject, const char *key) {
    const Rows *info = &subject->rows[QUERY_INFO];
    return rows_text(info, rows_find(info, "key", key), "value");
}

static const char *counted(Context *cx, const Subject *subject, const char *key) {
    const Rows *info = &subject->rows[QUERY_INFO];
    return number_words(cx, rows_number(info, rows_find(info, "key", key), "value"));
}

static void add_scope(Page *page, const Subject *subject) {
    Context *cx = page->cx;
    Text scope = {.cx = cx};
    if (fact(subject, "transfers"))
        text_add(&scope, "%s transfers among %s addresses", counted(cx, subject, "transfers"),
                 counted(cx, subject, "addresses"));
    if (fact(subject, "first_time"))
        text_add(&scope, ", from %.10s to %.10s", fact(subject, "first_time"),
                 fact(subject, "last_time"));
    else if (fact(subject, "first_block"))
        text_add(&scope, ", in blocks %s to %s", counted(cx, subject, "first_block"),
                 counted(cx, subject, "last_block"));
    if (fact(subject, "holders"))
        text_add_item(&scope, "; ", "%s holders", counted(cx, subject, "holders"));
    if (subject->choices)
        text_add_item(&scope, ". ", "<strong>Measured with %s</strong>",
                      escaped(cx, subject->choices));
    if (scope.chars)
        text_add(page->html, "<p>%s%s.</p>\n", subject_tag(page->report, subject), scope.chars);
}

static const char *page_title(const Report *report) {
    Text names = {.cx = report->cx};
    for (size_t i = 0; i < report->count; i++)
        text_add_item(&names, i + 1 < report->count ? ", " : " and ", "%s",
                      report->subjects[i].name);
    const char *usual = text_format(report->cx, "How concentrated %s %s?",
                                    report->count > 1 ? "are" : "is", names.chars);
    return escaped(report->cx, report->title ? report->title : usual);
}

static void add_head(Page *page) {
    const char *title = page_title(page->report);
    text_add(page->html,
             "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" "
             "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
             "<title>%s</title>\n<style>\n",
             title);
    add_page_style(page->html);
    text_add(page->html, "</style></head>\n<body><header><h1>%s</h1>\n", title);
    for (size_t i = 0; i < page->report->count; i++) add_scope(page, &page->report->subjects[i]);
    text_add(page->html, "</header><main>\n");
}

void report_page(const Report *report, Text *html) {
    Page page = {report, report->cx, .html = html};
    add_head(&page);
    text_add(html, "<section id=\"verdict\">\n");
    add_verdict(report, html);
    text_add(
        html,
        "<p class=\"aside\">Each range covers defensible ways of counting that no data can choose "
        "between, and a dot marks the default. The HHI sums the squared percentage shares: 10,000 "
        "is one participant, and 100 is a hundred equal ones. %s</p></section>\n",
        query_links(&page, NULL, QUERY_BIT(QUERY_RANGE) | QUERY_BIT(QUERY_RULE)));
    add_notes(&page);
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++) add_section(&page, &SECTIONS[i]);
    add_queries(&page);
    text_add(html, "</main></body></html>\n");
}
