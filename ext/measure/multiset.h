/* Numbers in order, with a summary that follows each addition and removal in O(log n).
 *
 * It is a treap with a node for each distinct number. A node's summary is always made afresh from
 * its children's, so a number that has left leaves no trace. */
#pragma once

#include "base/decimal.h"
#include "base/random.h"
#include "measure/summary.h"

/* A number is exactly its `digits` or, if they are NULL, the shortest decimal that reads as
 * `value`. */
typedef struct {
    double value;
    const char *digits;
} Number;

/* The result may point into `buffer`. */
Decimal number_decimal(Number number, char buffer[REAL_TEXT_SIZE]);

enum { LOWER, HIGHER };

typedef struct {
    Summary summary; /* of the subtree */
    long double term;
    double value;
    char *digits;
    size_t copies;
    uint32_t child[2], priority;
    bool changed; /* set with the summary; cleared by whoever keeps more about the subtree */
} MultisetNode;

/* Start one as `Multiset set = {.cx = cx, .term = term}`. Node 0 is the empty tree. */
typedef struct {
    Context *cx;
    Term term;
    MultisetNode *nodes;
    size_t node_count, capacity;
    uint32_t root, first_free;
    Random random;
} Multiset;

/* The digits are copied. */
bool multiset_add(Multiset *set, Number number);
/* Removes one copy, if there is one. */
void multiset_remove(Multiset *set, Number number);

/* These need a set that is not empty. */

const Summary *multiset_summary(const Multiset *set);
/* The value at `index`, from 0, in ascending order. */
double multiset_value_at(const Multiset *set, size_t index);
/* The sum of the `count` largest. */
long double multiset_top_sum(const Multiset *set, size_t count);
/* How many of the largest it takes for their rounded sum to reach the positive `target`; SIZE_MAX
 * if all of them do not. */
size_t multiset_count_reaching(const Multiset *set, long double target);
