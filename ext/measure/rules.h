/* The rule layer: who can meet a quorum or make a proposal, and whether they also route funds. */
#pragma once

#include "measure/outcomes.h"

enum { COHORTS = 3 };

typedef struct {
    int64_t holders;
    int64_t nakamoto;           /* the fewest that reach the quorum; NO_NUMBER if none do */
    int64_t eligible, inactive; /* NO_NUMBER without a threshold; the latter, without transfers */
    double eligible_share;
    double supply; /* its denominator, in tokens */
} Cohort;

/* For a study of COHORTS balance specifications that has been read. `threshold` may be NULL. */
bool rules_measure(const Study *study, const Sum *quorum, const Sum *threshold,
                   Cohort cohorts[COHORTS]);

enum { ROUTING_TIERS = 4 };

/* Shares are of outflow, and are means over the windows. */
typedef struct {
    int64_t top, senders; /* how many were asked for, and how many there are */
    int64_t overlap;      /* those that are eligible */
    int64_t at_threshold; /* likewise, but counting those that do not vote */
    double share, overlap_share;
    double median_balance; /* in tokens */
} RoutingTier;

typedef struct {
    RoutingTier tiers[ROUTING_TIERS];
    int64_t eligible;
    double issuer_share, affiliated_share, unlabelled_share; /* NaN if nothing was sent */
} Routing;

/* For a study that has been read, of balances without those who do not vote and then of outflows.
 * An affiliate shares an entity with an issuer address, or has one that starts with `affiliates`,
 * which may be NULL. */
bool routing_measure(const Study *study, const Sum *threshold, const char *affiliates,
                     Routing *routing);
