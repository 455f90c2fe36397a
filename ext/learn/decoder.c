/* Each pair moves both its ends. Tails are moved by the task that scores the pair, and heads
 * afterwards by the thread that owns them, always in the order of the pairs. */
#include "learn/decoder.h"

#include "base/parallel.h"
#include "learn/encoder.h"
#include "learn/lanes.h"

#include <math.h>
#include <string.h>

enum {
    CHUNK = 256,     /* pairs whose rows stay in the nearest cache between passes */
    OWNED_ROWS = 64, /* owners take turns, with this many each */
    MOST_OWNERS = 8, /* each reads all the pairs */
};

typedef struct {
    const Decoder *decoder;
    uint64_t seed;
    const float *embedding;
    float *gradient;
} Pass;

bool objective_init(Context *cx, const Digraph *edges, const Digraph *known, Objective *objective) {
    *objective = (Objective){*edges, .tails = digraph_tails(cx, edges)};
    return objective->tails && negatives_init(cx, known, edges->edge_count, &objective->negatives);
}

bool decoder_init(Context *cx, const Objective *objective, int width, int threads,
                  Decoder *decoder) {
    const Digraph *edges = &objective->edges;
    uint32_t rows = rows_per_task(edges->node_count), count = groups_of(edges->node_count, rows);
    size_t room = negatives_room(&objective->negatives, MIN(rows, edges->node_count));
    *decoder = (Decoder){cx, objective, width, 1, false, rows, count, NEW(cx, DecoderTask, count)};
    while (2 * decoder->owners <= MIN(MIN(threads, MOST_OWNERS), (int)count)) decoder->owners *= 2;
    uint32_t *drawn = NEW(cx, uint32_t, 2 * room * count);
    float *slopes = NEW(cx, float, room *count + edges->edge_count);
    if (failed(cx)) return false;
    for (size_t task = 0; task < count; task++, drawn += 2 * room) {
        uint32_t first = edges->first[task * rows];
        uint32_t size = edges->first[MIN((task + 1) * rows, edges->node_count)] - first;
        decoder->tasks[task] =
            (DecoderTask){{objective->tails + first, edges->target + first, slopes, size},
                          {drawn, drawn + room, slopes + size, 0},
                          .drawn_from = drawn,
                          .drawn_to = drawn + room};
        slopes += size + room;
    }
    return true;
}

static inline Pairs chunk_at(Pairs pairs, size_t start) {
    return (Pairs){pairs.from + start, pairs.to + start, pairs.slopes + start,
                   MIN(CHUNK, pairs.count - start)};
}

ALWAYS_INLINE void dot_pairs(const float *embedding, size_t width, Pairs pairs, float *dots) {
    size_t i = 0;
    Lanes partial[LANES];
    for (; i + LANES <= pairs.count; i += LANES) {
        UNROLLED for (int lane = 0; lane < LANES; lane++)
            partial_dot(embedding + pairs.from[i + lane] * width,
                        embedding + pairs.to[i + lane] * width, (int)width, &partial[lane]);
        add_across(partial, &AT(dots + i));
    }
    if (i == pairs.count) return;
    Lanes last[LANES] = {{0}};
    for (size_t lane = 0; i + lane < pairs.count; lane++)
        partial_dot(embedding + pairs.from[i + lane] * width,
                    embedding + pairs.to[i + lane] * width, (int)width, &last[lane]);
    add_across(last, &AT(dots + i));
}

/* The sum of softplus(sign * dot), as max(x, 0) + ln(1 + e^-|x|): one logarithm serves a whole
 * product, since no factor is above 2. */
ALWAYS_INLINE double sum_softplus(const float *dots, size_t count, float sign) {
    const IntegerLanes lane_numbers = {0, 1, 2, 3, 4, 5, 6, 7};
    Lanes linear = SPREAD(0), product = SPREAD(1);
    for (size_t i = 0; i < count; i += LANES) {
        Lanes x = sign * AT(dots + i), above = KEEP_IF(x > 0, x), small = x - 2 * above;
        exponentiate(&small);
        linear += above;
        product *= 1 + KEEP_IF(lane_numbers < (int)(count - i), small);
    }
    double sum = 0, whole_product = 1;
    for (int lane = 0; lane < LANES; lane++) {
        sum += linear[lane];
        whole_product *= product[lane];
    }
    return sum + log(whole_product);
}

