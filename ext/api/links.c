/* link_prediction and predicted_links. */
#include "learn/links.h"
#include "api/learn_call.h"
#include "base/parallel.h"

#include <math.h>

typedef struct {
    const Digraph *once;
    uint32_t *node_of; /* by address id */
    int64_t *times;    /* by edge */
} Clock;

static void note_times(void *arg, const Transfers *batch) {
    const Clock *clock = arg;
    const int64_t *times = batch->time ? batch->time : batch->block;
    for (size_t i = 0; i < batch->size; i++) {
        uint32_t a = clock->node_of[batch->from[i]], b = clock->node_of[batch->to[i]];
        uint32_t edge = MAX(a, b) == NO_ID ? NO_ID : sorted_edge(clock->once, MIN(a, b), MAX(a, b));
        if (edge != NO_ID) clock->times[edge] = MIN(clock->times[edge], times[i]);
    }
}

/* When each pair first met: by the clock, or by block where times are missing. */
static const int64_t *first_times(const Learning *learning, const Digraph *once) {
    Source *source = learning->graph->source;
    bool by_block = (source->time.missing || source->time.first == NO_NUMBER) &&
                    source->block.first != NO_NUMBER;
    unsigned column = by_block ? WITH_BLOCK : WITH_TIME;
    Clock clock = {once, NEW(learning->cx, uint32_t, source->address_count),
                   NEW(learning->cx, int64_t, once->edge_count)};
    if (failed(learning->cx) || !source_require(source, column, "split = 'time'")) return NULL;
    memset(clock.node_of, 0xff, source->address_count * sizeof *clock.node_of);
    for (uint32_t node = 0; node < learning->count; node++)
        clock.node_of[learning->nodes.ids[node]] = node;
    for (uint32_t edge = 0; edge < once->edge_count; edge++) clock.times[edge] = INT64_MAX;
    return source_scan(source, &learning->graph->selection, column, note_times, &clock)
               ? clock.times
               : NULL;
}

typedef struct {
    Call *call;
    Model model;
    Training training;
    int epochs;
    double rate;
    Meter meter;
    Points embedding;
} Lesson;

static bool lesson_start(Call *call, const Undirected *graph, Lesson *lesson) {
    Context *cx = call->cx;
    int epochs = (int)argument_integer(call, "epochs");
    *lesson = (Lesson){call, .epochs = epochs, .rate = argument_real(call, "learning_rate"),
                       .meter = {cx, "training", epochs, 0},
                       .embedding = points_new(cx, graph->once.node_count, LATENT_WIDTH)};
    return !failed(cx) &&
           model_autoencoder(cx, argument_choice(call, "model"), &graph->once, &graph->both_ways,
                             &lesson->model) &&
           training_start(cx, &lesson->model, argument_integer(call, "seed"), thread_count(cx),
                          &lesson->training);
}

static bool lesson_epoch(Lesson *lesson, double *loss) {
    return training_epoch(&lesson->training, lesson->rate, loss) && meter_step(&lesson->meter);
}

static bool lesson_embed(Lesson *lesson) {
    training_embedding(&lesson->training, lesson->embedding);
    return check_convergence(lesson->call->cx, lesson->embedding);
}

static void report_epochs(Lesson *lesson, const Split *split, Ranking baseline) {
    Call *call = lesson->call;
    bool scored = result_wants(call, "auc") || result_wants(call, "average_precision");
    int64_t every = argument_integer(call, "every");
    for (int epoch = 1; epoch <= lesson->epochs; epoch++) {
        bool shown = epoch % every == 0 || epoch == lesson->epochs;
        double loss = NAN;
        Ranking model = {NAN, NAN};
        if (!lesson_epoch(lesson, shown ? &loss : NULL)) return;
        if (!shown) continue;
        if (!lesson_embed(lesson) ||
            (scored && !split_score(call->cx, split, lesson->embedding, &model)))
            return;
        result_add_row(call);
        put_integer(call, "epoch", epoch);
        put_real(call, "loss", loss);
        put_real(call, "auc", model.auc);
        put_real(call, "average_precision", model.average_precision);
        put_real(call, "baseline_auc", baseline.auc);
        put_real(call, "baseline_average_precision", baseline.average_precision);
        put_integer(call, "training_links", split->training.once.edge_count);
        put_integer(call, "test_links", (int64_t)split->count / 2);
    }
}

static void link_prediction(Call *call) {
    enum { AT_RANDOM, BY_TIME };
    bool by_time = argument_choice(call, "split") == BY_TIME;
    Learning *learning = learning_open(call, 0, by_time ? WITH_TIME | WITH_BLOCK : 0);
    Undirected graph;
    Split split;
    Ranking baseline;
    Lesson lesson;
    if (!learning || !undirected_from(call->cx, &learning->nodes.graph, &graph)) return;
    const int64_t *times = by_time ? first_times(learning, &graph.once) : NULL;
    if (failed(call->cx) ||
        !split_edges(call->cx, &graph, argument_real(call, "test_fraction"), times,
                     argument_integer(call, "seed"), &split) ||
        !split_baseline(call->cx, &split, &baseline) ||
        !lesson_start(call, &split.training, &lesson))
        return;
    report_epochs(&lesson, &split, baseline);
    result_notes(call, &learning->notes);
}

