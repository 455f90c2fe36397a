/* A graph network of two layers, with its gradient and its optimiser:
 *
 *     H = ReLU(X W1 + b1)        output = A H W2 + b2 [+ H W3]
 *
 * A aggregates over neighbours. X has been aggregated already, since it never changes. H is never
 * stored: it is computed a block of rows at a time, and again on the way back. */
#pragma once

#include "graph/digraph.h"
#include "learn/points.h"

enum {
    OUTPUT_WIDTH = 16,
    MAX_SAGE_INPUTS = 7,
    SAGE_INPUT_WIDTH = 16, /* a node's own inputs, then from column 8 its neighbours' mean */
    SAGE_HIDDEN_WIDTH = 32,
    GCN_INPUT_WIDTH = 101, /* one-hot degrees, from 0 to 100 or more */
    GCN_HIDDEN_WIDTH = 16,
};

typedef struct {
    Digraph pattern;
    float *values;
} Sparse;

/* What all trainings on one graph share. */
typedef struct {
    bool is_sage;
    uint32_t node_count;
    int input_count;
    Points dense_inputs;  /* X of GraphSAGE */
    Sparse sparse_inputs; /* X of a GCN */
    Sparse aggregation, transposed;
} Wiring;

/* GraphSAGE: A averages over those who sent to a node. `features` has up to MAX_SAGE_INPUTS. */
bool wiring_sage(Context *cx, const Digraph *graph, Points features, Wiring *wiring);
/* A GCN on one-hot degrees, without W3. `graph` holds each edge both ways, and no loop. */
bool wiring_gcn(Context *cx, const Digraph *graph, Wiring *wiring);

/* Where each row-major matrix starts among the weights. */
typedef struct {
    int w1, b1, w2, b2, w3, count;
} WeightLayout;

typedef struct {
    Context *cx;
    const Wiring *wiring;
    WeightLayout layout;
    float *weights, *gradient;
    /* OUTPUT_WIDTH a node. The forward pass uses `output_gradient` as scratch. */
    float *output, *output_gradient;
    float *moments, *task_gradients;
    uint32_t task_rows, tasks;
    double decay[2]; /* Adam's two rates of forgetting, to the power of the steps taken */
} Encoder;

/* Draws the first weights: uniform by fan-in for GraphSAGE, Glorot's with no bias for a GCN. */
bool encoder_init(Context *cx, const Wiring *wiring, uint64_t seed, Encoder *encoder);
/* Sets `output`. O(nodes + edges), as is the next. */
bool encoder_forward(Encoder *encoder);
/* Sets `gradient` from `output_gradient`. */
bool encoder_backward(Encoder *encoder);
/* One step of Adam down `gradient`. */
void encoder_step(Encoder *encoder, double rate);

/* Rows are handled in blocks of this many, and arrays by node are padded to whole blocks. */
enum { BLOCK_ROWS = 32 };

static inline uint32_t padded_rows(uint32_t rows) {
    return (rows + BLOCK_ROWS - 1) / BLOCK_ROWS * BLOCK_ROWS;
}

/* How many rows make a task. It depends on the graph alone, and so do the sums over tasks. */
static inline uint32_t rows_per_task(uint32_t node_count) {
    return MAX(512, padded_rows(node_count / 256));
}
