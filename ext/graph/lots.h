/* Queues of tokens, each a run of lots that are traced or not.
 *
 * A queue is a treap in order of arrival, so a payment costs O(log lots) however many lots it
 * carries. It is named by its root; 0 is the empty queue. */
#pragma once

#include "base/amount.h"

/* Start one as `Lots lots = {.cx = cx, .limbs = limbs}`. */
typedef struct {
    Context *cx;
    int limbs;
    uint64_t *words;
    size_t capacity;
    uint32_t count, unused;
} Lots;

/* Makes room for `more` calls of lots_new and lots_take. */
bool lots_reserve(Lots *lots, size_t more);
/* A queue of one lot; `amount` is positive. */
uint32_t lots_new(Lots *lots, const uint64_t *amount, bool traced);
/* Starts to fetch the queue's root. */
void lots_prefetch(const Lots *lots, uint32_t queue);
const uint64_t *lots_total(const Lots *lots, uint32_t queue);
/* Removes and returns the first `amount` of the queue, or all of it if it holds less. */
uint32_t lots_take(Lots *lots, uint32_t *queue, const uint64_t *amount);
uint32_t lots_join(Lots *lots, uint32_t front, uint32_t back);
/* Adds the queue's traced lots to `sum`, unless that is NULL, and discards it. */
void lots_cash_in(Lots *lots, uint32_t queue, uint64_t *sum);
