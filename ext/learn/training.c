#include "learn/training.h"

#include "base/parallel.h"
#include "learn/lanes.h"

#include <math.h>
#include <string.h>

enum { QUANTILE_BITS = 12, QUANTILES = 1 << QUANTILE_BITS, MAX_LOG_DEVIATION = 10 };

bool model_sage(Context *cx, const Digraph *graph, Points features, Model *model) {
    model->kind = MODEL_SAGE;
    return wiring_sage(cx, graph, features, &model->wiring) &&
           objective_init(cx, graph, graph, &model->objective);
}

bool model_autoencoder(Context *cx, ModelKind kind, const Digraph *once, const Digraph *both_ways,
                       Model *model) {
    model->kind = kind;
    return wiring_gcn(cx, both_ways, &model->wiring) &&
           objective_init(cx, once, both_ways, &model->objective);
}

/* Noise is one of these evenly spaced quantiles, at a tenth of the cost of an exact normal draw.
 * Newton's method finds each from the one before. */
static void tabulate_normal(float *quantiles) {
    double x = 0;
    for (int i = QUANTILES / 2; i < QUANTILES; i++) {
        for (int step = 0; step < 4; step++)
            x -= (erfc(-x / M_SQRT2) / 2 - (i + 0.5) / QUANTILES) * sqrt(2 * M_PI) * exp(x * x / 2);
        quantiles[i] = (float)x;
        quantiles[QUANTILES - 1 - i] = (float)-x;
    }
}

static bool start_latent(Context *cx, Training *training) {
    size_t cells = (size_t)training->model->wiring.node_count * LATENT_WIDTH;
    training->noise = NEW_ZEROED(cx, float, cells);
    training->latent = NEW(cx, float, cells);
    training->latent_gradient = NEW(cx, float, cells);
    training->quantiles = NEW(cx, float, QUANTILES);
    training->divergences = NEW_ZEROED(cx, double, training->encoder.tasks);
    if (failed(cx)) return false;
    tabulate_normal(training->quantiles);
    return true;
}

bool training_start(Context *cx, const Model *model, uint64_t seed, int threads,
                    Training *training) {
    bool sage = model->kind == MODEL_SAGE;
    *training = (Training){model, .random = random_stream(seed, 1)};
    return encoder_init(cx, &model->wiring, seed, &training->encoder) &&
           decoder_init(cx, &model->objective, sage ? OUTPUT_WIDTH : LATENT_WIDTH, threads,
                        &training->decoder) &&
           (sage || start_latent(cx, training)) && encoder_forward(&training->encoder);
}

static void draw_noise(const float *quantiles, Random random, float *noise, size_t count) {
    for (size_t i = 0; i < count; i += 4) {
        uint64_t bits = random_bits(&random);
        UNROLLED for (int k = 0; k < 4; k++) noise[i + k] =
            quantiles[(bits >> k * QUANTILE_BITS) % QUANTILES];
    }
}

ALWAYS_INLINE void read_deviation(const float *output, Lanes *logarithm, Lanes *deviation) {
    *logarithm = AT(output + LATENT_WIDTH);
    clamp_lanes(logarithm, -INFINITY, MAX_LOG_DEVIATION);
    *deviation = *logarithm;
    exponentiate(deviation);
}

/* z = mean + deviation * noise. Without noise, that is the plain auto-encoder. */
VECTORISED static void sample_latent(void *arg, size_t task, int worker) {
    (void)worker;
    const Training training = *(const Training *)arg;
    size_t begin = task * training.encoder.task_rows;
    size_t end = MIN(begin + training.encoder.task_rows, training.model->wiring.node_count);
    if (training.model->kind == MODEL_VGAE)
        draw_noise(training.quantiles, random_stream(training.noise_seed, task),
                   training.noise + begin * LATENT_WIDTH, (end - begin) * LATENT_WIDTH);
    Lanes twice_divergence = SPREAD(0);
    for (size_t node = begin; node < end; node++) {
        const float *output = training.encoder.output + node * OUTPUT_WIDTH;
        Lanes mean = AT(output), logarithm, deviation;
        read_deviation(output, &logarithm, &deviation);
        AT(training.latent + node * LATENT_WIDTH) =
            mean + deviation * AT(training.noise + node * LATENT_WIDTH);
        twice_divergence += mean * mean + deviation * deviation - 1 - 2 * logarithm;
    }
    training.divergences[task] = 0;
    for (int lane = 0; lane < LANES; lane++)
        training.divergences[task] += twice_divergence[lane] / 2;
}

/* The loss has the nodes' mean divergence from the prior, over the number of nodes once more. */
static double divergence_weight(const Model *model) {
    double nodes = model->wiring.node_count;
    return model->kind == MODEL_VGAE ? 1 / (nodes * nodes) : 0;
}

VECTORISED static void back_through_latent(void *arg, size_t task, int worker) {
    (void)worker;
    const Training training = *(const Training *)arg;
    size_t begin = task * training.encoder.task_rows;
    size_t end = MIN(begin + training.encoder.task_rows, training.model->wiring.node_count);
    float weight = (float)divergence_weight(training.model);
    for (size_t node = begin; node < end; node++) {
        const float *output = training.encoder.output + node * OUTPUT_WIDTH;
        float *gradient = training.encoder.output_gradient + node * OUTPUT_WIDTH;
        Lanes slope = AT(training.latent_gradient + node * LATENT_WIDTH), logarithm, deviation;
        read_deviation(output, &logarithm, &deviation);
        Lanes by_logarithm = slope * deviation * AT(training.noise + node * LATENT_WIDTH) +
                             weight * (deviation * deviation - 1);
        AT(gradient) = slope + weight * AT(output);
        AT(gradient + LATENT_WIDTH) = KEEP_IF(logarithm < (float)MAX_LOG_DEVIATION, by_logarithm);
    }
}

static bool decode_latent(Training *training, uint64_t seed, double *loss) {
    Context *cx = training->encoder.cx;
    uint32_t tasks = training->encoder.tasks;
    training->noise_seed = random_bits(&training->random);
    if (!parallel_for(cx, tasks, sample_latent, training) ||
        !decoder_run(&training->decoder, seed, training->latent, training->latent_gradient, loss))
        return false;
    for (uint32_t task = 0; task < tasks; task++)
        *loss += divergence_weight(training->model) * training->divergences[task];
    return parallel_for(cx, tasks, back_through_latent, training);
}

bool training_gradient(Training *training, double *loss) {
    Encoder *encoder = &training->encoder;
    uint64_t seed = random_bits(&training->random);
    double unread, *total = loss ? loss : &unread;
    training->decoder.wants_loss = loss != NULL;
    bool decoded = training->model->kind == MODEL_SAGE
                       ? decoder_run(&training->decoder, seed, encoder->output,
                                     encoder->output_gradient, total)
                       : decode_latent(training, seed, total);
    return decoded && encoder_backward(encoder);
}

bool training_epoch(Training *training, double rate, double *loss) {
    if (!training_gradient(training, loss)) return false;
    encoder_step(&training->encoder, rate);
    return encoder_forward(&training->encoder);
}

void training_embedding(const Training *training, Points embedding) {
    for (size_t node = 0; node < embedding.count; node++)
        for (int j = 0; j < embedding.width; j += LANES)
            AT(point(embedding, node) + j) = AT(training->encoder.output + node * OUTPUT_WIDTH + j);
}

bool check_convergence(Context *cx, Points embedding) {
    return points_are_tame(embedding) || fail(cx, "training diverged; lower learning_rate");
}
