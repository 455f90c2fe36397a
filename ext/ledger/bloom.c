#include "ledger/bloom.h"

#include "ledger/pieces.h"

bool bloom_admits(Store *store, BloomProbe *probe, int64_t filter, int64_t place, uint64_t item) {
    if (probe->filter != filter || probe->item != item) {
        *probe = (BloomProbe){filter, item, UINT64_MAX};
        for (int which = 0; which < 2; which++) {
            uint64_t word;
            if (pieces_get_part(store, SHADOW_FILTERS, filter,
                                bloom_word(item, which) * sizeof word, sizeof word, &word))
                probe->stretches &= word;
        }
    }
    return probe->stretches & bloom_stretch_bit(place);
}

bool bloom_erase(Store *store, int64_t first_filter, int64_t last_filter) {
    return pieces_erase(store, SHADOW_FILTERS, first_filter, last_filter);
}

static bool verify(Store *store, int64_t filter, const uint64_t *words) {
    Blob blob = {0};
    if (!pieces_get(store, SHADOW_FILTERS, filter, store->cx, &blob)) return false;
    const uint64_t *stored = (const void *)blob.bytes;
    uint64_t lacking = blob.size != BLOOM_WORDS * sizeof *words;
    for (size_t i = 0; !lacking && i < BLOOM_WORDS; i++) lacking = words[i] & ~stored[i];
    memory_free(blob.bytes);
    return !lacking || store_damaged(store, SHADOW_FILTERS, filter * PIECES_PER_BLOB,
                                     "starts a filter that leaves something out");
}

bool bloom_keep(Store *store, int64_t filter, uint64_t *words, bool only_verify) {
    Blob blob = {(uint8_t *)words, BLOOM_WORDS * sizeof *words, 0};
    return only_verify ? verify(store, filter, words)
                       : pieces_put(store, SHADOW_FILTERS, filter, &blob);
}
