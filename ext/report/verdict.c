/* The verdict: a range for each of the three layers, and the choice that drives it. */
#include "report/panels.h"

#include "measure/bands.h"

#include <math.h>
#include <string.h>

size_t range_row(const Rows *range, const char *layer, const char *statistic) {
    size_t row = 0;
    while (row < range->count && !(rows_match(range, row, "layer", layer) &&
                                   rows_match(range, row, "statistic", statistic)))
        row++;
    return row;
}

const char *layer_refusal(const Subject *subject, const char *layer) {
    const Rows *grid = &subject->rows[QUERY_GRID];
    const char *note = rows_text(grid, rows_find(grid, "layer", layer), "note");
    return note ? note : "no specification has a figure";
}

static void add_figure(Chart *card, double low, double high, const char *unit) {
    text_add(card->out, "<p class=\"range\"><b>%s</b> %s</p>\n", range_words(card->cx, low, high),
             unit);
}

static void add_refusal(Chart *card, const char *why) {
    text_add(card->out, "<p class=\"range\"><b>No figure</b></p>\n<p>%s</p>\n",
             escaped_sentence(card->cx, why));
}

static void add_driver(Chart *card, size_t row) {
    static const char *const DRIVERS[][2] = {
        {"population", "whether idle holders count"},
        {"excluding", "whether burn and issuer addresses count"},
        {"period", "whether weeks are averaged or pooled"},
        {"direction", "whether senders or recipients count"},
        {"unit", "whether an entity’s addresses are merged"}};
    const Rows *range = card->rows;
    if (reads_alike(card->cx, rows_number(range, row, "low"), rows_number(range, row, "high"))) {
        text_add(card->out, "<p>No choice changes this figure.</p>\n");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(DRIVERS); i++) {
        if (!rows_match(range, row, "driver", DRIVERS[i][0])) continue;
        const char *column = text_format(card->cx, "%s_share", DRIVERS[i][0]);
        if (column)
            text_add(card->out, "<p>It turns most on <em>%s</em> (%.0f%% of the variance).</p>\n",
                     DRIVERS[i][1], 100 * rows_number(range, row, column));
    }
}

static const char *band_words(Context *cx, double low, double high, int year) {
    const char *from = hhi_band(low, year), *to = hhi_band(high, year);
    const char *both = strcmp(from, to) == 0 ? NULL : text_format(cx, "%s to %s", from, to);
    return both ? both : from;
}

static void draw_gauge(Chart *card, double low, double usual, double high) {
    enum { WIDTH = 280, MIDDLE = 10, HEIGHT = 36 };
    Text body = {.cx = card->cx};
    Chart gauge = {card->cx, &body, .x = scale_of_hhi(low, 1, WIDTH - 1),
                   .y = {.from = 2 * MIDDLE, .to = 0}};
    draw_box(&gauge, "track", gauge.x.from, 0, gauge.x.to, 2 * MIDDLE);
    draw_bands(&gauge, &gauge.x);
    draw_line(&gauge, "span first", scale_place(gauge.x, low), MIDDLE, scale_place(gauge.x, high),
              MIDDLE);
    if (!isnan(usual)) draw_dot(&gauge, "dot first", scale_place(gauge.x, usual), MIDDLE, 5, NULL);
    draw_text(&gauge, "soft", 0, HEIGHT - 7, number_words(card->cx, gauge.x.low));
    draw_text(&gauge, "soft middle", scale_place(gauge.x, 1000), HEIGHT - 7, "1,000");
    draw_text(&gauge, "soft end", WIDTH, HEIGHT - 7, "10,000");
    add_svg(card->out, "The range against the bands", WIDTH, HEIGHT, &body);
}

static void add_hhi(Chart *card, const char *layer) {
    Context *cx = card->cx;
    size_t row = range_row(card->rows, layer, "hhi");
    double low = rows_number(card->rows, row, "low"), high = rows_number(card->rows, row, "high");
    double usual = rows_number(card->rows, row, "main");
    if (isnan(low)) {
        add_refusal(card, layer_refusal(card->subject, layer));
        return;
    }
    add_figure(card, low, high, "HHI");
    draw_gauge(card, low, usual, high);
    const char *current = band_words(cx, low, high, 2023),
               *former = band_words(cx, low, high, 2010);
    text_add(card->out, "<p><strong>%c%s</strong> by the bands of 2023", *current - 'a' + 'A',
             current + 1);
    text_add(card->out, strcmp(current, former) ? ", and %s by those of 2010." : " and 2010.",
             former);
    if (!isnan(usual) && !reads_alike(cx, low, high))
        text_add(card->out, " The default gives %s.", number_words(cx, usual));
    text_add(card->out, "</p>\n");
    add_driver(card, row);
}

static void add_ownership(Chart *card) {
    add_hhi(card, "balance");
}

static void add_routing(Chart *card) {
    add_hhi(card, "flow");
}

static void add_majority(Chart *card) {
    size_t row = range_row(card->rows, "balance", "nakamoto");
    double low = rows_number(card->rows, row, "low"), high = rows_number(card->rows, row, "high");
    if (isnan(low)) {
        add_refusal(card, "votes are counted from balances, and ownership has no figure");
        return;
    }
    add_figure(card, low, high, high == 1 ? "holder" : "holders");
    text_add(card->out, "<p>The fewest who hold <strong>half</strong> of the tokens counted. No "
                        "quorum was given, so a simple majority stands in for it.</p>\n");
    add_driver(card, row);
}

static void add_rule(Chart *card) {
    const Rows *cohorts = &card->subject->rows[QUERY_RULE];
    if (isnan(card->subject->quorum)) {
        add_majority(card);
        return;
    }
    const char *quorum = number_words(card->cx, card->subject->quorum);
    double low = rows_min(cohorts, "nakamoto"), high = rows_max(cohorts, "nakamoto");
    if (isnan(low)) {
        add_refusal(card, cohorts->refusal ? cohorts->refusal
                                           : "all holders together fall short of the quorum");
        return;
    }
    add_figure(card, low, high, high == 1 ? "holder" : "holders");
    text_add(card->out, "<p>The fewest who reach a quorum of <strong>%s</strong> tokens.</p>\n<p>",
             quorum);
    bool all_reach = !isnan(rows_number(cohorts, cohorts->count - 1, "nakamoto"));
    text_add(card->out, low == high && all_reach ? "It is the same " : "It turns on ");
    text_add(card->out, "<em>whether the issuer and custodians vote</em>%s.</p>\n",
             !all_reach    ? "; without them it is out of reach"
             : low == high ? " or not"
                           : "");
}

void add_verdict(const Report *report, Text *html) {
    static const struct {
        const char *name, *question;
        void (*add)(Chart *card);
    } LAYERS[] = {{"Ownership", "who holds it", add_ownership},
                  {"Routing", "who moves it", add_routing},
                  {"Rule", "who can decide", add_rule}};
    text_add(html, "<div class=\"%s\">\n", report->count == 1 ? "panels three" : "panels");
    for (size_t layer = 0; layer < COUNT_OF(LAYERS); layer++)
        for (size_t i = 0; i < report->count; i++) {
            const Subject *subject = &report->subjects[i];
            text_add(html, "<article><h3>%s%s <span>%s</span></h3>\n", subject_tag(report, subject),
                     LAYERS[layer].name, LAYERS[layer].question);
            LAYERS[layer].add(
                &(Chart){report->cx, html, report, subject, .rows = &subject->rows[QUERY_RANGE]});
            text_add(html, "</article>\n");
        }
    text_add(html, "</div>\n");
}