/* Sets the slopes of weight * softplus(sign * dot), moves the tails, and returns the loss. */
ALWAYS_INLINE double score_pairs(const Pass *pass, size_t width, Pairs all, float sign,
                                 double weight) {
    const float *embedding = pass->embedding;
    float *gradient = pass->gradient, scale = sign * (float)weight;
    _Alignas(64) float values[CHUNK];
    double loss = 0;
    for (size_t start = 0; start < all.count; start += CHUNK) {
        Pairs pairs = chunk_at(all, start);
        dot_pairs(embedding, width, pairs, values);
        if (pass->decoder->wants_loss) loss += weight * sum_softplus(values, pairs.count, sign);
        for (size_t i = 0; i < pairs.count; i += LANES) {
            Lanes odds = -sign * AT(values + i);
            exponentiate(&odds);
            AT(values + i) = scale / (1 + odds);
        }
        memcpy(pairs.slopes, values, pairs.count * sizeof *values);
        for (size_t i = 0; i < pairs.count; i++)
            add_scaled(gradient + pairs.from[i] * width, pairs.slopes[i],
                       embedding + pairs.to[i] * width, (int)width);
    }
    return loss;
}

ALWAYS_INLINE void score_task(const Pass *pass, size_t width, size_t number) {
    const Decoder *decoder = pass->decoder;
    const Objective *objective = decoder->objective;
    DecoderTask *task = &decoder->tasks[number];
    uint32_t begin = number * decoder->task_rows;
    uint32_t end = MIN(begin + decoder->task_rows, objective->edges.node_count);
    memset(pass->gradient + begin * width, 0, (end - begin) * width * sizeof(float));
    task->negatives.count =
        negatives_draw(&objective->negatives, begin, end, random_stream(pass->seed, number),
                       task->drawn_from, task->drawn_to);
    task->loss =
        score_pairs(pass, width, task->edges, -1, 1.0 / MAX(objective->edges.edge_count, 1));
    task->loss +=
        score_pairs(pass, width, task->negatives, 1, 1 / fmax(objective->negatives.expected, 1));
}

VECTORISED static void score(void *arg, size_t task, int worker) {
    (void)worker;
    const Pass *pass = arg;
    if (pass->decoder->width == LANES)
        score_task(pass, LANES, task);
    else
        score_task(pass, 2 * LANES, task);
}

ALWAYS_INLINE void move_owned(const Pass *pass, size_t width, Pairs all, uint32_t owner) {
    const float *embedding = pass->embedding;
    float *gradient = pass->gradient;
    uint32_t mask = (pass->decoder->owners - 1) * OWNED_ROWS, owned[CHUNK] = {0};
    for (size_t start = 0; start < all.count; start += CHUNK) {
        Pairs pairs = chunk_at(all, start);
        size_t count = mask ? 0 : pairs.count;
        for (size_t i = 0; mask && i < pairs.count; i++) {
            owned[count] = i;
            count += (pairs.to[i] & mask) == owner * OWNED_ROWS;
        }
        for (size_t k = 0; k < count; k++) {
            size_t i = mask ? owned[k] : k;
            add_scaled(gradient + pairs.to[i] * width, pairs.slopes[i],
                       embedding + pairs.from[i] * width, (int)width);
        }
    }
}

VECTORISED static void move_heads(void *arg, size_t owner, int worker) {
    (void)worker;
    const Pass *pass = arg;
    const Decoder *decoder = pass->decoder;
    for (size_t i = 0; i < 2 * (size_t)decoder->task_count && keep_going(decoder->cx); i++) {
        Pairs pairs = i % 2 ? decoder->tasks[i / 2].negatives : decoder->tasks[i / 2].edges;
        if (decoder->width == LANES)
            move_owned(pass, LANES, pairs, owner);
        else
            move_owned(pass, 2 * LANES, pairs, owner);
    }
}

bool decoder_run(Decoder *decoder, uint64_t seed, const float *embedding, float *gradient,
                 double *loss) {
    Pass pass = {decoder, seed, embedding, gradient};
    if (!parallel_for(decoder->cx, decoder->task_count, score, &pass)) return false;
    *loss = 0;
    for (uint32_t task = 0; task < decoder->task_count; task++) *loss += decoder->tasks[task].loss;
    return parallel_for(decoder->cx, decoder->owners, move_heads, &pass);
}
