#include "learn/evaluation.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "learn/lanes.h"
#include "learn/logistic.h"
#include "learn/shuffle.h"
#include "measure/ranks.h"

#include <math.h>

bool target_init(Context *cx, const bool *positive, uint32_t count, uint64_t seed, Target *target) {
    uint32_t *order = NEW(cx, uint32_t, count);
    *target = (Target){count, .positive = positive, .folds = NEW(cx, uint8_t, count),
                       .queries = order, .seed = mix_bits(seed)};
    if (failed(cx)) return false;
    Random random = random_stream(target->seed, UINT64_MAX);
    target->positives = list_marked(positive, count, true, order);
    target->query_count = MIN(target->positives, MOST_PURITY_QUERIES);
    shuffle(&random, order, target->positives);
    uint32_t *others = order + target->positives;
    shuffle(&random, others, list_marked(positive, count, false, others));
    for (uint32_t i = 0; i < count; i++) target->folds[order[i]] = i % FOLDS;
    return true;
}

/* One run's work, which is shared out when the run has the threads to itself. */
typedef struct {
    Context *cx;
    const Target *target;
    Points points;
    double *scores; /* by node, from the model that did not see it */
    double fold_aucs[FOLDS];
    atomic_uint positive_neighbours;
    uint32_t *cells, cell_count; /* see group_ranks */
    double *resampled;
    int run, runs;
} Trial;

static void test_fold(void *arg, size_t fold, int worker) {
    (void)worker;
    Trial *trial = arg;
    const Target *target = trial->target;
    Context *cx = context_child(trial->cx);
    if (!cx) return;
    bool *used = NEW(cx, bool, target->count), *truth = NEW(cx, bool, target->count / FOLDS + 1);
    double *scores = NEW(cx, double, target->count / FOLDS + 1);
    if (failed(cx)) return;
    for (uint32_t node = 0; node < target->count; node++) used[node] = target->folds[node] != fold;
    const double *coefficients = logistic_fit(cx, trial->points, target->positive, used);
    if (!coefficients) return;
    size_t tested = 0;
    for (uint32_t node = 0; node < target->count; node++) {
        if (used[node]) continue;
        truth[tested] = target->positive[node];
        trial->scores[node] = scores[tested++] = logistic_score(coefficients, trial->points, node);
    }
    trial->fold_aucs[fold] = auc(cx, truth, scores, tested);
    context_free(cx);
}

/* Puts each node in a cell, 2 * level + class. Levels ascend with the score, and neighbouring
 * scores of one class share a level, so a resample only has to count into a few cells. */
static bool group_ranks(Trial *trial) {
    uint32_t count = trial->target->count, level = 0;
    const bool *positive = trial->target->positive;
    uint64_t *keys = NEW(trial->cx, uint64_t, count);
    uint32_t *cells = trial->cells = NEW(trial->cx, uint32_t, count);
    if (!keys || !cells) return false;
    for (uint32_t node = 0; node < count; node++) {
        keys[node] = real_key(trial->scores[node] + 0.0);
        cells[node] = positive[node];
    }
    if (!sort_items(trial->cx, keys, cells, count)) return false;
    enum { BOTH = 3 };
    for (uint32_t first = 0, end = 0, earlier = 0; first < count; first = end) {
        uint32_t classes = 0;
        while (end < count && keys[end] == keys[first]) classes |= 1 << cells[end++];
        level += first && (classes != earlier || classes == BOTH);
        earlier = classes;
        for (uint32_t i = first; i < end; i++) cells[i] += 2 * level;
    }
    trial->cell_count = 2 * level + 2;
    return true;
}

static void resample(void *arg, size_t task, int worker) {
    (void)worker;
    const Trial *trial = arg;
    size_t number = trial->run + task * trial->runs;
    Random random = random_stream(trial->target->seed, number);
    uint32_t count = trial->target->count, *drawn = NEW(trial->cx, uint32_t, trial->cell_count);
    for (double negatives = 0, wins = 0; drawn && (negatives == 0 || negatives == count);) {
        memset(drawn, 0, trial->cell_count * sizeof *drawn);
        for (uint32_t i = 0; i < count; i++) drawn[trial->cells[random_below(&random, count)]]++;
        negatives = wins = 0;
        for (uint32_t cell = 0; cell < trial->cell_count; cell += 2) {
            wins += drawn[cell + 1] * (negatives + drawn[cell] / 2.0);
            negatives += drawn[cell];
        }
        trial->resampled[number] = wins / fmax(negatives * (count - negatives), 1);
    }
    memory_free(drawn);
}

