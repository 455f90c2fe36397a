/* Holds the training kernels against their definitions. Each loss is written out here once more, in
 * double precision, and differentiated numerically. Prints the name and the error of each check. */
#include "base/parallel.h"
#include "learn/logistic.h"
#include "learn/node2vec.h"
#include "learn/procrustes.h"
#include "learn/training.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 1100, WIDTH = OUTPUT_WIDTH };

static Context *cx;
static Random dice;

static void *must(void *result) {
    if (!failed(cx)) return result;
    fprintf(stderr, "%s\n", context_message(cx));
    exit(1);
}

static double softplus(double x) {
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

static double dot(const double *a, const double *b, int width) {
    double sum = 0;
    for (int j = 0; j < width; j++) sum += a[j] * b[j];
    return sum;
}

static Points random_points(uint32_t count, int width) {
    Points points = points_new(cx, count, width);
    must(NULL);
    for (uint32_t row = 0; row < count; row++)
        for (int j = 0; j < width; j++) point(points, row)[j] = (float)(2 * random_real(&dice) - 1);
    return points;
}

static double *widen(const float *values, size_t count) {
    double *wide = must(NEW(cx, double, count));
    for (size_t i = 0; i < count; i++) wide[i] = values[i];
    return wide;
}

typedef double Loss(const void *arg, const double *parameters);

static double slope(Loss *loss, const void *arg, double *parameters, int which) {
    const double step = 1e-6, was = parameters[which];
    parameters[which] = was + step;
    double above = loss(arg, parameters);
    parameters[which] = was - step;
    double below = loss(arg, parameters);
    parameters[which] = was;
    return (above - below) / (2 * step);
}

/* The worst error over every `stride`th parameter, relative to the steepest slope. */
static double gradient_error(Loss *loss, const void *arg, double *parameters,
                             const double *gradient, int count, int stride) {
    double worst = 0, steepest = 0;
    for (int i = 0; i < count; i += stride) {
        double expected = slope(loss, arg, parameters, i), error = fabs(gradient[i] - expected);
        if (isnan(error)) return INFINITY;
        worst = fmax(worst, error);
        steepest = fmax(steepest, fabs(expected));
    }
    return worst / steepest;
}

static bool linked[MOST_NODES][MOST_NODES];

/* Node 0 is a hub, and the last node has no edge. */
static void draw_links(uint32_t count, bool symmetric) {
    memset(linked, 0, sizeof linked);
    for (uint32_t i = 0; i < 3 * count; i++) {
        uint32_t a = i % 6 ? random_below(&dice, count - 1) : 0, b = random_below(&dice, count - 1);
        linked[a][b] = !symmetric || a != b;
        if (symmetric) linked[b][a] = linked[a][b];
    }
}

static Digraph graph_of_links(uint32_t count, bool upwards_only) {
    Digraph graph = {count, 0, NEW_ZEROED(cx, uint32_t, count + 1), NEW(cx, uint32_t, 6 * count)};
    must(NULL);
    for (uint32_t a = 0; a < count; graph.first[++a] = graph.edge_count)
        for (uint32_t b = upwards_only ? a : 0; b < count; b++)
            if (linked[a][b]) graph.target[graph.edge_count++] = b;
    return graph;
}

typedef struct {
    Digraph graph, edges; /* those that pass messages, and those in the loss */
    Points features;
    Model model;
    Training training;
} Case;

typedef double Rows[MOST_NODES][SAGE_HIDDEN_WIDTH];

static void aggregate(const Case *c, Rows from, Rows to) {
    static int senders[MOST_NODES];
    const Digraph *graph = &c->graph;
    bool sage = c->model.kind == MODEL_SAGE;
    memset(senders, 0, sizeof senders);
    for (uint32_t edge = 0; edge < graph->edge_count; edge++) senders[graph->target[edge]]++;
    for (uint32_t v = 0; v < graph->node_count; v++)
        for (int j = 0; j < SAGE_HIDDEN_WIDTH; j++)
            to[v][j] = sage ? 0 : from[v][j] / (senders[v] + 1);
    for (uint32_t u = 0; u < graph->node_count; u++) {
        for (uint32_t edge = graph->first[u]; edge < graph->first[u + 1]; edge++) {
            uint32_t v = graph->target[edge];
            double share = 1 / (sage ? senders[v] : sqrt((senders[u] + 1.0) * (senders[v] + 1)));
            for (int j = 0; j < SAGE_HIDDEN_WIDTH; j++) to[v][j] += share * from[u][j];
        }
    }
}

static void add_product(const Case *c, Rows from, int depth, const double *weights, int width,
                        Rows to) {
    for (uint32_t v = 0; v < c->graph.node_count; v++)
        for (int k = 0; k < depth; k++)
            for (int j = 0; j < width; j++) to[v][j] += from[v][k] * weights[k * width + j];
}

static void encode(const Case *c, const double *weights, Rows output) {
    static Rows inputs, mixed, hidden;
    WeightLayout at = c->training.encoder.layout;
    bool sage = c->model.kind == MODEL_SAGE;
    int width = sage ? SAGE_HIDDEN_WIDTH : GCN_HIDDEN_WIDTH, depth = sage ? MAX_SAGE_INPUTS : width;
    uint32_t count = c->graph.node_count;
    for (uint32_t v = 0; v < count; v++) {
        const double *one_hot = weights + MIN(out_degree(&c->graph, v), 100) * (sage ? 0 : width);
        for (int j = 0; j < depth; j++) inputs[v][j] = sage ? point(c->features, v)[j] : one_hot[j];
    }
    aggregate(c, inputs, mixed);
    for (uint32_t v = 0; v < count; v++)
        for (int j = 0; j < width; j++)
            hidden[v][j] = weights[at.b1 + j] + (sage ? 0 : mixed[v][j]);
    if (sage) add_product(c, inputs, depth, weights, width, hidden);
    if (sage) add_product(c, mixed, depth, weights + SAGE_INPUT_WIDTH / 2 * width, width, hidden);
    for (uint32_t v = 0; v < count; v++) {
        for (int j = 0; j < width; j++) hidden[v][j] = MAX(hidden[v][j], 0);
        memcpy(output[v], weights + at.b2, WIDTH * sizeof(double));
    }
    aggregate(c, hidden, mixed);
    add_product(c, mixed, width, weights + at.w2, WIDTH, output);
    if (sage) add_product(c, hidden, width, weights + at.w3, WIDTH, output);
}

/* With the negatives and the noise that the training drew last. */
static double model_loss(const void *arg, const double *weights) {
    static Rows z;
    const Case *c = arg;
    const Decoder *decoder = &c->training.decoder;
    int width = c->model.kind == MODEL_SAGE ? WIDTH : LATENT_WIDTH;
    double loss = 0, count = c->graph.node_count;
    encode(c, weights, z);
    for (uint32_t v = 0; c->model.kind == MODEL_VGAE && v < c->graph.node_count; v++) {
        for (int j = 0; j < width; j++) {
            double deviation = exp(fmin(z[v][width + j], 10)), mean = z[v][j];
            loss -= (1 + 2 * log(deviation) - mean * mean - deviation * deviation) /
                    (2 * count * count);
            z[v][j] += deviation * c->training.noise[v * width + j];
        }
    }
    for (uint32_t u = 0; u < c->edges.node_count; u++)
        for (uint32_t edge = c->edges.first[u]; edge < c->edges.first[u + 1]; edge++)
            loss += softplus(-dot(z[u], z[c->edges.target[edge]], width)) / c->edges.edge_count;
    for (const DecoderTask *task = decoder->tasks; task < decoder->tasks + decoder->task_count;
         task++)
        for (size_t i = 0; i < task->negatives.count; i++)
            loss += softplus(dot(z[task->negatives.from[i]], z[task->negatives.to[i]], width)) /
                    c->model.objective.negatives.expected;
    return loss;
}

/* Adam's first step is the rate itself, against the slope. */
static double first_step_error(Encoder *encoder) {
    double worst = 0, *before = widen(encoder->weights, encoder->layout.count);
    encoder_step(encoder, 0.01);
    for (int i = 0; i < encoder->layout.count; i++) {
        double step = 0.01 * encoder->gradient[i] / (fabsf(encoder->gradient[i]) + 1e-8);
        worst = fmax(worst, fabs(before[i] - step - encoder->weights[i]) / 0.01);
    }
    return worst;
}

static void check_model(const char *name, ModelKind kind, uint32_t count, int stride) {
    draw_links(count, kind != MODEL_SAGE);
    Case c = {graph_of_links(count, false), graph_of_links(count, kind != MODEL_SAGE),
              .features = random_points(count, MAX_SAGE_INPUTS)};
    if (kind == MODEL_SAGE)
        model_sage(cx, &c.graph, c.features, &c.model);
    else
        model_autoencoder(cx, kind, &c.edges, &c.graph, &c.model);
    Encoder *encoder = &c.training.encoder;
    double loss = 0;
    training_start(cx, must(&c.model), 7, thread_count(cx), &c.training);
    training_gradient(must(&c.training), NULL);
    printf("%s-%u-adam %g\n", name, count, first_step_error(must(encoder)));
    encoder_forward(encoder);
    for (int epoch = 0; epoch < 5; epoch++) training_epoch(&c.training, 0.01, NULL);
    training_gradient(&c.training, &loss);
    int size = encoder->layout.count;
    double *weights = widen(encoder->weights, size), *gradient = widen(encoder->gradient, size);
    printf("%s-%u-loss %g\n", name, count, fabs(loss / model_loss(&c, weights) - 1));
    printf("%s-%u-gradient %g\n", name, count,
           gradient_error(model_loss, &c, weights, gradient, size, stride));
}

enum { WORDS = 9, OUTPUTS = WORDS * WIDTH };
/* With a context and a negative that come twice, and a negative that is the centre itself. */
static const uint32_t CONTEXTS[] = {0, 3, 3, 8, 2}, TARGETS[1 + NEGATIVES] = {2, 5, 2, 7, 7, 0};

static double skipgram_loss(const void *arg, const double *vectors) {
    (void)arg;
    double loss = 0;
    for (size_t i = 0; i < COUNT_OF(CONTEXTS); i++) {
        for (size_t j = 0; j < COUNT_OF(TARGETS); j++) {
            double score =
                dot(vectors + CONTEXTS[i] * WIDTH, vectors + OUTPUTS + TARGETS[j] * WIDTH, WIDTH);
            loss += j == 0 ? softplus(-score) : TARGETS[j] == TARGETS[0] ? 0 : softplus(score);
        }
    }
    return loss;
}

static void check_skipgram(void) {
    float *vectors = random_points(2 * WORDS, WIDTH).cells;
    double *before = widen(vectors, 2 * OUTPUTS), gradient[2 * OUTPUTS];
    skipgram_step(vectors, vectors + OUTPUTS, CONTEXTS, COUNT_OF(CONTEXTS), TARGETS, 0.5f);
    for (int i = 0; i < 2 * OUTPUTS; i++) gradient[i] = (before[i] - vectors[i]) / 0.5;
    printf("skipgram-gradient %g\n",
           gradient_error(skipgram_loss, NULL, before, gradient, 2 * OUTPUTS, 1));
}

enum { SAMPLES = 201, POSITIVES = 17 };

static double logistic_loss(const void *arg, const double *coefficients) {
    const Points *points = arg;
    double loss = dot(coefficients, coefficients, points->width) / 2;
    for (uint32_t row = 0; row < SAMPLES; row++) {
        double score = coefficients[points->width];
        for (int j = 0; j < points->width; j++) score += coefficients[j] * point(*points, row)[j];
        loss += row < POSITIVES ? SAMPLES / (2.0 * POSITIVES) * softplus(-score)
                                : SAMPLES / (2.0 * (SAMPLES - POSITIVES)) * softplus(score);
    }
    return loss;
}

/* The objective is convex, so its minimum is where no slope is left. Later rows must not count. */
static void check_logistic(const char *name, float separation) {
    Points points = random_points(SAMPLES + 30, 5);
    bool positive[SAMPLES + 30], used[SAMPLES + 30];
    for (uint32_t row = 0; row < points.count; row++) {
        used[row] = row < SAMPLES;
        positive[row] = row < POSITIVES || !used[row];
        if (row < POSITIVES) *point(points, row) += separation;
    }
    double *coefficients = must(logistic_fit(cx, points, positive, used)), steepest = 0;
    for (int j = 0; j <= points.width; j++)
        steepest += fabs(slope(logistic_loss, &points, coefficients, j));
    printf("logistic-%s %g\n", name, steepest);
}

/* Turns a copy through many planes and reflects it. Rows that are no anchors must come back too. */
static void check_procrustes(void) {
    enum { COUNT = 90 };
    Points reference = random_points(COUNT, WIDTH), points = points_copy(cx, reference);
    uint32_t partners[COUNT];
    must(NULL);
    for (uint32_t row = 0; row < COUNT; row++) {
        float *cells = point(points, row);
        partners[row] = row % 3 ? row : NO_ID;
        cells[0] = -cells[0];
        for (int turn = 1; turn < 50; turn++) {
            float *a = cells + turn % WIDTH, *b = cells + (turn * 7 + 3) % WIDTH, x = *a, y = *b;
            *a = (float)(x * cos(turn) - y * sin(turn));
            *b = (float)(x * sin(turn) + y * cos(turn));
        }
    }
    Residuals residuals;
    procrustes_align(cx, points, reference, partners, &residuals);
    must(NULL);
    printf("procrustes-rows %g\n",
           sqrt(square_distance(points.cells, reference.cells, COUNT * WIDTH)));
    printf("procrustes-residual %g\n", residuals.after / residuals.before);
}

/* Prints how many draws broke a rule, and the spread of each pair's count over Poisson's. */
static void check_negatives(void) {
    enum { COUNT = 45, CUT = 19, ROUNDS = 4000 };
    static uint32_t from[COUNT * COUNT], to[COUNT * COUNT], seen[COUNT][COUNT];
    draw_links(COUNT, false);
    Digraph graph = graph_of_links(COUNT, false);
    Negatives negatives;
    negatives_init(cx, &graph, graph.edge_count, &negatives);
    int broken = 0, pairs = 0;
    double total = 0, squares = 0;
    for (int round = 0; round < ROUNDS; round++) {
        size_t count = negatives_draw(must(&negatives), 0, CUT, random_stream(round, 0), from, to);
        count += negatives_draw(&negatives, CUT, COUNT, random_stream(round, 1), from + count,
                                to + count);
        for (size_t i = 0; i < count; i++, total++) {
            broken += from[i] == to[i] || linked[from[i]][to[i]];
            broken += i && from[i] * COUNT + to[i] <= from[i - 1] * COUNT + to[i - 1];
            seen[from[i]][to[i]]++;
        }
    }
    for (int a = 0; a < COUNT; a++)
        for (int b = 0; b < COUNT; b++) pairs += a != b && !linked[a][b];
    for (int a = 0; a < COUNT; a++)
        for (int b = 0; b < COUNT; b++)
            if (a != b && !linked[a][b]) squares += pow(seen[a][b] - total / pairs, 2);
    printf("negatives-broken %d\nnegatives-spread %g\n", broken, squares / total);
    printf("negatives-count %g\n", fabs(total / ROUNDS / negatives.expected - 1));
    printf("negatives-wanted %g\n", fabs(negatives.expected / graph.edge_count - 1));
}

/* From 0 to 1, a walk goes back with weight 1/p, to 2, which 0 pays too, with 1, and to 3 with 1/q.
 */
static void check_walks(void) {
    uint32_t first[] = {0, 2, 5, 5, 5}, target[] = {1, 2, 0, 2, 3}, walk[WALK_LENGTH];
    Digraph graph = {4, 5, first, target};
    Walker walker = {&graph, .p = 0.25, .q = 2};
    double counts[4] = {0}, expected[4] = {4 / 5.5, 0, 1 / 5.5, 0.5 / 5.5}, total = 0, error = 0;
    while (total < 100000) {
        if (walk_from(&walker, 0, &dice, walk) < 3) continue;
        counts[walk[2]]++;
        total++;
    }
    for (int node = 0; node < 4; node++) error += fabs(counts[node] / total - expected[node]);
    printf("walk-bias %g\n", error);
}

int main(void) {
    static const char *const NAMES[] = {
        [MODEL_VGAE] = "vgae", [MODEL_GAE] = "gae", [MODEL_SAGE] = "sage"};
    if (!(cx = context_new(&(Host){.threads = 2}))) return 1;
    dice = random_stream(1, 0);
    for (ModelKind kind = 0; kind < COUNT_OF(NAMES); kind++) {
        check_model(NAMES[kind], kind, 45, 1);
        check_model(NAMES[kind], kind, MOST_NODES, 23);
    }
    check_skipgram();
    check_logistic("overlapping", 0.5f);
    check_logistic("separable", 40);
    check_procrustes();
    check_negatives();
    check_walks();
    context_free(cx);
    return 0;
}
