/* The largest flows as ribbons, from senders on the left to recipients on the right. */
#include "report/panels.h"

#include <math.h>
#include <string.h>

enum { MOST_FLOWS = 16, NAME_WIDTH = 126, BAR = 6, TOP = 22, RIBBONS = 190, SLOT = 28, GAP = 4 };

typedef struct {
    size_t first_row;
    double amount;
    double top, used; /* of its bar */
} Party;

typedef struct {
    const char *address, *name; /* columns */
    Party parties[MOST_FLOWS];
    size_t count;
    Party *party_of[MOST_FLOWS]; /* by row */
} Side;

static void gather(Side *side, const Rows *flows, size_t count) {
    for (size_t row = 0; row < count; row++) {
        size_t first = rows_find(flows, side->address, rows_text(flows, row, side->address));
        if (first >= row) {
            side->party_of[row] = &side->parties[side->count++];
            side->party_of[row]->first_row = row;
        } else {
            side->party_of[row] = side->party_of[first];
        }
        side->party_of[row]->amount += rows_number(flows, row, "amount");
    }
}

/* Gives each party room for its bar and its label, and returns the height that this takes. */
static double stack(Side *side, double thickness, double gap) {
    double y = TOP;
    for (Party *party = side->parties; party < side->parties + side->count; party++) {
        double bar = party->amount * thickness, slot = fmax(bar, SLOT);
        party->top = y + (slot - bar) / 2;
        y += slot + gap;
    }
    return y - gap;
}

static const char *party_words(Context *cx, const char *name, const char *address) {
    if (name || strspn(address, "0123456789abcdefx") != 42)
        return escaped_to_fit(cx, name ? name : address, NAME_WIDTH - 5);
    return escaped(cx, text_format(cx, "%!.6s…%s", address, address + 38));
}

static void draw_side(Chart *chart, const Side *side, double thickness, bool is_left) {
    double edge = is_left ? NAME_WIDTH : CHART_WIDTH - NAME_WIDTH - BAR;
    double x = is_left ? edge - 5 : edge + BAR + 5;
    draw_text(chart, is_left ? "soft end" : "soft", x, 8, is_left ? "from" : "to");
    for (const Party *party = side->parties; party < side->parties + side->count; party++) {
        double bar = fmax(party->amount * thickness, 1), middle = party->top + bar / 2;
        const char *address = rows_text(chart->rows, party->first_row, side->address);
        const char *name = rows_text(chart->rows, party->first_row, side->name);
        text_add(chart->out, "<g><title>%s %s</title>\n", escaped_short(chart->cx, name, 80),
                 escaped(chart->cx, address));
        draw_box(chart, "bar first", edge, party->top, edge + BAR, party->top + bar);
        draw_text(chart, is_left ? "end" : "", x, middle - 6.5,
                  party_words(chart->cx, name, address));
        draw_text(chart, is_left ? "soft end" : "soft", x, middle + 6.5,
                  compact_words(chart->cx, party->amount));
        text_add(chart->out, "</g>\n");
    }
}

static void draw_ribbon(Chart *chart, Party *from, Party *to, double amount, double thickness) {
    enum { START = NAME_WIDTH + BAR, END = CHART_WIDTH - START, BEND = CHART_WIDTH / 2 };
    double left = from->top + from->used, right = to->top + to->used;
    double width = amount * thickness, drawn = fmax(width, 0.7);
    text_add(chart->out,
             "<path class=\"ribbon first\" d=\"M%d %.1fC%d %.1f %d %.1f %d %.1fv%.1f"
             "C%d %.1f %d %.1f %d %.1fz\"><title>%s tokens</title></path>\n",
             START, left, BEND, left, BEND, right, END, right, drawn, BEND, right + drawn, BEND,
             left + drawn, START, left + drawn, number_words(chart->cx, amount));
    from->used += width;
    to->used += width;
}

static const char *draw_fund_flow(Chart *chart) {
    const Rows *flows = chart->rows;
    size_t count = MIN(flows->count, MOST_FLOWS);
    Side from = {"from_address", .name = "from_name"}, to = {"to_address", .name = "to_name"};
    gather(&from, flows, count);
    gather(&to, flows, count);
    double total = 0;
    for (size_t i = 0; i < from.count; i++) total += from.parties[i].amount;
    double thickness = RIBBONS / total;
    double left = stack(&from, thickness, GAP), right = stack(&to, thickness, GAP);
    Side *shorter = left < right ? &from : &to;
    stack(shorter, thickness, GAP + fabs(left - right) / (double)MAX(shorter->count - 1, 1));
    /* Ribbons leave and arrive in the order of their other ends, so that few cross. */
    for (const Party *sender = from.parties; sender < from.parties + from.count; sender++)
        for (const Party *recipient = to.parties; recipient < to.parties + to.count; recipient++)
            for (size_t row = 0; row < count; row++)
                if (from.party_of[row] == sender && to.party_of[row] == recipient)
                    draw_ribbon(chart, from.party_of[row], to.party_of[row],
                                rows_number(flows, row, "amount"), thickness);
    draw_side(chart, &from, thickness, true);
    draw_side(chart, &to, thickness, false);
    chart->height = fmax(left, right) + 4;
    return NULL;
}

const Panel FUND_FLOW_PANEL = {
    "fund_flow",
    "The largest flows",
    "The pairs of addresses that moved the most tokens, without mints and self-transfers. The "
    "amounts under the names count these flows only.",
    QUERY_BIT(QUERY_EDGES),
    .draw = draw_fund_flow,
    .if_empty = "no tokens moved between addresses"};