static bool bootstrap(Trial *trial) {
    const Target *target = trial->target;
    if (trial->run >= target->resamples) return true;
    return (!target->in_sample ||
            logistic_scores(trial->cx, trial->points, target->positive, trial->scores)) &&
           group_ranks(trial) &&
           parallel_for(trial->cx, groups_of(target->resamples - trial->run, trial->runs), resample,
                        trial);
}

static Points unit_rows(Context *cx, Points points) {
    Points unit = points_new(cx, points.count, points.width);
    for (uint32_t row = 0; unit.cells && row < points.count; row++) {
        double scale = 1 / (point_length(points, row) + 1e-9);
        for (int j = 0; j < points.width; j++)
            point(unit, row)[j] = (float)(point(points, row)[j] * scale);
    }
    return unit;
}

typedef struct {
    float similarity;
    bool positive;
} Neighbour;

/* `nearest` descends. A tie stays with the earlier node. */
static void admit(Neighbour nearest[PURITY_NEIGHBOURS], Neighbour neighbour) {
    int place = PURITY_NEIGHBOURS - 1;
    for (; place && nearest[place - 1].similarity < neighbour.similarity; place--)
        nearest[place] = nearest[place - 1];
    nearest[place] = neighbour;
}

static void find_neighbours(void *arg, size_t task, int worker) {
    (void)worker;
    Trial *trial = arg;
    uint32_t query = trial->target->queries[task], count = trial->points.count;
    Neighbour nearest[PURITY_NEIGHBOURS];
    for (int i = 0; i < PURITY_NEIGHBOURS; i++) nearest[i] = (Neighbour){-INFINITY, false};
    for (uint32_t start = 0; start < count; start += POINT_BATCH) {
        float similarities[POINT_BATCH];
        uint32_t size = points_dot(trial->points, start, point(trial->points, query), similarities);
        for (uint32_t i = 0; i < size; i++)
            if (similarities[i] > nearest[PURITY_NEIGHBOURS - 1].similarity && start + i != query)
                admit(nearest, (Neighbour){similarities[i], trial->target->positive[start + i]});
    }
    for (int i = 0; i < PURITY_NEIGHBOURS; i++) trial->positive_neighbours += nearest[i].positive;
}

static double purity(Trial *trial, Points embedding) {
    uint32_t queries = trial->target->query_count;
    trial->points = unit_rows(trial->cx, embedding);
    if (!trial->points.cells || !parallel_for(trial->cx, queries, find_neighbours, trial))
        return NAN;
    return trial->positive_neighbours /
           ((double)queries * MIN(PURITY_NEIGHBOURS, embedding.count - 1));
}

typedef struct {
    const Target *target;
    int runs;
    double *aucs, *fold_sds, *purities; /* by run */
    double *resampled;
} Trials;

static void try_run(void *arg, Context *cx, int run, Points embedding) {
    const Trials *trials = arg;
    Trial trial = {cx,
                   trials->target,
                   points_standardised(cx, embedding),
                   NEW(cx, double, embedding.count),
                   .resampled = trials->resampled,
                   .run = run,
                   .runs = trials->runs};
    if (failed(cx) || !parallel_for(cx, FOLDS, test_fold, &trial) || !bootstrap(&trial)) return;
    trials->aucs[run] = mean_of(trial.fold_aucs, FOLDS);
    trials->fold_sds[run] = deviation_of(trial.fold_aucs, FOLDS, FOLDS);
    trials->purities[run] = trials->target->wants_purity ? purity(&trial, embedding) : NAN;
}

bool evaluate_representation(Context *cx, const Target *target,
                             const Representation *representation, Evaluation *evaluation) {
    int runs = representation->runs;
    Trials trials = {target,
                     runs,
                     NEW(cx, double, runs),
                     NEW(cx, double, runs),
                     NEW(cx, double, runs),
                     NEW(cx, double, target->resamples)};
    if (failed(cx) || !representation_visit(cx, representation, try_run, &trials)) return false;
    *evaluation = (Evaluation){mean_of(trials.aucs, runs),
                               mean_of(trials.fold_sds, runs),
                               runs > 1 ? deviation_of(trials.aucs, runs, runs - 1) : NAN,
                               mean_of(trials.purities, runs),
                               quantile(cx, trials.resampled, target->resamples, 0.025),
                               quantile(cx, trials.resampled, target->resamples, 0.975)};
    return !failed(cx);
}
