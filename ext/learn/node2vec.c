/* Other threads walk and draw while one learns, so the order of the steps never varies. The
 * contexts of a centre share its negatives: the expected gradient is word2vec's, at a third of the
 * work. */
#include "learn/node2vec.h"

#include "base/parallel.h"
#include "learn/lanes.h"
#include "learn/shuffle.h"
#include "learn/sorted_graph.h"

#include <math.h>
#include <string.h>

enum { WALKS_PER_NODE = 10, WALKS_PER_BATCH = 128, TARGETS = 1 + NEGATIVES };
enum { WIDTH = NODE2VEC_WIDTH };
enum { STREAM_START, STREAM_WALKS, STREAM_DRAWS };

static const double LAST_RATE = 0.0001, FREQUENT = 0.001;

static double step_weight(const Walker *walker, uint32_t previous, uint32_t next) {
    if (next == previous) return 1 / walker->p;
    return sorted_edge(walker->graph, previous, next) != NO_ID ? 1 : 1 / walker->q;
}

int walk_from(const Walker *walker, uint32_t start, Random *random, uint32_t walk[WALK_LENGTH]) {
    const Digraph *graph = walker->graph;
    bool biased = walker->p != 1 || walker->q != 1;
    double heaviest = 1 / MIN(MIN(walker->p, walker->q), 1);
    int length = 1;
    for (uint32_t node = walk[0] = start; length < WALK_LENGTH; walk[length++] = node) {
        uint32_t degree = out_degree(graph, node);
        const uint32_t *choices = graph->target + graph->first[node];
        if (!degree) break;
        do node = choices[random_below(random, degree)];
        while (biased && length > 1 && degree > 1 &&
               random_real(random) * heaviest >= step_weight(walker, walk[length - 2], node));
    }
    return length;
}

typedef struct {
    float *inputs, *outputs;
    const uint32_t *contexts, *targets;
    int size;
    _Alignas(64) float before[TARGETS][WIDTH]; /* the targets' vectors */
    float steps[2 * WINDOW][LANES];            /* by context and target */
} Window;

ALWAYS_INLINE float *context_row(const Window *window, int i) {
    return window->inputs + (size_t)window->contexts[i] * WIDTH;
}

/* A negative that is the centre itself is skipped. */
ALWAYS_INLINE void size_steps(Window *window, float rate) {
    const uint32_t *targets = window->targets;
    const Lanes truth = {1};
    const IntegerLanes listed = {-1, targets[1], targets[2], targets[3], targets[4], targets[5]};
    Lanes rates = KEEP_IF(listed != (int32_t)targets[0], SPREAD(rate));
    for (int i = 0, size = window->size; i < size; i++) {
        Lanes partial[LANES];
        UNROLLED for (int j = 0; j < TARGETS; j++)
            partial_dot(context_row(window, i), window->before[j], WIDTH, &partial[j]);
        partial[6] = partial[7] = partial[5];
        add_across(partial, &AT(window->steps[i]));
    }
    for (int i = 0, size = window->size; i < size; i++) {
        Lanes odds = -AT(window->steps[i]);
        exponentiate(&odds);
        AT(window->steps[i]) = rates * (truth - 1 / (1 + odds));
    }
}

ALWAYS_INLINE void move_targets(const Window *window) {
    Lanes moves[TARGETS][2];
    UNROLLED for (int j = 0; j < TARGETS; j++) moves[j][0] = moves[j][1] = SPREAD(0);
    for (int i = 0; i < window->size; i++) {
        UNROLLED for (int j = 0; j < TARGETS; j++) {
            moves[j][0] += window->steps[i][j] * AT(context_row(window, i));
            moves[j][1] += window->steps[i][j] * AT(context_row(window, i) + LANES);
        }
    }
    UNROLLED for (int j = 0; j < TARGETS; j++) {
        float *output = window->outputs + (size_t)window->targets[j] * WIDTH;
        AT(output) += moves[j][0];
        AT(output + LANES) += moves[j][1];
    }
}

ALWAYS_INLINE void move_contexts(const Window *window) {
    for (int i = 0, size = window->size; i < size; i++) {
        const float *steps = window->steps[i];
        float *input = context_row(window, i);
        Lanes low = steps[0] * AT(window->before[0]),
              high = steps[0] * AT(window->before[0] + LANES);
        UNROLLED for (int j = 1; j < TARGETS; j++) {
            low += steps[j] * AT(window->before[j]);
            high += steps[j] * AT(window->before[j] + LANES);
        }
        AT(input) += low;
        AT(input + LANES) += high;
    }
}

