#include "measure/multiset.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

Decimal number_decimal(Number number, char buffer[REAL_TEXT_SIZE]) {
    size_t size = number.digits ? strlen(number.digits) : real_format(number.value, buffer);
    Decimal decimal;
    decimal_scan(number.digits ? number.digits : buffer, size, &decimal);
    return decimal;
}

static int compare(Number number, const MultisetNode *node) {
    if (number.value != node->value) return number.value < node->value ? -1 : 1;
    if (!number.digits && !node->digits) return 0;
    char buffers[2][REAL_TEXT_SIZE];
    Decimal a = number_decimal(number, buffers[0]);
    Decimal b = number_decimal((Number){node->value, node->digits}, buffers[1]);
    return decimal_compare(&a, &b);
}

static uint32_t resummarise(Multiset *set, uint32_t id) {
    MultisetNode *node = &set->nodes[id];
    Summary own = summary_of_copies(node->value, node->term, node->copies), summary = own;
    if (node->child[LOWER]) {
        summary = set->nodes[node->child[LOWER]].summary;
        summary_append(&summary, &own);
    }
    if (node->child[HIGHER]) summary_append(&summary, &set->nodes[node->child[HIGHER]].summary);
    node->summary = summary;
    node->changed = true;
    return id;
}

static uint32_t new_node(Multiset *set, Number number) {
    uint32_t id = set->first_free ? set->first_free : (uint32_t)set->node_count++;
    if (set->first_free) set->first_free = set->nodes[id].child[LOWER];
    set->nodes[id] = (MultisetNode){.term = term_of(set->term, number.value),
                                    .value = number.value,
                                    .digits = text_copy(set->cx, number.digits),
                                    .copies = 1,
                                    .priority = (uint32_t)random_bits(&set->random)};
    return resummarise(set, id);
}

/* This and the next two return the new root of the subtree. */
static uint32_t insert(Multiset *set, uint32_t id, Number number) {
    if (!id) return new_node(set, number);
    MultisetNode *node = &set->nodes[id];
    int order = compare(number, node), side = order > 0;
    if (order == 0) {
        node->copies++;
        return resummarise(set, id);
    }
    uint32_t child_id = node->child[side] = insert(set, node->child[side], number);
    MultisetNode *child = &set->nodes[child_id];
    if (child->priority <= node->priority) return resummarise(set, id);
    node->child[side] = child->child[!side];
    child->child[!side] = resummarise(set, id);
    return resummarise(set, child_id);
}

static uint32_t join(Multiset *set, uint32_t lower, uint32_t higher) {
    if (!lower || !higher) return lower | higher;
    MultisetNode *low = &set->nodes[lower], *high = &set->nodes[higher];
    if (low->priority > high->priority) {
        low->child[HIGHER] = join(set, low->child[HIGHER], higher);
        return resummarise(set, lower);
    }
    high->child[LOWER] = join(set, lower, high->child[LOWER]);
    return resummarise(set, higher);
}

static uint32_t erase(Multiset *set, uint32_t id, Number number) {
    if (!id) return 0;
    MultisetNode *node = &set->nodes[id];
    int order = compare(number, node), side = order > 0;
    if (order != 0) node->child[side] = erase(set, node->child[side], number);
    if (order != 0 || --node->copies > 0) return resummarise(set, id);
    uint32_t rest = join(set, node->child[LOWER], node->child[HIGHER]);
    memory_free(node->digits);
    node->child[LOWER] = set->first_free;
    set->first_free = id;
    return rest;
}

bool multiset_add(Multiset *set, Number number) {
    if (!RESERVE(set->cx, set->nodes, set->capacity, set->node_count + 2)) return false;
    if (set->node_count == 0) set->nodes[set->node_count++] = (MultisetNode){0};
    set->root = insert(set, set->root, number);
    return !failed(set->cx);
}

void multiset_remove(Multiset *set, Number number) {
    set->root = erase(set, set->root, number);
}

const Summary *multiset_summary(const Multiset *set) {
    return &set->nodes[set->root].summary;
}

double multiset_value_at(const Multiset *set, size_t index) {
    for (uint32_t id = set->root; id;) {
        const MultisetNode *node = &set->nodes[id];
        size_t below = set->nodes[node->child[LOWER]].summary.count;
        if (index >= below && index < below + node->copies) return node->value;
        id = node->child[index >= below];
        if (index >= below) index -= below + node->copies;
    }
    return NAN;
}

long double multiset_top_sum(const Multiset *set, size_t count) {
    long double sum = 0;
    for (uint32_t id = set->root; id && count > 0;) {
        const MultisetNode *node = &set->nodes[id];
        const Summary *above = &set->nodes[node->child[HIGHER]].summary;
        id = node->child[count < above->count];
        if (count < above->count) continue;
        size_t copies = MIN(count - above->count, node->copies);
        sum += above->total + (long double)copies * node->value;
        count -= above->count + copies;
    }
    return sum;
}

size_t multiset_count_reaching(const Multiset *set, long double target) {
    size_t count = 0;
    for (uint32_t id = set->root; id;) {
        const MultisetNode *node = &set->nodes[id];
        const Summary *above = &set->nodes[node->child[HIGHER]].summary;
        id = node->child[above->total >= target];
        if (above->total >= target) continue;
        target -= above->total;
        count += above->count;
        long double own = (long double)node->copies * node->value;
        if (own >= target) return count + MIN((size_t)ceill(target / node->value), node->copies);
        target -= own;
        count += node->copies;
    }
    return SIZE_MAX;
}
