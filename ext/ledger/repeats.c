#include "ledger/repeats.h"

#include "base/hash.h"
#include "ledger/known_logs.h"

/* 96 bits of the key's digest and 32 of the content's: at 10^9 rows, two keys collide once in
 * 10^10 files. */
typedef struct {
    uint64_t low; /* never 0 */
    uint32_t high, content;
} Entry;

typedef struct {
    Entry *entries;
    size_t count, size;
} Shard;

/* Shards keep each array below SQLite's 2 GB, and growing one needs little spare memory. */
enum { SHARDS = 16, FIRST_SIZE = 64, LOOKAHEAD = 16 };

struct Repeats {
    Context *cx;
    Shard shards[SHARDS];
};

Repeats *repeats_new(Context *cx) {
    Repeats *repeats = NEW_ZEROED(cx, Repeats, 1);
    if (repeats) repeats->cx = cx;
    return repeats;
}

static size_t home_of(const Shard *shard, uint64_t low) {
    return (size_t)((Uint128)low * shard->size >> 64);
}

static Entry *probe(const Shard *shard, Entry sought) {
    for (size_t slot = home_of(shard, sought.low);; slot = (slot + 1) & (shard->size - 1)) {
        Entry *entry = &shard->entries[slot];
        if (!entry->low || (entry->low == sought.low && entry->high == sought.high)) return entry;
    }
}

static bool make_room(Context *cx, Shard *shard) {
    if (4 * shard->count < 3 * shard->size) return true;
    Shard grown = {.count = shard->count, .size = MAX(2 * shard->size, FIRST_SIZE)};
    grown.entries = NEW_ZEROED(cx, Entry, grown.size);
    if (!grown.entries) return false;
    for (size_t slot = 0; slot < shard->size; slot++)
        if (shard->entries[slot].low) *probe(&grown, shard->entries[slot]) = shard->entries[slot];
    memory_free(shard->entries);
    *shard = grown;
    return true;
}

static uint32_t content_of(const Transfer *row) {
    uint64_t hash = XXH3_64bits_withSeed(&row->value, sizeof row->value, row->block);
    hash = XXH3_64bits_withSeed(row->from.bytes, row->from.size, hash);
    hash = XXH3_64bits_withSeed(row->to.bytes, row->to.size, hash);
    return (uint32_t)XXH3_64bits_withSeed(row->hash.bytes, row->hash.size, hash);
}

static Shard *shard_of(Repeats *repeats, LogKey key) {
    return &repeats->shards[(key.high >> 32) % SHARDS];
}

static bool was_seen(Repeats *repeats, const char *file, const Transfer *row, const LogKey *keys,
                     int count) {
    uint32_t content = content_of(row);
    for (int i = 0; i < count; i++) {
        Shard *shard = shard_of(repeats, keys[i]);
        if (!make_room(repeats->cx, shard)) return false;
        Entry fresh = {keys[i].low | 1, (uint32_t)keys[i].high, content};
        Entry *entry = probe(shard, fresh);
        if (entry->low)
            return entry->content == content ||
                   fail(repeats->cx,
                        "%s line %lld: an earlier row has the same transaction or block and log "
                        "index %lld but is a different transfer; if both are real, give "
                        "'duplicates=keep'",
                        file, row->line, row->log_index);
        *entry = fresh;
        shard->count++;
    }
    return false;
}

size_t repeats_mark(Repeats *repeats, const char *file, const Transfer *rows, size_t count,
                    bool *repeated) {
    size_t found = 0;
    for (size_t start = 0; start < count && !failed(repeats->cx); start += LOOKAHEAD) {
        LogKey keys[LOOKAHEAD][2];
        int key_counts[LOOKAHEAD];
        size_t size = MIN(count - start, LOOKAHEAD);
        for (size_t i = 0; i < size; i++) {
            const Transfer *row = &rows[start + i];
            key_counts[i] = row->log_index == NO_NUMBER ? 0 : log_keys(row, keys[i]);
            for (int k = 0; k < key_counts[i]; k++) {
                const Shard *shard = shard_of(repeats, keys[i][k]);
                if (shard->size)
                    __builtin_prefetch(&shard->entries[home_of(shard, keys[i][k].low)]);
            }
        }
        for (size_t i = 0; i < size; i++)
            found += repeated[start + i] =
                key_counts[i] && was_seen(repeats, file, &rows[start + i], keys[i], key_counts[i]);
    }
    return found;
}
