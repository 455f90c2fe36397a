/* A way to give each node a vector, in one or more runs: trained, or at hand already. */
#pragma once

#include "learn/node2vec.h"
#include "learn/training.h"

/* 0 stands for the method's default. */
typedef struct {
    int epochs;
    double rate;
} Schedule;

typedef struct {
    int runs;
    uint64_t seed; /* of the first run; the others count up from it */
    /* One of these three is set. */
    const Points *given; /* by run */
    const Model *sage;
    Walker walker;
    Schedule schedule;
    const char *task; /* for the progress bar */
} Representation;

/* `cx` and, unless it was given, the embedding last only until this returns. */
typedef void RunVisitor(void *arg, Context *cx, int run, Points embedding);

/* Visits every run, on any thread and several at once. */
bool representation_visit(Context *cx, const Representation *representation, RunVisitor *visit,
                          void *arg);
/* Every run's embedding, in the memory of `cx`. */
const Points *representation_collect(Context *cx, const Representation *representation);
