#include "ledger/dictionary.h"

#include "ledger/packing.h"

enum { PAGE_SIZE = 4096, SEARCHES_BEFORE_INDEX = 8 };

struct DictionaryPage {
    Blob tags, bodies;
    uint8_t *keys; /* hexadecimal ones in full, in place of `bodies` */
    bool loaded;
};

static uint32_t page_count(uint32_t addresses) {
    return (addresses + PAGE_SIZE - 1) / PAGE_SIZE;
}

static uint32_t page_size(uint32_t addresses, uint32_t page) {
    return MIN(addresses - page * PAGE_SIZE, PAGE_SIZE);
}

Dictionary *dictionary_open(Context *cx, Store *store) {
    uint32_t stored = store ? (uint32_t)store->state.addresses : 0;
    DictionaryPage *pages = NEW_ZEROED(cx, DictionaryPage, page_count(stored));
    Dictionary *dictionary = NEW(cx, Dictionary, 1);
    if (!pages || !dictionary) return NULL;
    *dictionary = (Dictionary){cx, store, stored, stored, pages, .met.cx = cx};
    return dictionary;
}

/* A page may have grown since the dictionary was opened, if the same statement writes. */
static bool read_tags(Dictionary *dictionary, uint32_t page, Blob *tags) {
    Store *store = dictionary->store;
    return store_get(store, SHADOW_ADDRESSES, 2 * (int64_t)page, dictionary->cx, tags) &&
           (tags->size >= page_size(dictionary->stored, page) * sizeof(uint32_t) ||
            store_damaged(store, SHADOW_ADDRESSES, 2 * (int64_t)page, "is cut short"));
}

static bool read_bodies(Dictionary *dictionary, uint32_t page, const Blob *tags, Blob *bodies) {
    Store *store = dictionary->store;
    return store_get(store, SHADOW_ADDRESSES, 2 * (int64_t)page + 1, dictionary->cx, bodies) &&
           (keys_are_valid(tags, bodies, tags->size / sizeof(uint32_t), ADDRESS_WIDTH) ||
            store_damaged(store, SHADOW_ADDRESSES, 2 * (int64_t)page + 1, "is not valid"));
}

static bool load_page(Dictionary *dictionary, uint32_t number) {
    DictionaryPage *page = &dictionary->pages[number];
    if (!read_tags(dictionary, number, &page->tags) ||
        !read_bodies(dictionary, number, &page->tags, &page->bodies))
        return false;
    uint8_t first[ADDRESS_WIDTH];
    if (key_at(&page->tags, &page->bodies, 0, ADDRESS_WIDTH, first).bytes == first) {
        uint32_t size = page_size(dictionary->stored, number);
        page->keys = memory_new(dictionary->cx, size, ADDRESS_WIDTH);
        if (!page->keys) return false;
        for (uint32_t i = 0; i < size; i++)
            key_at(&page->tags, &page->bodies, i, ADDRESS_WIDTH, page->keys + i * ADDRESS_WIDTH);
        memory_free(page->tags.bytes);
        memory_free(page->bodies.bytes);
    }
    return page->loaded = true;
}

Key dictionary_key(Dictionary *dictionary, uint32_t id) {
    if (id >= dictionary->stored) {
        uint32_t position = dictionary->stored ? dictionary->unstored[id - dictionary->stored] : id;
        return key_table_get(&dictionary->met, position);
    }
    DictionaryPage *page = &dictionary->pages[id / PAGE_SIZE];
    if (!page->loaded && !load_page(dictionary, id / PAGE_SIZE))
        return (Key){ZERO_ADDRESS.bytes, 0};
    if (page->keys) return (Key){page->keys + id % PAGE_SIZE * ADDRESS_WIDTH, ADDRESS_WIDTH};
    return key_at(&page->tags, &page->bodies, id % PAGE_SIZE, ADDRESS_WIDTH, NULL);
}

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
        size_t slot = home_slot(index, tags[i]);
        while (index->slots[slot]) slot = next_slot(index, slot);
        index->slots[slot] = i + 1;
    }
    return index->slots != NULL;
}

typedef struct {
    const KeyTable *keys;
    uint32_t first; /* of the keys that are sought */
    uint32_t *ids, unfound;
    TagIndex index;
    Blob tags, bodies;
} Search;

