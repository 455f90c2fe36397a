/* From addresses to their ids. */
#include "ledger/dictionary_internal.h"

/* A lookup in an index costs about as much as scanning this many tags. */
enum { SEARCHES_BEFORE_INDEX = 8, TAGS_PER_LOOKUP = 32 };

static inline size_t home_slot(const TagIndex *index, uint32_t tag) {
    return tag >> (32 - index->bits);
}

static inline size_t next_slot(const TagIndex *index, size_t slot) {
    return (slot + 1) & (((size_t)1 << index->bits) - 1);
}

/* A small index is made sparse, so that a scan's misses are predictable branches. */
static bool index_tags(Context *cx, const uint32_t *tags, uint32_t count, TagIndex *index) {
    int bits = 8;
    while (((size_t)1 << bits) < MAX(2 * (size_t)count, MIN(64 * (size_t)count, 1U << 19))) bits++;
    *index = (TagIndex){tags, NEW_ZEROED(cx, uint32_t, (size_t)1 << bits), bits};
    for (uint32_t i = 0; index->slots && i < count; i++) {
        __builtin_prefetch(&index->slots[home_slot(index, tags[MIN(i + 16, count - 1)])], 1);
        size_t slot = home_slot(index, tags[i]);
        while (index->slots[slot]) slot = next_slot(index, slot);
        index->slots[slot] = i + 1;
    }
    return index->slots != NULL;
}

typedef struct {
    const KeyTable *keys;
    uint32_t first; /* of the keys that are sought */
    uint32_t *ids, unfound, reads;
    TagIndex index;
    Blob tags, bodies;
    BloomProbe probe;
} Search;

/* The address at a place in the page that is being searched. */
static Key candidate(Dictionary *dictionary, Search *search, uint32_t id, uint8_t *buffer) {
    uint32_t place = id % PAGE_SIZE;
    if (!search->bodies.size && search->reads++ < READS_BEFORE_LOADING &&
        page_read_one(dictionary, id, &tags_of(&search->tags)[place], buffer))
        return (Key){buffer, ADDRESS_WIDTH};
    if (!search->bodies.size &&
        !page_read_bodies(dictionary, id / PAGE_SIZE, &search->tags, &search->bodies))
        return (Key){buffer, 0};
    return key_at(&search->tags, &search->bodies, place, ADDRESS_WIDTH, buffer);
}

static bool search_page(Dictionary *dictionary, Search *search, uint32_t page) {
    int64_t start = (int64_t)page * PAGE_SIZE;
    if (search->keys->count - search->first == 1 && start < bloom_covered(dictionary->stored) &&
        !bloom_admits(dictionary->store, &search->probe, address_filter(start), start,
                      search->index.tags[0]))
        return true;
    if (!page_read_tags(dictionary, page, &search->tags)) return false;
    const TagIndex index = search->index;
    const uint32_t *tags = tags_of(&search->tags), size = page_size(dictionary->stored, page);
    if (search->keys->count - search->first == 1 && !words_contain(tags, size, index.tags[0]))
        return true;
    search->bodies.size = search->reads = 0;
    for (uint32_t i = 0; i < size; i++) {
        for (size_t slot = home_slot(&index, tags[i]); index.slots[slot];
             slot = next_slot(&index, slot)) {
            uint32_t sought = index.slots[slot] - 1;
            if (index.tags[sought] != tags[i]) continue;
            uint8_t buffer[ADDRESS_WIDTH];
            Key key = candidate(dictionary, search, page * PAGE_SIZE + i, buffer);
            if (failed(dictionary->cx)) return false;
            if (!key_equals(key, key_table_get(search->keys, search->first + sought))) continue;
            search->ids[sought] = page * PAGE_SIZE + i;
            search->unfound--;
        }
    }
    return true;
}

static bool scan_pages(Dictionary *dictionary, const KeyTable *keys, uint32_t first,
                       uint32_t *ids) {
    Context *cx = dictionary->cx;
    uint32_t count = keys->count - first;
    uint32_t *tags = NEW(cx, uint32_t, count);
    if (!tags) return false;
    for (uint32_t i = 0; i < count; i++)
        tags[i] = key_tag(key_table_get(keys, first + i), ADDRESS_WIDTH);
    Search search = {keys, first, ids, .unfound = count};
    bool going = index_tags(cx, tags, count, &search.index);
    for (uint32_t page = 0; going && search.unfound && page < page_count(dictionary->stored);
         page++)
        going = search_page(dictionary, &search, page);
    memory_free(tags);
    memory_free(search.index.slots);
    memory_free(search.tags.bytes);
    memory_free(search.bodies.bytes);
    return going;
}

