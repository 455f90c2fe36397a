#include "learn/encoder.h"

#include "base/parallel.h"
#include "base/random.h"
#include "learn/lanes.h"

#include <math.h>
#include <string.h>

enum { WIDEST = SAGE_HIDDEN_WIDTH };

/* The kernels take `sage` as a constant, so that each model gets loops of fixed length. */
static inline int hidden_width(bool sage) {
    return sage ? SAGE_HIDDEN_WIDTH : GCN_HIDDEN_WIDTH;
}

static inline WeightLayout layout_of(bool sage) {
    int hidden = hidden_width(sage);
    int b1 = (sage ? SAGE_INPUT_WIDTH : GCN_INPUT_WIDTH) * hidden, w2 = b1 + hidden;
    int b2 = w2 + hidden * OUTPUT_WIDTH, w3 = b2 + OUTPUT_WIDTH;
    return (WeightLayout){0, b1, w2, b2, w3, w3 + (sage ? hidden * OUTPUT_WIDTH : 0)};
}

static void draw_uniform(Random *random, double limit, float *weights, int count) {
    for (int i = 0; i < count; i++) weights[i] = (float)((2 * random_real(random) - 1) * limit);
}

static void draw_weights(const Encoder *encoder, Random random) {
    WeightLayout at = encoder->layout;
    float *weights = encoder->weights;
    int inputs = encoder->wiring->input_count;
    if (encoder->wiring->is_sage) {
        draw_uniform(&random, 1 / sqrt(inputs), weights, at.w2);
        draw_uniform(&random, 1 / sqrt(SAGE_HIDDEN_WIDTH), weights + at.w2, at.count - at.w2);
    } else { /* the output is two layers side by side: means and deviations */
        draw_uniform(&random, sqrt(6.0 / (inputs + GCN_HIDDEN_WIDTH)), weights, at.b1);
        draw_uniform(&random, sqrt(6.0 / (GCN_HIDDEN_WIDTH + OUTPUT_WIDTH / 2.0)), weights + at.w2,
                     at.b2 - at.w2);
    }
}

bool encoder_init(Context *cx, const Wiring *wiring, uint64_t seed, Encoder *encoder) {
    WeightLayout layout = layout_of(wiring->is_sage);
    uint32_t task_rows = rows_per_task(wiring->node_count);
    size_t cells = (size_t)padded_rows(wiring->node_count) * OUTPUT_WIDTH;
    size_t tasks = groups_of(wiring->node_count, task_rows);
    *encoder = (Encoder){cx,
                         wiring,
                         layout,
                         .weights = NEW_ZEROED(cx, float, layout.count),
                         .gradient = NEW(cx, float, layout.count),
                         .output = NEW(cx, float, cells),
                         .output_gradient = NEW(cx, float, cells),
                         .moments = NEW_ZEROED(cx, float, 2 * (size_t)layout.count),
                         .task_gradients = NEW(cx, float, tasks *layout.count),
                         .task_rows = task_rows,
                         .tasks = tasks,
                         .decay = {1, 1}};
    if (failed(cx)) return false;
    draw_weights(encoder, random_stream(seed, 0));
    return true;
}

/* Adds one row of matrix x dense to `sum`. Both are OUTPUT_WIDTH wide. */
ALWAYS_INLINE void add_sparse_row(const Sparse *matrix, uint32_t row, const float *dense,
                                  float *sum) {
    const uint32_t *columns = matrix->pattern.target;
    const float *values = matrix->values;
    Lanes low = SPREAD(0), high = SPREAD(0);
    for (size_t i = matrix->pattern.first[row], end = matrix->pattern.first[row + 1]; i < end;
         i++) {
        const float *other = dense + (size_t)columns[i] * OUTPUT_WIDTH;
        low += values[i] * AT(other);
        high += values[i] * AT(other + LANES);
    }
    AT(sum) += low;
    AT(sum + LANES) += high;
}

ALWAYS_INLINE void repeat_row(const float *row, int width, float *block) {
    for (int i = 0; i < BLOCK_ROWS; i++)
        UNROLLED for (int j = 0; j < width; j += LANES) AT(block + i * width + j) = AT(row + j);
}

ALWAYS_INLINE void add_rows(const float *block, int width, float *sum) {
    for (int j = 0; j < width; j += LANES) {
        Lanes even = SPREAD(0), odd = SPREAD(0);
        for (int i = 0; i < BLOCK_ROWS; i += 2) {
            even += AT(block + i * width + j);
            odd += AT(block + (i + 1) * width + j);
        }
        AT(sum + j) += even + odd;
    }
}

