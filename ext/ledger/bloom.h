/* Bloom filters that tell which stretches of a long list cannot hold an item, at a byte an item.
 *
 * A group is 64 stretches of 4,096 items. Its filter is an array of words in which bit s belongs to
 * stretch s, so reading two words answers for the whole group. */
#pragma once

#include "base/random.h"
#include "ledger/store.h"

enum { STRETCH_SIZE = 4096, GROUP_SIZE = 64 * STRETCH_SIZE, BLOOM_WORDS = 1 << 15 };

/* How many of a list's first items have filters. Steps keep small writes from rebuilding one. */
static inline int64_t bloom_covered(int64_t items) {
    return items - items % (8 * STRETCH_SIZE);
}

/* `place` counts from the start of the list. */
static inline uint64_t bloom_stretch_bit(int64_t place) {
    return 1ULL << (uint64_t)place / STRETCH_SIZE % 64;
}

static inline size_t bloom_word(uint64_t item, int which) {
    return mix_bits(item) >> 32 * which & (BLOOM_WORDS - 1);
}

static inline void bloom_add(uint64_t *words, uint64_t item, uint64_t stretch_bit) {
    words[bloom_word(item, 0)] |= stretch_bit;
    words[bloom_word(item, 1)] |= stretch_bit;
}

/* The ids of the filters of a group of rowids, and of a group of addresses. */
static inline int64_t rowid_filter(int64_t place) {
    return place / GROUP_SIZE + 1;
}

static inline int64_t address_filter(int64_t place) {
    return -rowid_filter(place);
}

/* The last answer. Start it as zeros. */
typedef struct {
    int64_t filter;
    uint64_t item, stretches;
} BloomProbe;

/* False if the stretch around `place` lacks the item. A filter that is not there admits all. */
bool bloom_admits(Store *store, BloomProbe *probe, int64_t filter, int64_t place, uint64_t item);
bool bloom_erase(Store *store, int64_t first_filter, int64_t last_filter);
/* Stores `words`, which are in a context's memory. With `only_verify`, fails instead unless the
 * stored filter admits all that they do. */
bool bloom_keep(Store *store, int64_t filter, uint64_t *words, bool only_verify);
