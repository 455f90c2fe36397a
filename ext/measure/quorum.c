#include "measure/quorum.h"

#include <math.h>
#include <string.h>

/* Digits further from the point than MAX_PLACES are rounded. No double has any. */
enum { MAX_PLACES = 400, LIMB_DIGITS = 19, MAX_LIMBS = (310 + MAX_PLACES) / LIMB_DIGITS + 4 };

typedef struct {
    uint64_t limb[MAX_LIMBS];
} Wide;

typedef struct {
    Multiset *set;
    ExactSums *sums;
    int places_needed;
    unsigned visits;
} Exact;

static uint64_t *subtree_sum(const Exact *exact, uint32_t id) {
    return exact->sums->words + (size_t)id * exact->sums->limbs;
}

/* False if the number has more places than the sums. */
static bool widen(Exact *exact, Number number, uint64_t *words) {
    char buffer[REAL_TEXT_SIZE];
    Decimal decimal = number_decimal(number, buffer);
    int places = exact->sums->places;
    ParseResult result = decimal_to_words(&decimal, places, words, exact->sums->limbs);
    if (result != PARSE_ROUNDED || places == MAX_PLACES) return true;
    exact->places_needed = (int)MIN(MAX(-decimal.exponent, 2 * places), MAX_PLACES);
    return false;
}

static bool add_up(Exact *exact, uint32_t id, bool everything) {
    MultisetNode *node = &exact->set->nodes[id];
    if (!id || !(node->changed || everything)) return true;
    if (++exact->visits % 4096 == 0 && !keep_going(exact->set->cx)) return false;
    uint64_t *sum = subtree_sum(exact, id);
    if (!widen(exact, (Number){node->value, node->digits}, sum)) return false;
    words_multiply_add(sum, exact->sums->limbs, node->copies, 0);
    for (int side = LOWER; side <= HIGHER; side++) {
        if (!add_up(exact, node->child[side], everything)) return false;
        wide_add(sum, subtree_sum(exact, node->child[side]), exact->sums->limbs);
    }
    node->changed = false;
    return true;
}

/* Brings the sums up to date, with room for `largest` times a share's digits. */
static bool update_sums(Exact *exact, long double largest) {
    ExactSums *sums = exact->sums;
    int digits = (int)log10l(fmaxl(largest, 1)) + 1 + exact->places_needed;
    int limbs = MAX(digits / LIMB_DIGITS + 2, sums->limbs);
    bool everything = limbs != sums->limbs || exact->places_needed != sums->places;
    sums->limbs = limbs;
    sums->places = exact->places_needed;
    if (!RESERVE(exact->set->cx, sums->words, sums->capacity, exact->set->node_count * limbs))
        return false;
    sum_clear(sums->words, limbs);
    return add_up(exact, exact->set->root, everything);
}

/* The share of the total, rounded up to a unit. */
static void take_share(const Exact *exact, Number share, Wide *target) {
    char buffer[REAL_TEXT_SIZE];
    Decimal decimal = number_decimal(share, buffer);
    uint64_t numerator, remainders = 0;
    int limbs = exact->sums->limbs;
    decimal_to_words(&decimal, (int)-decimal.exponent, &numerator, 1);
    sum_copy(target->limb, subtree_sum(exact, exact->set->root), limbs);
    words_multiply_add(target->limb, limbs, numerator, 0);
    for (int64_t i = decimal.exponent; i < 0; i++)
        remainders |= words_divide(target->limb, limbs, 10);
    words_multiply_add(target->limb, limbs, 1, remainders != 0);
}

/* The fewest copies of `value`, up to `copies`, that reach the target; or copies + 1. */
static size_t copies_reaching(const Wide *value, size_t copies, const Wide *target, int limbs) {
    size_t too_few = 0, enough = copies + 1;
    for (size_t trial = copies; enough - too_few > 1; trial = (too_few + enough) / 2) {
        Wide product;
        sum_copy(product.limb, value->limb, limbs);
        words_multiply_add(product.limb, limbs, trial, 0);
        *(sum_compare(product.limb, target->limb, limbs) >= 0 ? &enough : &too_few) = trial;
    }
    return enough;
}

static size_t descend(Exact *exact, Wide *target) {
    const MultisetNode *nodes = exact->set->nodes;
    int limbs = exact->sums->limbs;
    size_t count = 0;
    for (uint32_t id = exact->set->root; id;) {
        const MultisetNode *node = &nodes[id];
        const uint64_t *above = subtree_sum(exact, node->child[HIGHER]);
        bool reached_above = sum_compare(above, target->limb, limbs) >= 0;
        id = node->child[reached_above];
        if (reached_above) continue;
        wide_subtract(target->limb, above, limbs);
        count += nodes[node->child[HIGHER]].summary.count;

        Wide value;
        widen(exact, (Number){node->value, node->digits}, value.limb);
        size_t copies = copies_reaching(&value, node->copies, target, limbs);
        if (copies <= node->copies) return count + copies;
        words_multiply_add(value.limb, limbs, node->copies, 0);
        wide_subtract(target->limb, value.limb, limbs);
        count += node->copies;
    }
    return SIZE_MAX;
}

size_t exact_count_reaching(Multiset *set, ExactSums *sums, Quorum quorum) {
    Exact exact = {set, sums, sums->places, 0};
    long double largest = fmaxl(multiset_summary(set)->total, quorum.size.value);
    Wide target = {{0}};
    /* A number with more places starts the sums again, with at least twice as many. */
    while (!update_sums(&exact, largest) ||
           !(quorum.is_share || widen(&exact, quorum.size, target.limb)))
        if (failed(set->cx)) return SIZE_MAX;
    if (quorum.is_share) take_share(&exact, quorum.size, &target);
    return descend(&exact, &target);
}
