#include "learn/brokers.h"

#include "learn/logistic.h"
#include "learn/shuffle.h"
#include "measure/ranks.h"

#include <math.h>

enum { FEWEST_COUNTERPARTIES = 5 };
static const double TOP = 0.99;

/* One run's verdict on every node. */
typedef struct {
    double *scores, *ranks, cut;
} Ballot;

typedef struct {
    Context *cx;
    const Candidates *candidates;
    Ballot *ballots;
} Election;

static bool rank_scores(Context *cx, const double *scores, uint32_t count, Ballot *ballot) {
    ballot->ranks = NEW(cx, double, count);
    if (!ballot->ranks || !average_ranks(cx, scores, count, ballot->ranks)) return false;
    ballot->cut = quantile(cx, ballot->ranks, count, TOP);
    return !failed(cx);
}

static bool count_ballots(Context *cx, const Candidates *candidates, const Ballot *ballots,
                          int runs, Brokers *brokers) {
    uint32_t count = candidates->count;
    double median = quantile(cx, candidates->balances, count, 0.5);
    *brokers = (Brokers){NEW(cx, bool, count), NEW(cx, bool, count),
                         .ensemble = NEW(cx, double, count), .frequency = NEW(cx, double, count)};
    if (failed(cx)) return false;
    for (uint32_t node = 0; node < count; node++) {
        double ranks = 0, votes = 0;
        for (const Ballot *ballot = ballots; ballot < ballots + runs; ballot++) {
            ranks += ballot->ranks[node];
            votes += ballot->ranks[node] >= ballot->cut;
        }
        brokers->eligible[node] = !candidates->labelled[node] &&
                                  candidates->balances[node] <= median &&
                                  candidates->counterparties[node] >= FEWEST_COUNTERPARTIES &&
                                  candidates->betweenness[node] > 0;
        brokers->ensemble[node] = ranks / runs / count;
        brokers->frequency[node] = brokers->eligible[node] ? votes / runs : 0;
    }
    double cut = quantile(cx, brokers->ensemble, count, TOP);
    for (uint32_t node = 0; node < count; node++)
        brokers->broker[node] = brokers->eligible[node] && brokers->ensemble[node] >= cut;
    return keep_going(cx);
}

bool brokers_by_measure(Context *cx, const Candidates *candidates, const double *measure,
                        Brokers *brokers) {
    Ballot ballot;
    return rank_scores(cx, measure, candidates->count, &ballot) &&
           count_ballots(cx, candidates, &ballot, 1, brokers);
}

/* Ranks are of log odds, which do not tie where probabilities round to 1. */
static void classify_run(void *arg, Context *cx, int run, Points embedding) {
    const Election *election = arg;
    Ballot *ballot = &election->ballots[run];
    Points points = points_standardised(cx, embedding);
    ballot->scores = NEW(election->cx, double, points.count);
    if (!failed(cx) && logistic_scores(cx, points, election->candidates->core, ballot->scores))
        rank_scores(election->cx, ballot->scores, points.count, ballot);
}

static bool average_probabilities(const Election *election, int runs, Brokers *brokers) {
    uint32_t count = election->candidates->count;
    double *by_run = NEW(election->cx, double, runs);
    brokers->probability = NEW_ZEROED(election->cx, double, count);
    brokers->probability_sd = NEW_ZEROED(election->cx, double, count);
    if (failed(election->cx)) return false;
    for (uint32_t node = 0; node < count; node++) {
        if (!brokers->eligible[node]) continue;
        for (int run = 0; run < runs; run++)
            by_run[run] = 1 / (1 + exp(-election->ballots[run].scores[node]));
        brokers->probability[node] = mean_of(by_run, runs);
        brokers->probability_sd[node] = deviation_of(by_run, runs, runs);
    }
    return true;
}

bool brokers_by_classifier(Context *cx, const Candidates *candidates,
                           const Representation *representation, Brokers *brokers) {
    int runs = representation->runs;
    Election election = {cx, candidates, NEW(cx, Ballot, runs)};
    return election.ballots && representation_visit(cx, representation, classify_run, &election) &&
           count_ballots(cx, candidates, election.ballots, runs, brokers) &&
           average_probabilities(&election, runs, brokers);
}

/* Removes from the pool, which stays in order, the first node whose figure is nearest to `goal`. */
static uint32_t take_nearest(uint32_t *pool, uint32_t size, const double *figures, double goal) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < size; i++)
        if (fabs(figures[pool[i]] - goal) < fabs(figures[pool[best]] - goal)) best = i;
    uint32_t node = pool[best];
    for (uint32_t i = best; i + 1 < size; i++) pool[i] = pool[i + 1];
    return node;
}

Control *draw_controls(Context *cx, const Candidates *candidates, const Brokers *brokers,
                       uint64_t seed, uint32_t sizes[ARMS]) {
    uint32_t count = candidates->count, pool_size = 0, listed = 0;
    uint32_t room = sizes[ARM_MATCHED] + sizes[ARM_UNMATCHED] + sizes[ARM_ANCHOR];
    uint32_t *chosen = NEW(cx, uint32_t, count), *pool = NEW(cx, uint32_t, count);
    uint32_t *order = NEW(cx, uint32_t, room);
    Control *list = NEW(cx, Control, room);
    if (failed(cx)) return NULL;
    uint32_t chosen_count = list_marked(brokers->broker, count, true, chosen);
    for (uint32_t node = 0; node < count; node++)
        if (brokers->eligible[node] && !brokers->broker[node]) pool[pool_size++] = node;
    sizes[ARM_MATCHED] = MIN(sizes[ARM_MATCHED], MIN(chosen_count, pool_size));
    sizes[ARM_UNMATCHED] = MIN(sizes[ARM_UNMATCHED], pool_size - sizes[ARM_MATCHED]);
    sizes[ARM_ANCHOR] = MIN(sizes[ARM_ANCHOR], chosen_count);
    uint32_t total = sizes[ARM_MATCHED] + sizes[ARM_UNMATCHED] + sizes[ARM_ANCHOR];

    Random random = random_stream(seed, 0);
    for (uint32_t i = 0; i < room; i++) order[i] = i;
    shuffle(&random, order, total);
    shuffle(&random, chosen, chosen_count);
    const double *figures = candidates->counterparties;
    for (uint32_t i = 0; i < sizes[ARM_MATCHED] && keep_going(cx); i++)
        list[order[listed++]] = (Control){
            take_nearest(pool, pool_size--, figures, figures[chosen[i]]), chosen[i], ARM_MATCHED};
    shuffle_front(&random, pool, pool_size, sizes[ARM_UNMATCHED]);
    for (uint32_t i = 0; i < sizes[ARM_UNMATCHED]; i++)
        list[order[listed++]] = (Control){pool[i], NO_ID, ARM_UNMATCHED};
    shuffle_front(&random, chosen, chosen_count, sizes[ARM_ANCHOR]);
    for (uint32_t i = 0; i < sizes[ARM_ANCHOR]; i++)
        list[order[listed++]] = (Control){chosen[i], NO_ID, ARM_ANCHOR};
    return failed(cx) ? NULL : list;
}