static inline uint32_t rows_in_block(const Wiring *wiring, uint32_t start) {
    return MIN(BLOCK_ROWS, wiring->node_count - start);
}

static inline uint32_t task_end(const Encoder *encoder, size_t task) {
    return MIN((task + 1) * encoder->task_rows, encoder->wiring->node_count);
}

ALWAYS_INLINE void compute_hidden(const Encoder *encoder, bool sage, uint32_t start,
                                  float *hidden) {
    _Static_assert((int)GCN_HIDDEN_WIDTH == OUTPUT_WIDTH, "add_sparse_row serves both layers");
    const Wiring *wiring = encoder->wiring;
    int width = hidden_width(sage);
    repeat_row(encoder->weights + layout_of(sage).b1, width, hidden);
    if (sage)
        multiply(ROWS_OF(point(wiring->dense_inputs, start), SAGE_INPUT_WIDTH), encoder->weights,
                 BLOCK_ROWS, LANES + MAX_SAGE_INPUTS, width, true, hidden);
    for (uint32_t i = 0; !sage && i < rows_in_block(wiring, start); i++)
        add_sparse_row(&wiring->sparse_inputs, start + i, encoder->weights, hidden + i * width);
    for (int i = 0; i < BLOCK_ROWS * width; i += LANES)
        AT(hidden + i) = KEEP_IF(AT(hidden + i) > 0, AT(hidden + i));
}

/* Leaves H W2 in the scratch array, and the rest of the second layer in `output`. */
ALWAYS_INLINE void project_rows(const Encoder *encoder, bool sage, size_t task) {
    _Alignas(64) float hidden[BLOCK_ROWS * WIDEST];
    WeightLayout at = layout_of(sage);
    int width = hidden_width(sage);
    const float *weights = encoder->weights;
    for (size_t start = task * encoder->task_rows; start < task_end(encoder, task);
         start += BLOCK_ROWS) {
        float *output = encoder->output + start * OUTPUT_WIDTH;
        compute_hidden(encoder, sage, start, hidden);
        multiply(ROWS_OF(hidden, width), weights + at.w2, BLOCK_ROWS, width, OUTPUT_WIDTH, false,
                 encoder->output_gradient + start * OUTPUT_WIDTH);
        repeat_row(weights + at.b2, OUTPUT_WIDTH, output);
        if (sage)
            multiply(ROWS_OF(hidden, width), weights + at.w3, BLOCK_ROWS, width, OUTPUT_WIDTH, true,
                     output);
    }
}

VECTORISED static void project(void *arg, size_t task, int worker) {
    (void)worker;
    const Encoder *encoder = arg;
    if (encoder->wiring->is_sage)
        project_rows(encoder, true, task);
    else
        project_rows(encoder, false, task);
}

VECTORISED static void aggregate(void *arg, size_t task, int worker) {
    (void)worker;
    const Encoder encoder = *(const Encoder *)arg;
    const Sparse matrix = encoder.wiring->aggregation;
    for (size_t row = task * encoder.task_rows, end = task_end(&encoder, task); row < end; row++)
        add_sparse_row(&matrix, row, encoder.output_gradient, encoder.output + row * OUTPUT_WIDTH);
}

bool encoder_forward(Encoder *encoder) {
    return parallel_for(encoder->cx, encoder->tasks, project, encoder) &&
           parallel_for(encoder->cx, encoder->tasks, aggregate, encoder);
}

typedef struct {
    const Encoder *encoder;
    _Alignas(64) float w2[OUTPUT_WIDTH * WIDEST], w3[OUTPUT_WIDTH * WIDEST]; /* transposed */
} Backward;

/* Adds a block's part of the gradient of W2, b2 and W3, and sets `slope` to that of H. */
ALWAYS_INLINE void back_through_output(const Backward *pass, bool sage, uint32_t start,
                                       const float *hidden, float *gradient, float *slope) {
    const float *all = pass->encoder->output_gradient, *own = all + (size_t)start * OUTPUT_WIDTH;
    const Wiring wiring = *pass->encoder->wiring;
    WeightLayout at = layout_of(sage);
    int width = hidden_width(sage);
    _Alignas(64) float passed[BLOCK_ROWS * OUTPUT_WIDTH];
    memset(passed, 0, sizeof passed);
    for (uint32_t i = 0; i < rows_in_block(&wiring, start); i++)
        add_sparse_row(&wiring.transposed, start + i, all, passed + i * OUTPUT_WIDTH);
    add_rows(own, OUTPUT_WIDTH, gradient + at.b2);
    multiply(COLUMNS_OF(hidden, width), passed, width, BLOCK_ROWS, OUTPUT_WIDTH, true,
             gradient + at.w2);
    multiply(ROWS_OF(passed, OUTPUT_WIDTH), pass->w2, BLOCK_ROWS, OUTPUT_WIDTH, width, false,
             slope);
    if (!sage) return;
    multiply(COLUMNS_OF(hidden, width), own, width, BLOCK_ROWS, OUTPUT_WIDTH, true,
             gradient + at.w3);
    multiply(ROWS_OF(own, OUTPUT_WIDTH), pass->w3, BLOCK_ROWS, OUTPUT_WIDTH, width, true, slope);
}

