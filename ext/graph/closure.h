/* How much of what a set of addresses sends stays among them. */
#pragma once

#include "graph/components.h"
#include "graph/edge_index.h"
#include "graph/flow.h"

typedef struct {
    const Flow *flow;
    EdgeIndex index;
    uint32_t address_count; /* those with an edge */
    uint32_t sender_count;
    double *sent; /* by address: the total weight of its row */
    bool *marks;  /* by address; all false between calls */
} Closure;

bool closure_init(Closure *closure, const Flow *flow);
/* The mean, over the distinct `members`, of the probability of a step to another of them. One that
 * sends nothing counts as 0. Each member costs the lesser of its degree and `size`. */
double closure_score(Closure *closure, const uint32_t *members, uint32_t size);
/* The score over that of a chain whose every step is equally likely. */
double closure_lift(const Closure *closure, double score, uint32_t size);
/* The mean score of all sets of this size. */
double closure_baseline(const Closure *closure, uint32_t size);

/* Candidates for recirculation are the strong components of the edges that pass these tests. */
typedef struct {
    int64_t min_count;
    double min_probability;
    bool mutual;          /* the way back must have min_count too */
    const bool *eligible; /* by address; NULL for all */
} LinkRule;

/* The flow must have counts. Most of the components are single addresses. */
bool closure_candidates(const Closure *closure, const LinkRule *rule, Components *candidates);
