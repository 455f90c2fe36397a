#include "measure/inequality.h"

#include "base/cpu.h"
#include "measure/summary.h"

#include <math.h>
#include <string.h>

enum { STRIDE = 64 };

VECTORISED void sum_block(const double *values, size_t count, BlockSums *sums) {
    enum { LANES = 4 };
    typedef double Lanes __attribute__((vector_size(LANES * sizeof(double))));
    Lanes total = {0}, squares = {0}, ranked = {0}, ranks = {1, 2, 3, 4};
    for (size_t i = 0; i < count; i += LANES) {
        Lanes group = {0};
        if (i + LANES <= count)
            memcpy(&group, values + i, sizeof group);
        else
            for (size_t lane = 0; lane < count - i; lane++) group[lane] = values[i + lane];
        total += group;
        squares += group * group;
        ranked += ranks * group;
        ranks += LANES;
    }
    *sums = (BlockSums){total[0] + total[1] + total[2] + total[3],
                        squares[0] + squares[1] + squares[2] + squares[3],
                        ranked[0] + ranked[1] + ranked[2] + ranked[3]};
}

/* Adding block by block, smallest first, keeps the rounding error near 1e-15. */
bool ranked_summarise(Context *cx, const double *ascending, size_t count, Ranked *ranked) {
    double *before = cx ? NEW(cx, double, count / STRIDE + 1) : NULL;
    if (cx && !before) return false;
    long double total = 0, squares = 0, by_rank = 0;
    for (size_t start = 0; start <= count; start += STRIDE) {
        if (before) before[start / STRIDE] = (double)total;
        BlockSums block;
        sum_block(ascending + start, MIN(count - start, STRIDE), &block);
        total += block.total;
        squares += block.squares;
        by_rank += (long double)(int64_t)start * block.total + block.ranked;
    }
    *ranked = (Ranked){ascending, count, (double)total, (double)squares, (double)by_rank, before};
    return true;
}

double population_total(const Population *population) {
    double total = 0;
    for (size_t i = 0; i < population->few_count; i++) total += population->few[i];
    return total + population->many->total;
}

static size_t count_below(const Ranked *ranked, size_t at_least, double value) {
    size_t low = at_least;
    for (size_t high = ranked->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (ranked->values[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double total_from(const Ranked *ranked, size_t place) {
    double below = ranked->before[place / STRIDE];
    for (size_t i = place / STRIDE * STRIDE; i < place; i++) below += ranked->values[i];
    return ranked->total - below;
}

/* Walks both lists from the largest value down. */
typedef struct {
    const Population *population;
    size_t many, few; /* how many of each are left */
} Descent;

static Descent descend(const Population *population) {
    return (Descent){population, population->many->count, population->few_count};
}

static inline double next_largest(Descent *at) {
    const double *many = at->population->many->values, *few = at->population->few;
    return at->few && (!at->many || few[at->few - 1] >= many[at->many - 1]) ? few[--at->few]
                                                                            : many[--at->many];
}

/* With the long list's share of `ranked` and of the squares. */
static Summary start_summary(const Population *population) {
    const Ranked *many = population->many;
    Descent at = descend(population);
    double least = fmin(many->count ? many->values[0] : INFINITY,
                        population->few_count ? population->few[0] : INFINITY);
    return (Summary){population_size(population),  least,         next_largest(&at),
                     population_total(population), many->by_rank, many->squares};
}

double population_gini(const Population *population) {
    if (population_total(population) == 0) return NAN;
    const Ranked *many = population->many;
    Summary summary = start_summary(population);
    /* Each of the few takes a rank, and raises by one the rank of every larger value. */
    for (size_t i = 0, place = 0; i < population->few_count; i++) {
        place = count_below(many, place, population->few[i]);
        summary.ranked += (double)(place + i + 1) * population->few[i] + total_from(many, place);
    }
    return summary_gini(&summary);
}

double population_hhi(const Population *population) {
    if (population_total(population) == 0) return NAN;
    Summary summary = start_summary(population);
    summary.terms +=
        summarise(population->few, population->few_count, (Term){TERM_SQUARE, 0}).terms;
    return summary_hhi(&summary);
}

double population_top_share(const Population *population, size_t count) {
    double total = population_total(population);
    if (count >= population_size(population)) return total == 0 ? NAN : 1;
    long double top = 0;
    for (Descent at = descend(population); count; count--) top += next_largest(&at);
    return total == 0 ? NAN : fmin((double)(top / total), 1);
}

double population_least_of_top(const Population *population, size_t count) {
    Descent at = descend(population);
    for (size_t left = MIN(count, population_size(population)); left > 1; left--) next_largest(&at);
    return next_largest(&at);
}

size_t population_fewest(const Population *population, double amount, bool *too_close) {
    const double doubt = 1e-12 * population_total(population);
    size_t count = 0, size = population_size(population);
    long double reached = 0;
    for (Descent at = descend(population); count < size && reached < amount - doubt; count++)
        reached += next_largest(&at);
    *too_close = reached <= amount + doubt;
    return count;
}