static bool index_stored(Dictionary *dictionary) {
    uint32_t *tags = NEW(dictionary->cx, uint32_t, dictionary->stored);
    Blob blob = {0};
    for (uint32_t page = 0; tags && page < page_count(dictionary->stored); page++) {
        if (!page_read_tags(dictionary, page, &blob)) return false;
        memcpy(tags + page * PAGE_SIZE, blob.bytes,
               page_size(dictionary->stored, page) * sizeof *tags);
    }
    return tags && index_tags(dictionary->cx, tags, dictionary->stored, &dictionary->index);
}

static uint32_t look_up(Dictionary *dictionary, Key key) {
    const TagIndex *index = &dictionary->index;
    uint32_t tag = key_tag(key, ADDRESS_WIDTH);
    for (size_t slot = home_slot(index, tag); index->slots[slot]; slot = next_slot(index, slot)) {
        uint32_t id = index->slots[slot] - 1;
        if (index->tags[id] == tag && key_equals(dictionary_key(dictionary, id), key)) return id;
    }
    return NO_ID;
}

/* Sets ids[i] to the stored id of key `first + i`, or to NO_ID. */
static bool search_stored(Dictionary *dictionary, const KeyTable *keys, uint32_t first,
                          uint32_t *ids) {
    uint32_t count = keys->count - first;
    for (uint32_t i = 0; i < count; i++) ids[i] = NO_ID;
    if (!count || !dictionary->stored) return true;
    bool are_few = count <= dictionary->stored / TAGS_PER_LOOKUP + 1;
    if (!are_few || (!dictionary->index.slots && ++dictionary->searches < SEARCHES_BEFORE_INDEX))
        return scan_pages(dictionary, keys, first, ids);
    if (!dictionary->index.slots && !index_stored(dictionary)) return false;
    for (uint32_t i = 0; i < count; i++)
        ids[i] = look_up(dictionary, key_table_get(keys, first + i));
    return !failed(dictionary->cx);
}

bool dictionary_resolve(Dictionary *dictionary) {
    uint32_t first = dictionary->resolved, end = dictionary->met.count;
    if (!dictionary->stored) {
        dictionary->count = dictionary->resolved = end;
        return true;
    }
    if (first == end) return true;
    if (!RESERVE(dictionary->cx, dictionary->ids, dictionary->id_capacity, end) ||
        !RESERVE(dictionary->cx, dictionary->unstored, dictionary->unstored_capacity, end) ||
        !search_stored(dictionary, &dictionary->met, first, dictionary->ids + first))
        return false;
    for (uint32_t position = first; position < end; position++) {
        if (dictionary->ids[position] != NO_ID) continue;
        dictionary->unstored[dictionary->count - dictionary->stored] = position;
        dictionary->ids[position] = dictionary->count++;
    }
    dictionary->resolved = end;
    return true;
}

static uint32_t find_met(const Dictionary *dictionary, Key key) {
    uint32_t position = key_table_find(&dictionary->met, key);
    if (position >= dictionary->resolved) return NO_ID;
    return dictionary->ids ? dictionary->ids[position] : position;
}

bool dictionary_find_all(Dictionary *dictionary, const KeyTable *keys, uint32_t *ids) {
    if (!search_stored(dictionary, keys, 0, ids)) return false;
    for (uint32_t i = 0; i < keys->count; i++)
        if (ids[i] == NO_ID) ids[i] = find_met(dictionary, key_table_get(keys, i));
    return true;
}

uint32_t dictionary_find(Dictionary *dictionary, Key key) {
    uint32_t id = find_met(dictionary, key), ends[] = {0, key.size};
    if (id != NO_ID || !key.size) return id;
    KeyTable one = {.count = 1, .bytes = (uint8_t *)key.bytes, .ends = ends};
    return search_stored(dictionary, &one, 0, &id) ? id : NO_ID;
}
