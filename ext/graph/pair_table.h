/* Numbers ordered pairs of ids from 0, as they appear.
 *
 * Most addresses are only ever paid by one other, so the first pair that ends at an id lies in an
 * array indexed by it, and only the later ones are hashed. */
#pragma once

#include "base/context.h"

typedef struct {
    Context *cx;
    uint32_t count;
    uint32_t *from, *to; /* by number */
    size_t capacity;     /* of those two */
    struct FirstPair *firsts;
    struct LaterPair *slots;
    uint32_t later_count;
    int slot_bits;
} PairTable;

/* Every `to` must be below `id_count`. Room for `expected` pairs is set aside, but not touched. */
bool pair_table_init(PairTable *table, Context *cx, uint32_t id_count, size_t expected);
/* Sets numbers[i] to that of the pair (from[i], to[i]), new or old. */
bool pair_table_add(PairTable *table, const uint32_t *from, const uint32_t *to, size_t count,
                    uint32_t *numbers);
/* NO_ID if absent. */
uint32_t pair_table_find(const PairTable *table, uint32_t from, uint32_t to);
/* Frees all but `from` and `to`. Nothing can be added or found afterwards. */
void pair_table_close(PairTable *table);
