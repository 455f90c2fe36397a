/* How many of the largest numbers reach a quorum, in exact decimal arithmetic. This settles what is
 * too close to call in floating point. */
#pragma once

#include "measure/multiset.h"

typedef struct {
    Number size;   /* positive */
    bool is_share; /* of the total, at most 1 and without digits; otherwise an amount */
} Quorum;

/* The sums of a multiset's subtrees, kept between calls so that only changed ones are added up
 * again. Each is an integer of `limbs` words, in units of 10^-places. Start with zeros. */
typedef struct {
    uint64_t *words;
    size_t capacity;
    int limbs, places;
} ExactSums;

/* SIZE_MAX if the quorum is out of reach, or on failure. The set's total must be positive. */
size_t exact_count_reaching(Multiset *set, ExactSums *sums, Quorum quorum);
