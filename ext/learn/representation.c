#include "learn/representation.h"

#include "base/parallel.h"

typedef struct {
    Context *cx;
    Representation how;
    int first, threads; /* the run that task 0 stands for, and the threads that each run has */
    Meter meter;
    RunVisitor *visit;
    void *arg;
} Runs;

static bool train_sage(Context *cx, Runs *runs, uint64_t seed, Points embedding) {
    Training training;
    if (!training_start(cx, runs->how.sage, seed, runs->threads, &training)) return false;
    for (int epoch = 0; epoch < runs->how.schedule.epochs; epoch++)
        if (!training_epoch(&training, runs->how.schedule.rate, NULL) || !meter_step(&runs->meter))
            return false;
    training_embedding(&training, embedding);
    return true;
}

static Points train(Context *cx, Runs *runs, uint64_t seed) {
    const Representation *how = &runs->how;
    Points embedding = how->sage ? points_new(cx, how->sage->wiring.node_count, OUTPUT_WIDTH)
                                 : points_new(cx, how->walker.graph->node_count, NODE2VEC_WIDTH);
    Context *scratch = context_child(cx);
    if (failed(cx)) return embedding;
    if (how->sage ? train_sage(scratch, runs, seed, embedding)
                  : node2vec(scratch, &how->walker, how->schedule.epochs, how->schedule.rate, seed,
                             &runs->meter, embedding))
        check_convergence(cx, embedding);
    context_free(scratch);
    return embedding;
}

static void visit_run(void *arg, size_t task, int worker) {
    (void)worker;
    Runs *runs = arg;
    int run = runs->first + (int)task;
    Context *cx = context_child(runs->cx);
    if (!cx) return;
    Points embedding =
        runs->how.given ? runs->how.given[run] : train(cx, runs, runs->how.seed + run);
    if (!failed(cx)) runs->visit(runs->arg, cx, run, embedding);
    if (runs->how.given) meter_step(&runs->meter);
    context_free(cx);
}

bool representation_visit(Context *cx, const Representation *representation, RunVisitor *visit,
                          void *arg) {
    Runs runs = {cx, *representation, .threads = 1, .visit = visit, .arg = arg};
    Representation *how = &runs.how;
    if (!how->schedule.epochs) how->schedule.epochs = how->sage ? 200 : 5;
    if (how->schedule.rate == 0) how->schedule.rate = how->sage ? 0.01 : 0.025;
    size_t steps = how->given  ? 1
                   : how->sage ? (size_t)how->schedule.epochs
                               : node2vec_steps(how->walker.graph, how->schedule.epochs);
    runs.meter = (Meter){cx, how->task, (double)steps * how->runs, 0};
    /* Whole runs share out best. One that is left over gets all the threads. */
    int side_by_side = how->runs - (how->runs % thread_count(cx) == 1);
    if (!parallel_for(cx, side_by_side, visit_run, &runs)) return false;
    runs.first = side_by_side;
    runs.threads = thread_count(cx);
    return parallel_for(cx, how->runs - side_by_side, visit_run, &runs);
}

typedef struct {
    Context *cx;
    Points *embeddings;
} Collection;

static void keep_run(void *arg, Context *cx, int run, Points embedding) {
    (void)cx;
    const Collection *collection = arg;
    collection->embeddings[run] = points_copy(collection->cx, embedding);
}

const Points *representation_collect(Context *cx, const Representation *representation) {
    if (representation->given) return representation->given;
    Collection collection = {cx, NEW(cx, Points, representation->runs)};
    bool ok =
        collection.embeddings && representation_visit(cx, representation, keep_run, &collection);
    return ok ? collection.embeddings : NULL;
}