static void predicted_links(Call *call) {
    Learning *learning = learning_open(call, 0, 0);
    Undirected graph;
    Lesson lesson;
    if (!learning || !undirected_from(call->cx, &learning->nodes.graph, &graph)) return;
    if (graph.once.edge_count < FEWEST_LINKS)
        context_fail(
            call->cx, SQLITE_ERROR,
            "training needs at least %d links between different addresses, and the graph has %u",
            FEWEST_LINKS, graph.once.edge_count);
    if (!lesson_start(call, &graph, &lesson)) return;
    for (int epoch = 0; epoch < lesson.epochs; epoch++)
        if (!lesson_epoch(&lesson, NULL)) return;
    size_t count = argument_integer(call, "k");
    const Link *links =
        lesson_embed(&lesson) ? likeliest_links(call->cx, &graph, lesson.embedding, &count) : NULL;
    for (size_t i = 0; links && i < count && keep_going(call->cx); i++) {
        result_add_row(call);
        put_integer(call, "address", learning->nodes.ids[links[i].a]);
        put_integer(call, "other_address", learning->nodes.ids[links[i].b]);
        put_real(call, "score", links[i].score);
        put_real(call, "degree_product", degree_product(&graph, links[i].a, links[i].b));
    }
    result_notes(call, &learning->notes);
}

#define AUTOENCODER_ARGUMENTS                                                                      \
    {"model", ARGUMENT_CHOICE, "a graph auto-encoder, variational or plain",                       \
     .choices = "vgae|gae"},                                                                       \
        SEED_ARGUMENT, STRUCTURE_ARGUMENTS,                                                        \
        {"epochs",          ARGUMENT_INTEGER, "passes over the graph",                             \
         .fallback = "100", .low = 1,         .high = 1e6},                                        \
    {                                                                                              \
        "learning_rate", ARGUMENT_REAL, "the size of a step", .fallback = "0.001", .low = 1e-9,    \
                                                              .high = 1                            \
    }

static const Argument TEST_ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    AUTOENCODER_ARGUMENTS,
    {"split", ARGUMENT_CHOICE, "hold out links at random, or those that formed last",
     .choices = "random|time"},
    {"test_fraction", ARGUMENT_REAL, "the share of links held out", .fallback = "0.33", .high = 1},
    {"every", ARGUMENT_INTEGER, "list only every so many epochs, and the last", .fallback = "1",
     .low = 1, .high = 1e6},
    {NULL},
};

static const Column TEST_COLUMNS[] = {
    {"epoch", COLUMN_INTEGER, "from 1"},
    {"loss", COLUMN_REAL, "on the training links, before this epoch's step"},
    {"auc", COLUMN_REAL, "held-out links against as many unlinked pairs, after the step"},
    {"average_precision", COLUMN_REAL, "likewise"},
    {"baseline_auc", COLUMN_REAL, "the AUC of the product of the two training degrees"},
    {"baseline_average_precision", COLUMN_REAL, "its average precision"},
    {"training_links", COLUMN_INTEGER, "undirected links that the model saw"},
    {"test_links", COLUMN_INTEGER, "those held out"},
    NOTE_COLUMN,
    {NULL},
};

static const Argument PREDICTION_ARGUMENTS[] = {
    SOURCE_ARGUMENT,
    {"k", ARGUMENT_INTEGER, "how many pairs", .fallback = "100", .low = 1, .high = 1e6},
    AUTOENCODER_ARGUMENTS,
    {NULL},
};

static const Column PREDICTION_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "the lower address of a pair with no transfer either way"},
    {"other_address", COLUMN_ADDRESS, "the higher"},
    {"score", COLUMN_REAL, "the dot product of their embeddings"},
    {"degree_product", COLUMN_NUMERIC, "the baseline: the product of their numbers of neighbours"},
    NOTE_COLUMN,
    {NULL},
};

static const TableFunction TABLES[] = {
    {"link_prediction",
     "How well an auto-encoder finds held-out links, beside a baseline that needs no training.",
     "SELECT epoch, auc, baseline_auc FROM link_prediction('sample') WHERE every = 25",
     TEST_ARGUMENTS, TEST_COLUMNS, .run = link_prediction},
    {"predicted_links",
     "The pairs of addresses that are likeliest to deal with each other and have not yet.",
     "SELECT address, other_address, score FROM predicted_links('sample', 10)",
     PREDICTION_ARGUMENTS, PREDICTION_COLUMNS, .run = predicted_links},
    {NULL},
};

const FunctionGroup LINK_FUNCTIONS = {LEARNING_TOPIC, .tables = TABLES};
