/* Interns keys, or any short byte strings, as dense ids in order of first appearance. */
#pragma once

#include "base/key.h"

/* The slots for more would pass the limit on one array. */
enum { MAX_KEYS = 80 * 1000 * 1000 };

/* Start one as `KeyTable table = {.cx = cx}`. */
typedef struct {
    Context *cx;
    uint32_t count;
    uint64_t *slots; /* high half of the hash, then id + 1 */
    int slot_bits;
    uint8_t *bytes;
    uint32_t *ends; /* key i is bytes[ends[i]] up to bytes[ends[i + 1]] */
    size_t byte_capacity, end_capacity;
} KeyTable;

/* The key's id, new or old; NO_ID if out of memory. */
uint32_t key_table_add(KeyTable *table, Key key);
/* The same for many keys, several times faster. `hashes` are their hash_bytes. */
bool key_table_add_many(KeyTable *table, const Key *keys, const uint64_t *hashes, size_t count,
                        uint32_t *ids);
/* Adds all of another table's keys. */
bool key_table_merge(KeyTable *table, const KeyTable *other, uint32_t *ids);
/* NO_ID if absent. */
uint32_t key_table_find(const KeyTable *table, Key key);

/* Valid until the next addition. */
static inline Key key_table_get(const KeyTable *table, uint32_t id) {
    return (Key){table->bytes + table->ends[id], table->ends[id + 1] - table->ends[id]};
}
