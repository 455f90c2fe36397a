/* node2vec: skip-gram with negative sampling, on random walks along the edges. */
#pragma once

#include "base/random.h"
#include "graph/digraph.h"
#include "learn/meter.h"
#include "learn/points.h"

enum { NODE2VEC_WIDTH = 16, WALK_LENGTH = 80, WINDOW = 10, NEGATIVES = 5 };

typedef struct {
    const Digraph *graph; /* targets ascending */
    double p, q; /* a step back weighs 1/p, one to a payee of the last node 1, any other 1/q */
} Walker;

/* Writes a walk from `start`, which ends early at a node with no edge, and returns its length. */
int walk_from(const Walker *walker, uint32_t start, Random *random, uint32_t walk[WALK_LENGTH]);

/* One step up the log-likelihood of a window. Each of up to 2 * WINDOW `contexts`, rows of
 * `inputs`, should pick targets[0], a row of `outputs`, and not the other targets. */
void skipgram_step(float *inputs, float *outputs, const uint32_t *contexts, int context_count,
                   const uint32_t targets[1 + NEGATIVES], float rate);

/* How often one training calls meter_step. */
size_t node2vec_steps(const Digraph *graph, int passes);
/* Ten walks from each node, read `passes` times while the rate falls to nearly nothing. Walks are
 * made again for each pass, so memory is O(nodes). */
bool node2vec(Context *cx, const Walker *walker, int passes, double rate, uint64_t seed,
              Meter *meter, Points embedding);
