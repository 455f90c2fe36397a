#include "measure/rules.h"

#include "base/sort.h"
#include "base/text.h"
#include "measure/ranks.h"

#include <math.h>

static const uint64_t *balance_of(const Study *study, uint32_t id) {
    return study->balances->values + (size_t)id * study->source->limbs;
}

static bool holds(const Study *study, uint32_t id, const Sum *least) {
    return is_enough(&(Roster){.least = least}, balance_of(study, id), study->source->limbs);
}

/* Those who hold at least `least`, or anything if that is NULL, whatever their labels. */
static bool list_holders(Context *cx, const Study *study, const Sum *least, Participants *list) {
    Roster roster = study_roster(study, study->specs);
    roster.least = least;
    Holdings holdings = {study->source->address_count, NULL, study->balances->values};
    return holdings_list(cx, &roster, &holdings, (Counting){0}, list);
}

/* Returns whether the listed holders reach the quorum in every cohort. */
static bool count_to_quorum(Context *cx, const Study *study, const Participants *list,
                            const Sum *quorum, Cohort *cohorts) {
    int limbs = study->source->limbs;
    const uint32_t *order = participants_order(cx, list, limbs);
    bool all_reach = true;
    for (size_t c = 0; order && c < COHORTS; c++) {
        Sum votes = {{0}};
        int64_t count = 0;
        bool reached = false;
        for (size_t i = 0; i < list->count && !reached; i++) {
            if (!is_counted(study->countings[c], study->marks[list->ids[order[i]]])) continue;
            sum_add(votes.limb, list->amounts + (size_t)order[i] * limbs, limbs);
            count++;
            reached = sum_compare(votes.limb, quorum->limb, WIDE_LIMBS) >= 0;
        }
        cohorts[c].nakamoto = reached ? count : NO_NUMBER;
        all_reach &= reached;
    }
    return all_reach;
}

enum { MOVED = 1, MINT_OR_BURN = 2 };

static void mark_movers(void *arg, const Transfers *batch) {
    uint8_t *marks = arg;
    const Transfers rows = *batch;
    for (size_t i = 0; i < rows.size; i++) {
        uint8_t from = marks[rows.from[i]], to = marks[rows.to[i]];
        if (from & to & MOVED || (from | to) & MINT_OR_BURN) continue;
        marks[rows.from[i]] = marks[rows.to[i]] = MOVED;
    }
}

/* By id; a listed address is MOVED if it is in a transfer that is no mint or burn. */
static const uint8_t *find_movers(Context *cx, const Study *study, const Participants *list) {
    uint8_t *marks = NEW(cx, uint8_t, study->source->address_count);
    if (!marks) return NULL;
    memset(marks, MOVED, study->source->address_count); /* so the others are never written */
    for (size_t i = 0; i < list->count; i++) marks[list->ids[i]] = 0;
    labels_mark(study->labels, "burn", marks, MINT_OR_BURN);
    labels_mark(study->labels, "mint", marks, MINT_OR_BURN);
    return source_scan(study->source, &study->selection, 0, mark_movers, marks) ? marks : NULL;
}

/* Returns the total of all balances, in tokens. */
static double count_holders(const Study *study, Cohort *cohorts) {
    const Source *source = study->source;
    Holdings all = {source->address_count, NULL, study->balances->values};
    size_t holders;
    Sum total = holdings_total(&all, source->limbs, &holders);
    const Label *labels = study->labels->items;
    for (size_t c = 0; c < COHORTS; c++) {
        cohorts[c].holders = (int64_t)holders;
        for (const Label *label = labels; label < labels + study->labels->count; label++)
            cohorts[c].holders -= !is_counted(study->countings[c], study->marks[label->id]) &&
                                  holds(study, label->id, NULL);
    }
    return sum_to_tokens(total.limb, source->limbs, source->decimals);
}