static bool search_page(Dictionary *dictionary, Search *search, uint32_t page) {
    if (!read_tags(dictionary, page, &search->tags)) return false;
    const TagIndex index = search->index;
    const uint32_t *tags = tags_of(&search->tags), size = page_size(dictionary->stored, page);
    bool have_bodies = false;
    for (uint32_t i = 0; i < size; i++) {
        for (size_t slot = home_slot(&index, tags[i]); index.slots[slot];
             slot = next_slot(&index, slot)) {
            uint32_t sought = index.slots[slot] - 1;
            if (index.tags[sought] != tags[i]) continue;
            if (!have_bodies && !read_bodies(dictionary, page, &search->tags, &search->bodies))
                return false;
            have_bodies = true;
            uint8_t buffer[ADDRESS_WIDTH];
            Key key = key_at(&search->tags, &search->bodies, i, ADDRESS_WIDTH, buffer);
            if (!key_equals(key, key_table_get(search->keys, search->first + sought))) continue;
            search->ids[sought] = page * PAGE_SIZE + i;
            search->unfound--;
        }
    }
    return true;
}

/* Sets ids[i] to the stored id of key `first + i`, or to NO_ID. */
static bool search_stored(Dictionary *dictionary, const KeyTable *keys, uint32_t first,
                          uint32_t *ids) {
    Context *cx = dictionary->cx;
    uint32_t count = keys->count - first;
    for (uint32_t i = 0; i < count; i++) ids[i] = NO_ID;
    if (!count || !dictionary->stored) return true;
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

static bool index_stored(Dictionary *dictionary) {
    uint32_t *tags = NEW(dictionary->cx, uint32_t, dictionary->stored);
    Blob blob = {0};
    for (uint32_t page = 0; tags && page < page_count(dictionary->stored); page++) {
        if (!read_tags(dictionary, page, &blob)) return false;
        memcpy(tags + page * PAGE_SIZE, blob.bytes,
               page_size(dictionary->stored, page) * sizeof *tags);
    }
    return tags && index_tags(dictionary->cx, tags, dictionary->stored, &dictionary->index);
}

static uint32_t find_by_scan(Dictionary *dictionary, Key key) {
    uint32_t id, ends[] = {0, key.size};
    KeyTable one = {.count = 1, .bytes = (uint8_t *)key.bytes, .ends = ends};
    return search_stored(dictionary, &one, 0, &id) ? id : NO_ID;
}

uint32_t dictionary_find(Dictionary *dictionary, Key key) {
    uint32_t id = find_met(dictionary, key);
    if (id != NO_ID || !dictionary->stored || !key.size) return id;
    const TagIndex *index = &dictionary->index;
    if (!index->slots && ++dictionary->searches < SEARCHES_BEFORE_INDEX)
        return find_by_scan(dictionary, key);
    if (!index->slots && !index_stored(dictionary)) return NO_ID;
    uint32_t tag = key_tag(key, ADDRESS_WIDTH);
    for (size_t slot = home_slot(index, tag); index->slots[slot]; slot = next_slot(index, slot)) {
        id = index->slots[slot] - 1;
        if (index->tags[id] == tag && key_equals(dictionary_key(dictionary, id), key)) return id;
    }
    return NO_ID;
}

bool dictionary_save(Dictionary *dictionary) {
    Context *cx = dictionary->cx;
    if (dictionary->count == dictionary->stored) return true;
    uint32_t ends[PAGE_SIZE + 1] = {0};
    Blob keys = {0}, tags = {0}, bodies = {0};
    for (uint32_t page = dictionary->stored / PAGE_SIZE; page < page_count(dictionary->count);
         page++) {
        uint32_t size = page_size(dictionary->count, page);
        for (uint32_t i = 0; i < size; i++) {
            Key key = dictionary_key(dictionary, page * PAGE_SIZE + i);
            if (!RESERVE(cx, keys.bytes, keys.capacity, ends[i] + KEY_BUFFER_SIZE)) return false;
            memcpy(keys.bytes + ends[i], key.bytes, key.size);
            ends[i + 1] = ends[i] + key.size;
        }
        int64_t id = 2 * (int64_t)page;
        if (!keys_pack(cx, keys.bytes, ends, size, ADDRESS_WIDTH, &tags, &bodies) ||
            !store_put(dictionary->store, SHADOW_ADDRESSES, id, tags.bytes, tags.size) ||
            !store_put(dictionary->store, SHADOW_ADDRESSES, id + 1, bodies.bytes, bodies.size))
            return false;
    }
    dictionary->store->state.addresses = dictionary->count;
    return true;
}
