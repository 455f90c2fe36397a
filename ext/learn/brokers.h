/* Unlabelled addresses that look like infrastructure, and controls to test them against. */
#pragma once

#include "learn/representation.h"

typedef struct {
    uint32_t count;
    const bool *core, *labelled;
    const double *balances, *counterparties, *betweenness;
} Candidates;

/* Arrays by node. */
typedef struct {
    bool *eligible;    /* unlabelled, at most the median balance, busy and on some shortest path */
    bool *broker;      /* eligible, and in the top 1% of all nodes by `ensemble` */
    double *ensemble;  /* the mean over runs of rank / nodes */
    double *frequency; /* the share of runs that would have chosen it alone */
    double *probability, *probability_sd; /* that an eligible node is core; NULL by a measure */
} Brokers;

/* Scores by a classifier of the core nodes, fitted to each run of `representation`. */
bool brokers_by_classifier(Context *cx, const Candidates *candidates,
                           const Representation *representation, Brokers *brokers);
/* Scores by a plain measure. */
bool brokers_by_measure(Context *cx, const Candidates *candidates, const double *measure,
                        Brokers *brokers);

typedef enum { ARM_MATCHED, ARM_UNMATCHED, ARM_ANCHOR, ARMS } Arm;

typedef struct {
    uint32_t node, broker; /* the broker that it was matched to, or NO_ID */
    Arm arm;
} Control;

/* A shuffled list of sizes[arm] of each arm: eligible non-brokers with the counterparties nearest
 * to a broker's, others of them at random, and brokers. A size is first lowered to what there is.
 */
Control *draw_controls(Context *cx, const Candidates *candidates, const Brokers *brokers,
                       uint64_t seed, uint32_t sizes[ARMS]);
