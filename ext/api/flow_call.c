#include "api/flow_call.h"

#include "api/structure_call.h"
#include "source/address_set.h"

#include <math.h>

static bool restrict_flow(Call *call, Flow *flow) {
    Source *source = flow->source;
    const char *within = argument_text(call, "within");
    flow->keeps_exits = argument_is(call, "outside", "sink");
    if (!within) return !flow->keeps_exits || fail(call->cx, "outside = 'sink' needs within");
    const AddressSet *set = source_address_set(source, "within", within);
    bool *inside = NEW_ZEROED(call->cx, bool, source->address_count);
    uint8_t *banned = NEW(call->cx, uint8_t, source->address_count);
    if (!set || !inside || !banned) return false;
    if (!set->count) return fail(call->cx, "within lists no address of %s", source->name);
    memset(banned, flow->keeps_exits ? AS_SENDER : AS_EITHER, source->address_count);
    for (uint32_t i = 0; i < set->count; i++) {
        inside[set->ids[i]] = true;
        banned[set->ids[i]] = flow->uncut.banned[set->ids[i]];
    }
    flow->inside = inside;
    flow->selection.banned = banned;
    return true;
}

Flow *flow_open(Call *call, unsigned columns) {
    Source *source = call_source(call, columns | WITH_VALUE | WITH_COUNT);
    Flow *flow = NEW(call->cx, Flow, 1);
    if (!source || !flow) return NULL;
    *flow = (Flow){source, .by_amount = argument_is(call, "weight", "amount"),
                   .address_count = source->transfer_ids};
    if (!call_selection(call, &flow->selection) ||
        (flow->by_amount && !source_require(source, WITH_VALUE, "weight = 'amount'")))
        return NULL;
    if (!(flow->selection.banned = ban_makers(call, AS_SENDER))) return NULL;
    flow->selection.without_self = true;
    flow->selection.without_zero = !flow->selection.min_value;
    flow->uncut = flow->selection;
    flow->uncut.since = flow->uncut.until = NO_NUMBER;
    return restrict_flow(call, flow) ? flow : NULL;
}

static bool start_everywhere(Context *cx, const Flow *flow, Start *start) {
    uint32_t count, kept = 0, *addresses = digraph_linked_nodes(cx, &flow->edges.graph, &count);
    if (!addresses) return false;
    for (uint32_t i = 0; flow->keeps_exits && i < count; i++)
        if (flow->inside[addresses[i]]) addresses[kept++] = addresses[i];
    *start = (Start){flow->keeps_exits ? kept : count, addresses, .is_closed = !flow->keeps_exits};
    return true;
}

/* Funds that start outside would seem to stay where they are. */
static bool check_seeds_inside(Call *call, const Flow *flow, const Start *start) {
    uint32_t outside = 0, first = NO_ID;
    for (uint32_t i = 0; flow->inside && i < start->count; i++)
        if (!flow->inside[start->states[i]] && !outside++) first = start->states[i];
    return !outside ||
           fail(call->cx,
                "within lacks %,u of the addresses in start, the first being %s; add them "
                "to within, or take them out of start",
                outside, source_address_text(flow->source, first));
}

static bool check_seeds(Call *call, const AddressSet *set, Text *notes) {
    const char *name = call->source->name;
    if (!set->count && !set->unknown) return fail(call->cx, "start lists no address");
    if (!set->count)
        return fail(call->cx, "no address in start appears in %s; the first is %s", name,
                    set->first_unknown);
    if (!set->unknown) return true;
    if (!argument_is(call, "unknown", "skip"))
        return fail(call->cx,
                    "%s lacks %,u of the addresses in start, the first being %s; correct them, or "
                    "leave them out with unknown = 'skip'",
                    name, set->unknown, set->first_unknown);
    text_add_note(
        notes, text_format(call->cx, "%s lacks %,u of the addresses in start", name, set->unknown));
    return true;
}

bool flow_seeds(Call *call, const Flow *flow, Start *start, Text *notes) {
    const AddressSet *set = source_address_set(flow->source, "start", argument_text(call, "start"));
    if (!set || !check_seeds(call, set, notes)) return false;
    *start = (Start){set->count, .states = set->ids};
    if (!set->weights) return check_seeds_inside(call, flow, start);

    uint32_t count = 0, *seeds = NEW(call->cx, uint32_t, set->count);
    double *weights = NEW(call->cx, double, set->count);
    if (!seeds || !weights) return false;
    for (uint32_t i = 0; i < set->count; i++) {
        if (!isfinite(set->weights[i])) return fail(call->cx, "a weight in start is too large");
        seeds[count] = set->ids[i];
        weights[count] = set->weights[i];
        count += set->weights[i] > 0;
    }
    *start = (Start){count, seeds, .weights = weights};
    if (!count) return fail(call->cx, "no address in start has a positive weight");
    return check_seeds_inside(call, flow, start);
}

bool flow_build_from(Call *call, Flow *flow, unsigned parts, Start *start, Text *notes) {
    if (!argument_given(call, "start"))
        return flow_build(flow, parts) && start_everywhere(call->cx, flow, start);
    if (!flow_seeds(call, flow, start, notes)) return false;
    flow->address_count = MAX(flow->address_count, start->states[start->count - 1] + 1);
    return flow_build(flow, parts);
}