VECTORISED static void learn_window(Window *window, float rate) {
    UNROLLED for (int j = 0; j < TARGETS; j++) {
        const float *output = window->outputs + (size_t)window->targets[j] * WIDTH;
        AT(window->before[j]) = AT(output);
        AT(window->before[j] + LANES) = AT(output + LANES);
    }
    size_steps(window, rate);
    move_targets(window);
    move_contexts(window);
}

void skipgram_step(float *inputs, float *outputs, const uint32_t *contexts, int context_count,
                   const uint32_t targets[TARGETS], float rate) {
    Window window; /* an initialiser would clear its arrays too */
    window.inputs = inputs;
    window.outputs = outputs;
    window.contexts = contexts;
    window.targets = targets;
    window.size = context_count;
    learn_window(&window, rate);
}

/* Walker's alias table: a uniform draw of a node stands, or gives way to its alias. */
typedef struct {
    uint32_t threshold, alias;
} Alias;

typedef struct {
    uint32_t negatives[NEGATIVES];
    uint8_t before, after; /* how many tokens on each side are its contexts */
} Centre;

typedef struct {
    uint32_t size;
    uint32_t tokens[WALKS_PER_BATCH * WALK_LENGTH + 2 * WINDOW];
    Centre centres[WALKS_PER_BATCH * WALK_LENGTH];
} Batch;

typedef struct {
    const Walker *walker;
    uint64_t seed;
    Meter *meter;
    size_t walk_count, batches_per_pass, batch_count;
    double rate;
    uint32_t *starts; /* by walk */
    double *visits;
    uint32_t *kept; /* a visit survives a 32-bit draw that is at most this */
    Alias *aliases;
    float *inputs, *outputs;
    Batch *batches; /* by slot */
} Corpus;

static uint32_t as_threshold(double probability) {
    return (uint32_t)(fmin(fmax(probability, 0), 1) * UINT32_MAX);
}

static uint32_t draw_negative(const Corpus *corpus, Random *random) {
    uint64_t bits = random_bits(random);
    Uint128 scaled = (Uint128)bits * corpus->walker->graph->node_count;
    uint32_t node = scaled >> 64, mask = -((uint32_t)bits <= corpus->aliases[node].threshold);
    return (node & mask) | (corpus->aliases[node].alias & ~mask);
}

/* Thins out the frequent nodes of a walk, and draws the windows and negatives of the rest. */
static void add_centres(const Corpus *corpus, const uint32_t *walk, int length, Random *random,
                        Batch *batch) {
    uint32_t *tokens = batch->tokens + batch->size;
    int kept = 0;
    for (int i = 0; i < length; i++) {
        tokens[kept] = walk[i];
        kept += (uint32_t)random_bits(random) <= corpus->kept[walk[i]];
    }
    for (int i = 0; kept > 1 && i < kept; i++) {
        Centre *centre = &batch->centres[batch->size++];
        int radius = 1 + (int)random_below(random, WINDOW);
        centre->before = MIN(radius, i);
        centre->after = MIN(radius, kept - 1 - i);
        for (int k = 0; k < NEGATIVES; k++) centre->negatives[k] = draw_negative(corpus, random);
    }
}

static bool has_batch(void *arg, size_t item, int slot) {
    (void)slot;
    return item < ((const Corpus *)arg)->batch_count;
}

/* Until the visits have been counted, a batch is the bare walks. */
static bool fill_batch(void *arg, size_t item, int slot) {
    const Corpus *corpus = arg;
    Batch *batch = &corpus->batches[slot];
    size_t number = item % corpus->batches_per_pass, first = number * WALKS_PER_BATCH;
    Random steps = random_stream(corpus->seed, number << 2 | STREAM_WALKS);
    Random draws = random_stream(corpus->seed, item << 2 | STREAM_DRAWS);
    batch->size = 0;
    for (size_t i = first; i < MIN(first + WALKS_PER_BATCH, corpus->walk_count); i++) {
        uint32_t *walk = batch->tokens + batch->size;
        int length = walk_from(corpus->walker, corpus->starts[i], &steps, walk);
        if (corpus->aliases)
            add_centres(corpus, walk, length, &draws, batch);
        else
            batch->size += length;
    }
    return true;
}

static bool count_batch(void *arg, size_t item, int slot) {
    (void)item;
    const Corpus *corpus = arg;
    const Batch *batch = &corpus->batches[slot];
    for (uint32_t i = 0; i < batch->size; i++) corpus->visits[batch->tokens[i]]++;
    return true;
}