static void count_eligible(Context *cx, const Study *study, const Participants *list,
                           const Sum *threshold, Cohort *cohorts) {
    const Source *source = study->source;
    const uint8_t *moved = find_movers(cx, study, list);
    if (!moved) return;
    for (size_t c = 0; c < COHORTS; c++) {
        Cohort *cohort = &cohorts[c];
        Sum held = {{0}};
        cohort->eligible = cohort->inactive = 0;
        for (size_t i = 0; i < list->count; i++) {
            uint32_t id = list->ids[i];
            if (!is_counted(study->countings[c], study->marks[id]) || !holds(study, id, threshold))
                continue;
            cohort->eligible++;
            cohort->inactive += !(moved[id] & MOVED);
            sum_add(held.limb, balance_of(study, id), source->limbs);
        }
        if (!source->rows) cohort->inactive = NO_NUMBER;
        if (cohort->supply > 0)
            cohort->eligible_share =
                sum_to_tokens(held.limb, source->limbs, source->decimals) / cohort->supply;
    }
}

bool rules_measure(const Study *study, const Sum *quorum, const Sum *threshold,
                   Cohort cohorts[COHORTS]) {
    enum { SMALL_PART = 10000 }; /* of the quorum */
    Context *scratch = context_child(study->source->cx);
    if (!scratch) return false;
    for (size_t c = 0; c < COHORTS; c++)
        cohorts[c] = (Cohort){0, NO_NUMBER, NO_NUMBER, NO_NUMBER, NAN, NAN};
    double supply = fmax(count_holders(study, cohorts), study->source->total_supply);
    for (size_t c = 0; c < COHORTS; c++) cohorts[c].supply = supply;
    /* The large holders nearly always settle it, and sorting the others is most of the work. */
    Sum large = *quorum;
    words_divide(large.limb, WIDE_LIMBS, SMALL_PART);
    if (threshold && sum_compare(threshold->limb, large.limb, WIDE_LIMBS) < 0) large = *threshold;
    Participants list;
    if (list_holders(scratch, study, &large, &list)) {
        if (threshold) count_eligible(scratch, study, &list, threshold, cohorts);
        if (!count_to_quorum(scratch, study, &list, quorum, cohorts) &&
            list_holders(scratch, study, NULL, &list))
            count_to_quorum(scratch, study, &list, quorum, cohorts);
    }
    context_free(scratch);
    return !failed(study->source->cx);
}

/* By id, the mean share of outflow over the windows that a flow figure counts. */
static double *mean_shares(Context *cx, const Study *study, size_t *counted) {
    const Spec *spec = &study->specs[1];
    int limbs = study->source->limbs;
    double *shares = NEW_ZEROED(cx, double, study->source->address_count);
    FlowSummer summer = {cx, .address_count = study->source->transfer_ids};
    for (size_t window = 0; shares && window < study_window_count(study, spec); window++) {
        if (*counted && study_window_is_partial(study, spec, window)) break;
        Holdings sent;
        if (!keep_going(cx) || !study_holdings(study, spec, window, &summer, &sent)) return NULL;
        double total = sum_to_double(holdings_total(&sent, limbs, NULL).limb, limbs);
        for (size_t i = 0; total > 0 && i < sent.count; i++)
            shares[sent.ids ? sent.ids[i] : i] +=
                sum_to_double(sent.amounts + i * limbs, limbs) / total;
        *counted += total > 0;
    }
    for (uint32_t id = 0; shares && *counted && id < study->source->transfer_ids; id++)
        shares[id] /= (double)*counted;
    return shares;
}

static int larger_share_first(void *shares, uint32_t a, uint32_t b) {
    const double *of = shares;
    return (of[a] < of[b]) - (of[a] > of[b]);
}

/* At least the first `most` senders by share, ties by address. */
static uint32_t *rank_senders(Context *cx, Source *source, double *shares, size_t most,
                              size_t *count) {
    uint64_t *keys = NEW(cx, uint64_t, source->transfer_ids);
    uint32_t *ids = NEW(cx, uint32_t, source->transfer_ids);
    if (!keys || !ids) return NULL;
    size_t senders = 0;
    for (uint32_t id = 0; id < source->transfer_ids; id++) {
        keys[senders] = ~real_key(shares[id]);
        ids[senders] = id;
        senders += shares[id] > 0;
    }
    if (!sort_items(cx, keys, ids, senders)) return NULL;
    for (*count = MIN(most, senders); *count < senders && keys[*count] == keys[*count - 1];)
        ++*count;
    return source_sort_by_address(source, ids, *count, NULL) &&
                   sort_by(cx, ids, *count, larger_share_first, shares)
               ? ids
               : NULL;
}

