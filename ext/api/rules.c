/* rule_layer and rule_routing_overlap. */
#include "measure/rules.h"

#include "api/spec_arguments.h"
#include "base/text.h"

#include <math.h>

static const char *const COHORT_NAMES[COHORTS] = {"everyone", "voting", "voting, non-custodial"};

static const char *kinds_argument(Call *call, const char *name) {
    return excluding_parse(call->cx, LAYER_BALANCE, argument_text(call, name));
}

static const char *join_kinds(Context *cx, const char *a, const char *b) {
    if (strcmp(a, "none") == 0) return b;
    return strcmp(b, "none") == 0 ? a : text_format(cx, "%s+%s", a, b);
}

static const char *cohort_note(const Study *study, size_t index, const Cohort *cohort) {
    Text notes = {.cx = study->source->cx};
    if (cohort->holders && cohort->nakamoto == NO_NUMBER)
        text_add(&notes, "all of them together fall short of the quorum");
    if (cohort->eligible != NO_NUMBER && cohort->inactive == NO_NUMBER)
        text_add_note(&notes, "there are no transfers to tell who is inactive; import them");
    text_add_note(&notes, outcome_note(study, index, study->balances, cohort->holders > 0,
                                       source_note(study->source)));
    return notes.chars;
}

static void rule_layer(Call *call) {
    const char *non_voting = kinds_argument(call, "non_voting");
    const char *custodial = kinds_argument(call, "custodial");
    if (!non_voting || !custodial) return;
    const Spec specs[COHORTS] = {
        {LAYER_BALANCE, .excluding = "none"},
        {LAYER_BALANCE, .excluding = non_voting},
        {LAYER_BALANCE, .excluding = join_kinds(call->cx, non_voting, custodial)}};
    if (argument_real(call, "quorum") == 0)
        context_fail(call->cx, SQLITE_ERROR, "quorum must be more than 0 tokens");
    Study *study = failed(call->cx) ? NULL : call_study_of_kinds(call, specs, COHORTS);
    if (!study || !call_read_study(call, study)) return;
    const char *least = argument_text(call, "proposal_threshold");
    const Sum *quorum = source_units(study->source, argument_text(call, "quorum"));
    const Sum *threshold = least ? source_units(study->source, least) : NULL;
    Cohort cohorts[COHORTS];
    if (failed(call->cx) || !rules_measure(study, quorum, threshold, cohorts)) return;
    for (size_t i = 0; i < COHORTS; i++) {
        result_add_row(call);
        put_text(call, "cohort", COHORT_NAMES[i]);
        put_integer(call, "nakamoto", cohorts[i].nakamoto);
        put_integer(call, "eligible", cohorts[i].eligible);
        put_real(call, "eligible_share", cohorts[i].eligible_share);
        put_integer(call, "inactive", cohorts[i].inactive);
        put_integer(call, "holders", cohorts[i].holders);
        put_real(call, "supply", cohorts[i].supply);
        put_text(call, "note", cohort_note(study, i, &cohorts[i]));
    }
}

static void add_tier(Call *call, const Routing *routing, const RoutingTier *tier) {
    double doubtful = routing->affiliated_share + routing->unlabelled_share;
    result_add_row(call);
    put_integer(call, "top_n", tier->top);
    put_integer(call, "senders", tier->senders);
    put_real(call, "routing_share", tier->share);
    put_integer(call, "eligible", routing->eligible);
    put_integer(call, "overlap", tier->overlap);
    put_real(call, "overlap_share", tier->overlap_share);
    put_integer(call, "at_threshold", tier->at_threshold);
    put_real(call, "median_balance", tier->median_balance);
    put_real(call, "revocable_low", routing->issuer_share);
    put_real(call, "revocable_high",
             isnan(doubtful) ? NAN : fmin(routing->issuer_share + doubtful, 1));
    put_real(call, "affiliated_share", routing->affiliated_share);
    put_real(call, "unlabelled_share", routing->unlabelled_share);
}

static void routing_overlap(Call *call) {
    Spec specs[] = {{LAYER_BALANCE, .excluding = kinds_argument(call, "non_voting")},
                    {LAYER_FLOW, .excluding = "burn", .direction = FLOW_OUT}};
    if (failed(call->cx) ||
        !period_parse(call->cx, argument_text(call, "period"), &specs[1].period))
        return;
    Study *study = call_study(call, specs, COUNT_OF(specs), 0);
    if (!study || !call_read_study(call, study)) return;
    const Sum *threshold = source_units(study->source, argument_text(call, "proposal_threshold"));
    Routing routing;
    if (!threshold ||
        !routing_measure(study, threshold, argument_text(call, "affiliates"), &routing))
        return;
    Text notes = {.cx = call->cx};
    text_add_note(&notes, outcome_note(study, 0, study->balances, true, NULL));
    text_add_note(&notes, outcome_note(study, 1, NULL, routing.tiers[0].senders > 0, NULL));
    for (size_t i = 0; i < ROUTING_TIERS; i++) add_tier(call, &routing, &routing.tiers[i]);
    result_notes(call, &notes);
}