static bool learn_batch(void *arg, size_t item, int slot) {
    const Corpus *corpus = arg;
    const Batch *batch = &corpus->batches[slot];
    double fall = corpus->rate - fmin(corpus->rate, LAST_RATE);
    float rate = (float)(corpus->rate - fall * (double)item / (double)corpus->batch_count);
    for (uint32_t i = 0; i < batch->size; i++) {
        const Centre *centre = &batch->centres[i];
        uint32_t contexts[2 * WINDOW], targets[TARGETS] = {batch->tokens[i]};
        memcpy(targets + 1, centre->negatives, sizeof centre->negatives);
        memcpy(contexts, batch->tokens + i - centre->before, WINDOW * sizeof *contexts);
        memcpy(contexts + centre->before, batch->tokens + i + 1, WINDOW * sizeof *contexts);
        skipgram_step(corpus->inputs, corpus->outputs, contexts, centre->before + centre->after,
                      targets, rate);
    }
    return meter_step(corpus->meter);
}

static bool read_batches(Context *cx, Corpus *corpus, int passes,
                         bool (*read)(void *arg, size_t item, int slot)) {
    const Stage stages[] = {
        {STAGE_ORDERED, has_batch}, {STAGE_PARALLEL, fill_batch}, {STAGE_OWNER, read}};
    corpus->batch_count = passes * corpus->batches_per_pass;
    return pipeline_run(cx, stages, COUNT_OF(stages), corpus);
}

/* `shares` have a mean of 1, and are used up. */
static Alias *build_aliases(Context *cx, double *shares, uint32_t count) {
    Alias *aliases = NEW(cx, Alias, count);
    uint32_t *nodes = NEW(cx, uint32_t, count), light = 0, heavy = count;
    if (!aliases || !nodes) return NULL;
    for (uint32_t node = 0; node < count; node++) {
        aliases[node] = (Alias){UINT32_MAX, node};
        nodes[shares[node] < 1 ? light++ : --heavy] = node;
    }
    /* A heavy node that has given enough away joins the light ones, which lie just before it. */
    for (light = 0; light < heavy && heavy < count; light++) {
        uint32_t node = nodes[light], donor = nodes[heavy];
        aliases[node] = (Alias){as_threshold(shares[node]), donor};
        heavy += (shares[donor] -= 1 - shares[node]) < 1;
    }
    return aliases;
}

/* Negatives are drawn in proportion to visits^0.75. */
static bool weigh_nodes(Context *cx, Corpus *corpus) {
    uint32_t count = corpus->walker->graph->node_count;
    double *visits = corpus->visits, tokens = 0, total = 0;
    for (uint32_t node = 0; node < count; node++) tokens += visits[node];
    for (uint32_t node = 0; node < count; node++) {
        double excess = visits[node] / (FREQUENT * tokens);
        corpus->kept[node] = as_threshold((sqrt(excess) + 1) / excess);
        total += visits[node] = sqrt(visits[node] * sqrt(visits[node]));
    }
    for (uint32_t node = 0; node < count; node++) visits[node] *= count / total;
    return (corpus->aliases = build_aliases(cx, visits, count)) != NULL;
}

static bool draw_start(Context *cx, Corpus *corpus, uint32_t count) {
    Random random = random_stream(corpus->seed, STREAM_START);
    for (size_t i = 0; i < (size_t)count * WIDTH; i++)
        corpus->inputs[i] = (float)((2 * random_real(&random) - 1) / WIDTH);
    for (size_t round = 0; round < WALKS_PER_NODE && keep_going(cx); round++) {
        uint32_t *starts = corpus->starts + round * count;
        for (uint32_t node = 0; node < count; node++) starts[node] = node;
        shuffle(&random, starts, count);
    }
    return !failed(cx);
}

size_t node2vec_steps(const Digraph *graph, int passes) {
    return passes * groups_of((size_t)graph->node_count * WALKS_PER_NODE, WALKS_PER_BATCH);
}

bool node2vec(Context *cx, const Walker *walker, int passes, double rate, uint64_t seed,
              Meter *meter, Points embedding) {
    size_t count = walker->graph->node_count;
    Corpus corpus = {walker,
                     seed,
                     meter,
                     count * WALKS_PER_NODE,
                     node2vec_steps(walker->graph, 1),
                     .rate = rate,
                     .starts = NEW(cx, uint32_t, count * WALKS_PER_NODE),
                     .visits = NEW_ZEROED(cx, double, count),
                     .kept = NEW(cx, uint32_t, count),
                     .inputs = embedding.cells,
                     .outputs = NEW_ZEROED(cx, float, count *WIDTH),
                     .batches = NEW_ZEROED(cx, Batch, PIPELINE_SLOTS)};
    return !failed(cx) && draw_start(cx, &corpus, count) &&
           read_batches(cx, &corpus, 1, count_batch) && weigh_nodes(cx, &corpus) &&
           read_batches(cx, &corpus, passes, learn_batch);
}
