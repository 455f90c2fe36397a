/* How well dot products tell edges from other pairs, and the gradient of that:
 *
 *     mean over edges of softplus(-z_u . z_v)  +  mean over negatives of softplus(z_u . z_v) */
#pragma once

#include "learn/negatives.h"

typedef struct {
    const uint32_t *from, *to;
    float *slopes; /* of the loss, by each pair's dot product */
    size_t count;
} Pairs;

/* What all trainings on one graph share. */
typedef struct {
    Digraph edges;
    const uint32_t *tails;
    Negatives negatives;
} Objective;

/* Negatives avoid `known`, which includes `edges` and has its targets ascending. */
bool objective_init(Context *cx, const Digraph *edges, const Digraph *known, Objective *objective);

/* The pairs that start in one range of nodes. */
typedef struct {
    Pairs edges, negatives;
    uint32_t *drawn_from, *drawn_to;
    double loss;
} DecoderTask;

typedef struct {
    Context *cx;
    const Objective *objective;
    int width;  /* 8 or 16 */
    int owners; /* threads that share the adding up, a power of two; it changes no bit */
    bool wants_loss;
    uint32_t task_rows, task_count;
    DecoderTask *tasks;
} Decoder;

bool decoder_init(Context *cx, const Objective *objective, int width, int threads,
                  Decoder *decoder);
/* Draws negatives from `seed`, sets `gradient`, which has the shape of `embedding`, and sets `loss`
 * if `wants_loss`. O(nodes + edges). */
bool decoder_run(Decoder *decoder, uint64_t seed, const float *embedding, float *gradient,
                 double *loss);