static const size_t TIER_SIZES[ROUTING_TIERS] = {10, 25, 50, 100};

static RoutingTier measure_tier(Context *cx, const Study *study, const Sum *threshold,
                                const double *shares, const uint32_t *senders, size_t count) {
    const Source *source = study->source;
    RoutingTier tier = {.senders = (int64_t)count};
    double *balances = NEW(cx, double, count);
    for (size_t i = 0; balances && i < count; i++) {
        uint32_t id = senders[i];
        bool large = holds(study, id, threshold);
        bool eligible = large && is_counted(study->countings[0], study->marks[id]);
        tier.at_threshold += large;
        tier.overlap += eligible;
        tier.share += shares[id];
        tier.overlap_share += eligible ? shares[id] : 0;
        balances[i] = sum_to_tokens(balance_of(study, id), source->limbs, source->decimals);
    }
    tier.median_balance = balances ? quantile(cx, balances, count, 0.5) : NAN;
    tier.share = count ? fmin(tier.share, 1) : NAN;
    tier.overlap_share = count ? fmin(tier.overlap_share, 1) : NAN;
    return tier;
}

static void split_by_issuer(Context *cx, const Study *study, const double *shares,
                            const char *affiliates, Routing *routing) {
    const Labels *labels = study->labels;
    const Label *end = labels->items + labels->count;
    bool *affiliated = NEW(cx, bool, labels->entity_count);
    if (!affiliated) return;
    for (uint32_t entity = 0; entity < labels->entity_count; entity++) {
        const char *name = labels->entity_names[entity];
        affiliated[entity] = affiliates && *affiliates &&
                             text_equals(name, strnlen(name, strlen(affiliates)), affiliates);
    }
    for (const Label *label = labels->items; label < end; label++)
        if (label->entity != NO_ID && label_is(label, "issuer")) affiliated[label->entity] = true;
    routing->issuer_share = routing->affiliated_share = routing->unlabelled_share = 0;
    for (uint32_t id = 0; id < study->source->transfer_ids; id++) {
        if (shares[id] == 0) continue;
        const Label *label = labels_find(labels, id);
        if (label_is(label, "issuer"))
            routing->issuer_share += shares[id];
        else if (!label || label->entity == NO_ID)
            routing->unlabelled_share += shares[id];
        else if (affiliated[label->entity])
            routing->affiliated_share += shares[id];
    }
}

bool routing_measure(const Study *study, const Sum *threshold, const char *affiliates,
                     Routing *routing) {
    Source *source = study->source;
    Context *cx = context_child(source->cx);
    size_t windows = 0, count = 0;
    double *shares = cx ? mean_shares(cx, study, &windows) : NULL;
    const uint32_t *senders =
        shares ? rank_senders(cx, source, shares, TIER_SIZES[ROUTING_TIERS - 1], &count) : NULL;
    if (!senders) return false;
    *routing = (Routing){.issuer_share = NAN, .affiliated_share = NAN, .unlabelled_share = NAN};
    for (uint32_t id = 0; id < source->address_count; id++)
        routing->eligible +=
            is_counted(study->countings[0], study->marks[id]) && holds(study, id, threshold);
    for (size_t i = 0; i < ROUTING_TIERS; i++) {
        routing->tiers[i] =
            measure_tier(cx, study, threshold, shares, senders, MIN(count, TIER_SIZES[i]));
        routing->tiers[i].top = (int64_t)TIER_SIZES[i];
    }
    if (windows) split_by_issuer(cx, study, shares, affiliates, routing);
    context_free(cx);
    return !failed(source->cx);
}