// clang-format off
#define THRESHOLD_HELP "the tokens needed to make a proposal"
#define RULE_ARGUMENTS                                                                             \
    SINCE_ARGUMENT, UNTIL_ARGUMENT, LABELS_ARGUMENT, BALANCES_ARGUMENT, LEDGER_ARGUMENT,           \
    {"non_voting", ARGUMENT_TEXT, "label kinds or tags that cannot vote, joined by +, or none",    \
     .fallback = "burn+issuer"}
// clang-format on

static const Argument RULE_LAYER_ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"quorum", ARGUMENT_TOKENS, "the tokens needed to pass a vote", .required = true},
    {"proposal_threshold", ARGUMENT_TOKENS, THRESHOLD_HELP, .required = false},
    RULE_ARGUMENTS,
    {"custodial", ARGUMENT_TEXT, "label kinds or tags that hold for others",
     .fallback = "exchange"},
    {NULL},
};

static const Column RULE_LAYER_COLUMNS[] = {
    {"cohort", COLUMN_TEXT, "'everyone', 'voting' or 'voting, non-custodial'"},
    {"nakamoto", COLUMN_INTEGER, "the fewest addresses that reach the quorum; NULL if none do"},
    {"eligible", COLUMN_INTEGER, "addresses at or above the proposal threshold"},
    {"eligible_share", COLUMN_REAL, "what they hold, over supply"},
    {"inactive", COLUMN_INTEGER, "those of them in no transfer, mints and burns aside"},
    {"holders", COLUMN_INTEGER, "addresses in the cohort"},
    {"supply", COLUMN_REAL, "all balances together, or the ledger's total_supply if that is more"},
    {"note", COLUMN_TEXT, "why there is no figure, or what could mislead"},
    {NULL},
};

static const Argument OVERLAP_ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"proposal_threshold", ARGUMENT_TOKENS, THRESHOLD_HELP, .required = true},
    RULE_ARGUMENTS,
    {"period", ARGUMENT_TEXT, "shares of outflow are means over these: " PERIOD_CHOICES,
     .fallback = "week"},
    {"affiliates", ARGUMENT_TEXT, "entities whose name starts with this are the issuer's",
     .required = false},
    {NULL},
};

static const Column OVERLAP_COLUMNS[] = {
    {"top_n", COLUMN_INTEGER, "10, 25, 50 or 100 senders, by mean share of outflow"},
    {"senders", COLUMN_INTEGER, "how many there are, which may be fewer"},
    {"routing_share", COLUMN_REAL, "their share of outflow"},
    {"eligible", COLUMN_INTEGER, "all voting addresses at or above the threshold"},
    {"overlap", COLUMN_INTEGER, "those among the top senders"},
    {"overlap_share", COLUMN_REAL, "their share of outflow"},
    {"at_threshold", COLUMN_INTEGER, "top senders at or above the threshold, voting or not"},
    {"median_balance", COLUMN_REAL, "of the top senders, in tokens"},
    {"revocable_low", COLUMN_REAL, "the share of all outflow that issuer addresses send"},
    {"revocable_high", COLUMN_REAL, "that and the next two together"},
    {"affiliated_share", COLUMN_REAL, "sent by other addresses of the issuer's entities"},
    {"unlabelled_share", COLUMN_REAL, "sent by addresses with no entity"},
    {"note", COLUMN_TEXT, "why there is no figure, or what could mislead"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"rule_layer", "How few holders can meet a quorum, and how many can make a proposal.",
     "SELECT cohort, nakamoto, eligible FROM rule_layer('sample', 400000, 25000)",
     RULE_LAYER_ARGUMENTS, RULE_LAYER_COLUMNS, .run = rule_layer},
    {"rule_routing_overlap", "Whether those who can make proposals are also the largest senders.",
     "SELECT top_n, overlap, routing_share FROM rule_routing_overlap('sample', 25000)",
     OVERLAP_ARGUMENTS, OVERLAP_COLUMNS, .run = routing_overlap},
    {NULL},
};

const FunctionGroup RULE_FUNCTIONS = {"Rule layer", .tables = TABLES};
