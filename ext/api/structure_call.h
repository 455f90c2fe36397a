/* What the functions on graph structure and learned roles share: which graph they measure. */
#pragma once

#include "api/result.h"
#include "graph/structure.h"
#include "source/labels.h"

#define STRUCTURE_TOPIC "Graph structure"

typedef struct {
    Source *source;
    Selection selection; /* `since`, `until` and `min_amount`, without mint and burn records */
    StructureOptions options;
    Structure structure;
} GraphCall;

/* For a Selection on the call's source: bans mint sources and burn addresses at these ends. */
uint8_t *ban_makers(Call *call, uint8_t ends);
/* Opens the source and reads the arguments below, but builds no structure: for functions that
 * build one for each window. `parts` are EDGE_ flags, and `columns` further WITH_ flags. */
GraphCall *graph_select(Call *call, unsigned parts, unsigned columns);
/* graph_select, then builds the structure. NULL on failure. */
GraphCall *graph_open(Call *call, unsigned parts);
/* The same with the weights that the argument `weight` names; they are NULL for `none`. */
GraphCall *graph_open_weighted(Call *call);
/* By node, in tokens, at `until`, as `balances` says. NULL on failure, and also when the data
 * cannot give balances: then the call has not failed, and `*note` names the cause and remedy.
 * Otherwise `*note` is what could mislead, or NULL. */
double *graph_balances(Call *call, const GraphCall *graph, const char **note);
/* Gives the result one row for each node, and its `address` column. */
void result_nodes(Call *call, const Structure *structure);

#define TOP_N_ARGUMENT                                                                             \
    {                                                                                              \
        "top_n", ARGUMENT_INTEGER,                                                                 \
            "keep the largest weak component among this many most active addresses; default: the " \
            "whole graph",                                                                         \
            .low = 1, .high = 4e9                                                                  \
    }
#define MERGE_ARGUMENT                                                                             \
    {                                                                                              \
        "merge", ARGUMENT_CHOICE, "add a pair's amounts, or keep that of its last row as stored",  \
            .choices = "sum|last"                                                                  \
    }
/* In this order, after a function's leading arguments. */
#define STRUCTURE_ARGUMENTS GRAPH_ARGUMENTS, LABELS_ARGUMENT, LEDGER_ARGUMENT
#define GRAPH_ARGUMENTS                                                                            \
    TOP_N_ARGUMENT, SINCE_ARGUMENT, UNTIL_ARGUMENT, MIN_AMOUNT_ARGUMENT, MERGE_ARGUMENT
#define PIVOTS_ARGUMENT(default_text)                                                              \
    {                                                                                              \
        "pivots", ARGUMENT_INTEGER, "senders from which betweenness is estimated; 0 is exact",     \
            .fallback = (default_text), .high = 4e9                                                \
    }
#define NOTE_COLUMN                                                                                \
    { "note", COLUMN_TEXT, "what could mislead" }
