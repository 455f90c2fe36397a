/* GraphSAGE and the graph auto-encoders: an encoder, trained to give back the graph's edges. */
#pragma once

#include "learn/decoder.h"
#include "learn/encoder.h"

typedef enum { MODEL_VGAE, MODEL_GAE, MODEL_SAGE } ModelKind;

enum { LATENT_WIDTH = 8 }; /* of an auto-encoder */

/* What all trainings on one graph share. */
typedef struct {
    ModelKind kind;
    Wiring wiring;
    Objective objective;
} Model;

/* The graphs must outlive the model, and their targets be ascending. */
bool model_sage(Context *cx, const Digraph *graph, Points features, Model *model);
/* `once` holds each undirected edge in one direction, and `both_ways` in both. */
bool model_autoencoder(Context *cx, ModelKind kind, const Digraph *once, const Digraph *both_ways,
                       Model *model);

typedef struct {
    const Model *model;
    Encoder encoder;
    Decoder decoder;
    Random random;
    /* Auto-encoders. An output is LATENT_WIDTH means, then as many logarithms of deviations. */
    float *noise, *latent, *latent_gradient, *quantiles;
    double *divergences;
    uint64_t noise_seed;
} Training;

/* Draws the first weights and encodes. `threads` is how many this training can count on. */
bool training_start(Context *cx, const Model *model, uint64_t seed, int threads,
                    Training *training);
/* Draws negatives and noise, and sets the encoder's gradient. `loss` may be NULL. */
bool training_gradient(Training *training, double *loss);
/* training_gradient, a step of Adam, and a new encoding. O(nodes + edges). */
bool training_epoch(Training *training, double rate, double *loss);
/* The present embedding, without noise, into points of OUTPUT_WIDTH or LATENT_WIDTH. */
void training_embedding(const Training *training, Points embedding);
/* Fails if training has left numbers that are not tame. */
bool check_convergence(Context *cx, Points embedding);
