/* The long run of a flow, address by address. */
#pragma once

#include "graph/long_run.h"
#include "graph/triples.h"

typedef struct {
    const Flow *flow;
    const PairChain *pairs; /* NULL for the first order */
    LongRun run;
    /* By address. In the second order an address has several states: it belongs to the closed class
     * that gives it most, if any does, and has their total mass. */
    const uint32_t *class_of; /* NO_ID if it is not reached */
    const double *mass;       /* expected visits if its class is transient, else probability */
} Steady;

bool steady_solve(const Flow *flow, const PairChain *pairs, const Start *start, Steady *steady);

static inline bool steady_reaches(const Steady *steady, uint32_t address) {
    return steady->class_of[address] != NO_ID;
}

/* 0 for an address that is transient or not reached. */
static inline uint32_t steady_period(const Steady *steady, uint32_t address) {
    return steady_reaches(steady, address) ? steady->run.period[steady->class_of[address]] : 0;
}

static inline bool steady_absorbs(const Steady *steady, uint32_t address) {
    return steady->class_of[address] == steady->run.classes.count;
}

static inline double steady_probability(const Steady *steady, uint32_t address) {
    return steady_period(steady, address) ? steady->mass[address] : 0;
}

typedef struct {
    double probability;
    uint32_t size;  /* in addresses */
    uint32_t first; /* the address that sorts first */
} ClosedClass;

/* By class; only those of recurrent states are set. */
ClosedClass *steady_classes(const Steady *steady);

typedef struct {
    uint32_t all;
    uint32_t single_use; /* those with one sender and one recipient */
} Predecessors;

/* By address: the reached addresses that pay it. */
Predecessors *steady_predecessors(const Steady *steady);
/* By address: whether its class is closed only because transfers that leave it were cut away. */
bool *steady_censored(const Steady *steady);