ALWAYS_INLINE void back_through_hidden(const Wiring *wiring, bool sage, uint32_t start,
                                       const float *hidden, float *slope, float *gradient) {
    const Sparse inputs = wiring->sparse_inputs;
    int width = hidden_width(sage);
    for (int i = 0; i < BLOCK_ROWS * width; i += LANES)
        AT(slope + i) = KEEP_IF(AT(hidden + i) > 0, AT(slope + i));
    add_rows(slope, width, gradient + layout_of(sage).b1);
    if (sage)
        multiply(COLUMNS_OF(point(wiring->dense_inputs, start), SAGE_INPUT_WIDTH), slope,
                 SAGE_INPUT_WIDTH, BLOCK_ROWS, width, true, gradient);
    for (uint32_t row = 0; !sage && row < rows_in_block(wiring, start); row++) {
        const uint32_t *first = inputs.pattern.first + start + row;
        for (uint32_t i = first[0], end = first[1]; i < end; i++)
            add_scaled(gradient + inputs.pattern.target[i] * width, inputs.values[i],
                       slope + row * width, width);
    }
}

ALWAYS_INLINE void differentiate_rows(const Backward *pass, bool sage, size_t task) {
    const Encoder *encoder = pass->encoder;
    _Alignas(64) float hidden[BLOCK_ROWS * WIDEST], slope[BLOCK_ROWS * WIDEST];
    float *gradient = encoder->task_gradients + task * encoder->layout.count;
    memset(gradient, 0, encoder->layout.count * sizeof *gradient);
    for (size_t start = task * encoder->task_rows; start < task_end(encoder, task);
         start += BLOCK_ROWS) {
        compute_hidden(encoder, sage, start, hidden);
        back_through_output(pass, sage, start, hidden, gradient, slope);
        back_through_hidden(encoder->wiring, sage, start, hidden, slope, gradient);
    }
}

VECTORISED static void differentiate(void *arg, size_t task, int worker) {
    (void)worker;
    const Backward *pass = arg;
    if (pass->encoder->wiring->is_sage)
        differentiate_rows(pass, true, task);
    else
        differentiate_rows(pass, false, task);
}

static void transpose(const float *matrix, int rows, float *transposed) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < OUTPUT_WIDTH; j++)
            transposed[j * rows + i] = matrix[i * OUTPUT_WIDTH + j];
}

VECTORISED static void add_task_gradients(const Encoder *encoder) {
    int count = encoder->layout.count;
    memset(encoder->gradient, 0, count * sizeof(float));
    for (size_t task = 0; task < encoder->tasks; task++)
        for (int i = 0; i < count; i += LANES)
            AT(encoder->gradient + i) += AT(encoder->task_gradients + task * count + i);
}

bool encoder_backward(Encoder *encoder) {
    Backward pass = {.encoder = encoder};
    bool sage = encoder->wiring->is_sage;
    size_t rows = encoder->wiring->node_count;
    memset(encoder->output_gradient + rows * OUTPUT_WIDTH, 0,
           (padded_rows(rows) - rows) * OUTPUT_WIDTH * sizeof(float));
    transpose(encoder->weights + encoder->layout.w2, hidden_width(sage), pass.w2);
    if (sage) transpose(encoder->weights + encoder->layout.w3, hidden_width(sage), pass.w3);
    if (!parallel_for(encoder->cx, encoder->tasks, differentiate, &pass)) return false;
    add_task_gradients(encoder);
    return true;
}

void encoder_step(Encoder *encoder, double rate) {
    int count = encoder->layout.count;
    float *mean = encoder->moments, *square = mean + count, *weights = encoder->weights;
    float step = (float)(rate / (1 - (encoder->decay[0] *= 0.9)));
    float correction = (float)(1 / (1 - (encoder->decay[1] *= 0.999)));
    for (int i = 0; i < count; i++) {
        float slope = encoder->gradient[i];
        mean[i] = 0.9f * mean[i] + 0.1f * slope;
        square[i] = 0.999f * square[i] + 0.001f * slope * slope;
        weights[i] -= step * mean[i] / (sqrtf(square[i] * correction) + 1e-8f);
    }
}
