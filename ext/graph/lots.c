#include "graph/lots.h"

#include "base/random.h"

#include <string.h>

typedef struct {
    uint32_t left, right;
    uint32_t priority;
    uint32_t traced;
    uint64_t sums[]; /* its own amount, then the total of its subtree */
} Lot;

static inline size_t lot_words(const Lots *lots) {
    return sizeof(Lot) / sizeof(uint64_t) + 2 * (size_t)lots->limbs;
}

static inline Lot *lot_at(const Lots *lots, uint32_t number) {
    return (Lot *)(lots->words + number * lot_words(lots));
}

static inline uint64_t *total_of(const Lots *lots, uint32_t queue) {
    return lot_at(lots, queue)->sums + lots->limbs;
}

void lots_prefetch(const Lots *lots, uint32_t queue) {
    __builtin_prefetch(lot_at(lots, queue), 1);
    __builtin_prefetch(total_of(lots, queue), 1);
}

const uint64_t *lots_total(const Lots *lots, uint32_t queue) {
    return total_of(lots, queue);
}

bool lots_reserve(Lots *lots, size_t more) {
    if (!RESERVE(lots->cx, lots->words, lots->capacity, (lots->count + more + 1) * lot_words(lots)))
        return false;
    if (!lots->count) memset(lot_at(lots, lots->count++), 0, lot_words(lots) * sizeof(uint64_t));
    return true;
}

uint32_t lots_new(Lots *lots, const uint64_t *amount, bool traced) {
    uint32_t number = lots->unused ? lots->unused : lots->count++;
    Lot *lot = lot_at(lots, number);
    if (lots->unused) lots->unused = lot->left;
    *lot = (Lot){.priority = (uint32_t)mix_bits(number), .traced = traced};
    sum_copy(lot->sums, amount, lots->limbs);
    sum_copy(lot->sums + lots->limbs, amount, lots->limbs);
    return number;
}

static void discard(Lots *lots, uint32_t number) {
    lot_at(lots, number)->left = lots->unused;
    lots->unused = number;
}

static uint32_t merge(Lots *lots, uint32_t front, uint32_t back) {
    uint32_t root, *link = &root;
    while (front && back) {
        if (lot_at(lots, front)->priority > lot_at(lots, back)->priority) {
            sum_add(total_of(lots, front), total_of(lots, back), lots->limbs);
            *link = front;
            link = &lot_at(lots, front)->right;
            front = *link;
        } else {
            sum_add(total_of(lots, back), total_of(lots, front), lots->limbs);
            *link = back;
            link = &lot_at(lots, back)->left;
            back = *link;
        }
    }
    *link = front ? front : back;
    return root;
}

/* Splits off the lots that end within `amount`, which is reduced by their total. */
static uint32_t split(Lots *lots, uint32_t *queue, uint64_t *amount) {
    if (!*queue) return 0;
    int limbs = lots->limbs;
    uint32_t root = *queue;
    Lot *lot = lot_at(lots, root);
    uint64_t after[WIDE_LIMBS];
    sum_copy(after, amount, limbs);
    sum_subtract(after, total_of(lots, lot->left), limbs);
    sum_subtract(after, lot->sums, limbs);
    if (sum_is_negative(after, limbs)) {
        uint32_t front = split(lots, &lot->left, amount);
        sum_subtract(total_of(lots, root), total_of(lots, front), limbs);
        return front;
    }
    sum_copy(amount, after, limbs);
    *queue = lot->right;
    lot->right = split(lots, queue, amount);
    sum_subtract(total_of(lots, root), total_of(lots, *queue), limbs);
    return root;
}

uint32_t lots_take(Lots *lots, uint32_t *queue, const uint64_t *amount) {
    uint64_t rest[WIDE_LIMBS];
    sum_copy(rest, amount, lots->limbs);
    uint32_t taken = split(lots, queue, rest), first = *queue;
    if (!first || sum_is_zero(rest, lots->limbs)) return taken;
    for (uint32_t at = first; at; at = lot_at(lots, at)->left) {
        sum_subtract(total_of(lots, at), rest, lots->limbs);
        first = at;
    }
    sum_subtract(lot_at(lots, first)->sums, rest, lots->limbs);
    return merge(lots, taken, lots_new(lots, rest, lot_at(lots, first)->traced));
}

uint32_t lots_join(Lots *lots, uint32_t front, uint32_t back) {
    const Lot *added = lot_at(lots, back);
    if (!front || !back || added->left || added->right) return merge(lots, front, back);
    uint32_t last = front;
    while (lot_at(lots, last)->right) last = lot_at(lots, last)->right;
    if (lot_at(lots, last)->traced != added->traced) return merge(lots, front, back);
    /* Like lots become one, so an address that nothing traced reaches holds a single lot. */
    for (uint32_t at = front; at; at = lot_at(lots, at)->right)
        sum_add(total_of(lots, at), added->sums, lots->limbs);
    sum_add(lot_at(lots, last)->sums, added->sums, lots->limbs);
    discard(lots, back);
    return front;
}

void lots_cash_in(Lots *lots, uint32_t queue, uint64_t *sum) {
    if (!queue) return;
    const Lot *lot = lot_at(lots, queue);
    lots_cash_in(lots, lot->left, sum);
    lots_cash_in(lots, lot->right, sum);
    if (sum && lot->traced) sum_add(sum, lot->sums, lots->limbs);
    discard(lots, queue);
}
