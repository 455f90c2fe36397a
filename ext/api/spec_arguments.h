/* The arguments that make a specification, for every function that takes one. */
#pragma once

#include "api/result.h"
#include "measure/outcomes.h"

// clang-format off
#define SPEC_ARGUMENTS                                                                             \
    {"layer", ARGUMENT_CHOICE, "what is held, or what is moved", .choices = "balance|flow"},       \
    {"population", ARGUMENT_CHOICE,                                                                \
     "balance: every holder, or those in a transfer between since and until",                      \
     .choices = "all|active"},                                                                     \
    {"excluding", ARGUMENT_TEXT,                                                                   \
     "none, or label kinds or tags joined by +; by default none for balance and burn for flow",    \
     .required = false},                                                                           \
    {"period", ARGUMENT_TEXT, "flows and series: " PERIOD_CHOICES, .fallback = "week"},                        \
    {"direction", ARGUMENT_CHOICE, "flow: credit senders or recipients", .choices = "out|in"},     \
    {"unit", ARGUMENT_CHOICE, "count addresses, or merge those of one entity",                     \
     .choices = "address|entity"},                                                                 \
    SINCE_ARGUMENT, UNTIL_ARGUMENT, MIN_AMOUNT_ARGUMENT, LABELS_ARGUMENT, BALANCES_ARGUMENT,       \
    LEDGER_ARGUMENT

#define FIGURE_COLUMNS                                                                             \
    {"participants", COLUMN_NUMERIC, "addresses or entities with a positive amount"},              \
    {"total", COLUMN_REAL, "their amount, in tokens"},                                             \
    {"gini", COLUMN_REAL, "from 0 to 1"},                                                          \
    {"hhi", COLUMN_REAL, "from 0 to 10,000"},                                                      \
    {"nakamoto", COLUMN_NUMERIC, "the fewest participants with at least half"},                    \
    {"top10_share", COLUMN_REAL, "the share of the ten largest"},                                  \
    {"top1pct_share", COLUMN_REAL, "the share of the largest 1%, rounded up"},                     \
    {"band", COLUMN_TEXT, "the HHI's band in the 2023 US merger guidelines"},                      \
    {"band_2010", COLUMN_TEXT, "its band in those of 2010"},                                       \
    {"label_coverage", COLUMN_REAL, "the share of addresses that have an entity"}
// clang-format on

/* Reads SPEC_ARGUMENTS. */
Spec *call_spec(Call *call);
/* Opens the source, with `columns` besides what the specifications need, and its labels and dates.
 * The study has yet to be read. */
Study *call_study(Call *call, const Spec *specs, size_t count, unsigned columns);
/* The same with only the labels of specs_kinds, which are quicker to find. */
Study *call_study_of_kinds(Call *call, const Spec *specs, size_t count);
/* Reads it; a refusal is an error. */
bool call_read_study(Call *call, Study *study);
/* All of that for the call's own specification. */
Study *call_single_study(Call *call, unsigned columns);
/* Sets FIGURE_COLUMNS in the current row. */
void put_figures(Call *call, const Figures *figures);
/* Sets the columns `participant` and `name`. */
void result_participants(Call *call, const Study *study, const uint32_t *ids);
