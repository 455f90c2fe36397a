#include "graph/pair_table.h"

#include "base/cpu.h"

/* A rank is a pair's number plus one, so that zeroed memory is empty. */
typedef struct FirstPair {
    uint32_t from, rank;
} FirstPair;

typedef struct LaterPair {
    uint32_t from, to, rank;
} LaterPair;

enum { FIRST_SLOT_BITS = 10, LOOK_AHEAD = 24, STEP = 512, MAX_PAIRS = 1 << 30 };

static inline size_t home_slot(const PairTable *table, uint32_t from, uint32_t to) {
    uint64_t bits = ((uint64_t)from << 32 | to) * 0x9e3779b97f4a7c15ULL;
    return (bits ^ bits >> 32) * 0xbf58476d1ce4e5b9ULL >> (64 - table->slot_bits);
}

/* The pair's slot, or the empty one where it belongs. */
static inline LaterPair *find_slot(const PairTable *table, uint32_t from, uint32_t to) {
    size_t mask = ((size_t)1 << table->slot_bits) - 1;
    for (size_t at = home_slot(table, from, to);; at = (at + 1) & mask) {
        LaterPair *slot = &table->slots[at];
        if ((slot->from == from && slot->to == to) || !slot->rank) return slot;
    }
}

static bool rehash(PairTable *table, int bits) {
    LaterPair *old = table->slots, *slots = NEW_ZEROED(table->cx, LaterPair, (size_t)1 << bits);
    size_t old_size = old ? (size_t)1 << table->slot_bits : 0;
    if (!slots) return false;
    table->slots = slots;
    table->slot_bits = bits;
    for (size_t i = 0; i < old_size; i++)
        if (old[i].rank) *find_slot(table, old[i].from, old[i].to) = old[i];
    memory_free(old);
    return true;
}

static bool reserve_pairs(PairTable *table, size_t needed) {
    size_t from_capacity = table->capacity;
    if (needed > MAX_PAIRS)
        return fail(table->cx, "too many distinct pairs of addresses: the limit is %,d", MAX_PAIRS);
    return RESERVE(table->cx, table->from, from_capacity, needed) &&
           RESERVE(table->cx, table->to, table->capacity, needed);
}

bool pair_table_init(PairTable *table, Context *cx, uint32_t id_count, size_t expected) {
    *table = (PairTable){.cx = cx, .firsts = NEW_ZEROED(cx, FirstPair, id_count)};
    return table->firsts && rehash(table, FIRST_SLOT_BITS) && reserve_pairs(table, expected + 1);
}

/* Numbers the pairs that are, or with `adding` become, the first at their id. Lists the others in
 * `later` and starts to fetch their slots. Which is which is unpredictable, so there is no branch.
 */
ALWAYS_INLINE size_t number_firsts(PairTable *table, bool adding, const uint32_t *from,
                                   const uint32_t *to, size_t begin, size_t count,
                                   uint32_t *numbers, uint32_t *later) {
    PairTable own = *table; /* a copy stays in registers while the arrays are written */
    size_t later_count = 0;
    for (size_t i = begin; i < MIN(begin + STEP, count); i++) {
        __builtin_prefetch(&own.firsts[to[MIN(i + LOOK_AHEAD, count - 1)]]);
        FirstPair first = own.firsts[to[i]];
        if (adding) {
            uint32_t if_new = -(uint32_t)!first.rank;
            own.from[own.count] = from[i];
            own.to[own.count] = to[i];
            own.count += if_new & 1;
            first.from |= from[i] & if_new;
            first.rank |= own.count & if_new;
            own.firsts[to[i]] = first;
        }
        numbers[i] = first.rank - 1;
        later[later_count] = i;
        later_count += first.from != from[i];
    }
    for (size_t i = 0; i < later_count; i++)
        __builtin_prefetch(&own.slots[home_slot(&own, from[later[i]], to[later[i]])]);
    table->count = own.count;
    return later_count;
}

bool pair_table_add(PairTable *table, const uint32_t *from, const uint32_t *to, size_t count,
                    uint32_t *numbers) {
    int bits = table->slot_bits;
    while ((table->later_count + count) * 2 > (size_t)1 << bits) bits++;
    if (bits > table->slot_bits && !rehash(table, bits)) return false;
    if (!reserve_pairs(table, table->count + count)) return false;

    PairTable own = *table;
    for (size_t begin = 0; begin < count; begin += STEP) {
        uint32_t later[STEP];
        size_t later_count = number_firsts(&own, true, from, to, begin, count, numbers, later);
        for (const uint32_t *i = later; i < later + later_count; i++) {
            LaterPair *slot = find_slot(&own, from[*i], to[*i]);
            if (!slot->rank) {
                own.from[own.count] = from[*i];
                own.to[own.count] = to[*i];
                own.later_count++;
                *slot = (LaterPair){from[*i], to[*i], ++own.count};
            }
            numbers[*i] = slot->rank - 1;
        }
    }
    *table = own;
    return true;
}

uint32_t pair_table_find(const PairTable *table, uint32_t from, uint32_t to) {
    const FirstPair *first = &table->firsts[to];
    return (first->from == from ? first->rank : find_slot(table, from, to)->rank) - 1;
}

void pair_table_close(PairTable *table) {
    memory_free(table->firsts);
    memory_free(table->slots);
    table->firsts = NULL;
    table->slots = NULL;
}
