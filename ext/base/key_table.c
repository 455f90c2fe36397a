#include "base/key_table.h"

#include "base/cpu.h"
#include "base/hash.h"

enum { LOOKAHEAD = 32, FEWEST_SLOT_BITS = 6 };

static size_t home_slot(const KeyTable *table, uint64_t hash) {
    return hash >> (64 - table->slot_bits);
}

/* A slot holds the top of its hash, so growing needs no key and writes almost in order. */
static bool grow_slots(KeyTable *table, size_t keys) {
    int bits = MAX(table->slot_bits, FEWEST_SLOT_BITS);
    while (keys * 8 > (size_t)5 << bits) bits++;
    if (bits == table->slot_bits) return true;
    size_t old_size = table->slots ? (size_t)1 << table->slot_bits : 0, size = (size_t)1 << bits;
    uint64_t *old = table->slots, *slots = NEW_ZEROED(table->cx, uint64_t, size);
    if (!slots) return false;
    table->slots = slots;
    table->slot_bits = bits;
    for (size_t i = 0; i < old_size; i++) {
        if (!old[i]) continue;
        size_t slot = home_slot(table, old[i]);
        while (slots[slot]) slot = (slot + 1) & (size - 1);
        slots[slot] = old[i];
    }
    memory_free(old);
    return true;
}

/* The slot that has the key, or the empty one where it belongs. */
static inline uint64_t *probe(const KeyTable *table, Key key, uint64_t hash) {
    size_t mask = ((size_t)1 << table->slot_bits) - 1;
    for (size_t slot = home_slot(table, hash);; slot = (slot + 1) & mask) {
        uint64_t entry = table->slots[slot];
        if (!entry || (entry >> 32 == hash >> 32 &&
                       key_equals(key_table_get(table, (uint32_t)entry - 1), key)))
            return &table->slots[slot];
    }
}

static bool append_key(KeyTable *table, Key key) {
    size_t start = table->ends[table->count];
    if (!RESERVE(table->cx, table->bytes, table->byte_capacity, start + key.size + 1)) return false;
    if (key.size == ADDRESS_WIDTH)
        memcpy(table->bytes + start, key.bytes, ADDRESS_WIDTH);
    else if (key.size)
        memcpy(table->bytes + start, key.bytes, key.size);
    table->ends[++table->count] = (uint32_t)(start + key.size);
    return true;
}

/* The second wait for memory: the key that the slot, fetched earlier, leads to. Its place is a
 * guess that holds when all keys have one size. */
ALWAYS_INLINE void prefetch_key(const KeyTable *table, Key key, uint64_t hash) {
    uint64_t entry = table->slots[home_slot(table, hash)];
    size_t id = entry >> 32 == hash >> 32 ? (uint32_t)entry : 0;
    __builtin_prefetch(&table->ends[id]);
    size_t end = MIN(id * key.size, table->byte_capacity);
    if (!table->bytes) return;
    __builtin_prefetch(table->bytes + end);
    __builtin_prefetch(table->bytes + end - MIN(end, key.size));
}

bool key_table_add_many(KeyTable *table, const Key *keys, const uint64_t *hashes, size_t count,
                        uint32_t *ids) {
    size_t most = table->count + count;
    if (table->count > MAX_KEYS)
        return fail(table->cx,
                    "there are more than %,d distinct addresses or groups, which is the limit",
                    MAX_KEYS);
    if (!grow_slots(table, most) || !RESERVE(table->cx, table->ends, table->end_capacity, most + 1))
        return false;
    table->ends[0] = 0;
    for (size_t i = 1; i < MIN(count, LOOKAHEAD); i++)
        __builtin_prefetch(&table->slots[home_slot(table, hashes[i])]);
    for (size_t i = 0; i < count; i++) {
        if (i + LOOKAHEAD < count)
            __builtin_prefetch(&table->slots[home_slot(table, hashes[i + LOOKAHEAD])]);
        if (i + LOOKAHEAD / 2 < count)
            prefetch_key(table, keys[i + LOOKAHEAD / 2], hashes[i + LOOKAHEAD / 2]);
        uint64_t *slot = probe(table, keys[i], hashes[i]);
        if (!*slot) {
            if (!append_key(table, keys[i])) return false;
            *slot = hashes[i] >> 32 << 32 | table->count;
        }
        ids[i] = (uint32_t)*slot - 1;
    }
    return true;
}

uint32_t key_table_add(KeyTable *table, Key key) {
    uint64_t hash = hash_bytes(key.bytes, key.size);
    uint32_t id;
    return key_table_add_many(table, &key, &hash, 1, &id) ? id : NO_ID;
}

bool key_table_merge(KeyTable *table, const KeyTable *other, uint32_t *ids) {
    enum { GROUP = 512 };
    Key keys[GROUP];
    uint64_t hashes[GROUP];
    for (uint32_t start = 0; start < other->count; start += GROUP) {
        size_t size = MIN(other->count - start, GROUP);
        for (uint32_t i = 0; i < size; i++) {
            keys[i] = key_table_get(other, start + i);
            hashes[i] = hash_bytes(keys[i].bytes, keys[i].size);
        }
        if (!keep_going(table->cx) || !key_table_add_many(table, keys, hashes, size, ids + start))
            return false;
    }
    return true;
}

uint32_t key_table_find(const KeyTable *table, Key key) {
    if (!table->count) return NO_ID;
    return (uint32_t)*probe(table, key, hash_bytes(key.bytes, key.size)) - 1;
}
