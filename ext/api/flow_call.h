/* What the fund-flow functions share: which transfers count, and where the funds start. */
#pragma once

#include "api/result.h"
#include "graph/flow.h"

#define FLOW_TOPIC "Fund flow"

/* Opens the source with these WITH_ flags too, and selects the transfers by `weight`, `since`,
 * `until`, `min_amount`, `within`, `outside` and `labels`. NULL on failure. */
Flow *flow_open(Call *call, unsigned columns);
/* From `start`, which must be given, and `unknown`. They ascend. */
bool flow_seeds(Call *call, const Flow *flow, Start *start, Text *notes);
/* flow_build, with room for the seeds. Without `start`, they are every address in the flow. */
bool flow_build_from(Call *call, Flow *flow, unsigned parts, Start *start, Text *notes);

#define START_ARGUMENT                                                                             \
    {                                                                                              \
        "start", ARGUMENT_TEXT, "a set of addresses, optionally weighted; default: all, equally",  \
            .required = false                                                                      \
    }
#define SEEDS_ARGUMENT                                                                             \
    { "start", ARGUMENT_TEXT, "a set of addresses", .required = true }
#define UNKNOWN_ARGUMENT                                                                           \
    {                                                                                              \
        "unknown", ARGUMENT_CHOICE, "what to do about addresses in start that the source lacks",   \
            .choices = "error|skip"                                                                \
    }
#define FLOW_WEIGHT_ARGUMENT                                                                       \
    { "weight", ARGUMENT_CHOICE, "what a step is in proportion to", .choices = "count|amount" }
/* In this order, after a function's leading arguments. */
#define FLOW_ARGUMENTS                                                                             \
    SINCE_ARGUMENT, UNTIL_ARGUMENT,                                                                \
        {"min_amount", ARGUMENT_TOKENS,                                                            \
         "leave out transfers below this many tokens; 0 keeps those of zero", .required = false},  \
    {                                                                                              \
        "within", ARGUMENT_TEXT, "a set of addresses: only the transfers among them count",        \
            .required = false                                                                      \
    }
#define FLOW_NOTE_COLUMN                                                                           \
    { "note", COLUMN_TEXT, "what could mislead" }
