#include "ledger/dictionary.h"

#include "ledger/bloom.h"
#include "ledger/packing.h"
#include "ledger/pieces.h"

enum {
    PAGE_SIZE = STRETCH_SIZE,
    SEARCHES_BEFORE_INDEX = 8,
    READS_BEFORE_LOADING = 4,
    MOST_READS_ALONE = 128
};

/* A page's BLOBs. Bodies of only hexadecimal keys, where one can be read alone, have an id apart.
 */
enum { PART_TAGS, PART_HEXADECIMAL, PART_TEXT, PARTS = 4 };

struct DictionaryPage {
    Blob tags, bodies;
    uint8_t *keys; /* hexadecimal ones in full, in place of `bodies` */
    bool loaded;
    unsigned reads; /* of single addresses */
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

static int64_t part_id(uint32_t page, int part) {
    return (int64_t)page * PARTS + part;
}

static bool report_page(const Dictionary *dictionary, uint32_t page) {
    return store_damaged(dictionary->store, SHADOW_ADDRESSES, part_id(page, 0) * PIECES_PER_BLOB,
                         "starts a page that is not valid");
}

/* A page may have grown since the dictionary was opened, if the same statement writes. */
static bool read_tags(Dictionary *dictionary, uint32_t page, Blob *tags) {
    return pieces_get(dictionary->store, SHADOW_ADDRESSES, part_id(page, PART_TAGS), dictionary->cx,
                      tags) &&
           (tags->size >= page_size(dictionary->stored, page) * TAG_SIZE ||
            report_page(dictionary, page));
}

static bool read_bodies(Dictionary *dictionary, uint32_t page, const Blob *tags, Blob *bodies) {
    Store *store = dictionary->store;
    uint8_t byte;
    bool is_text = pieces_get_part(store, SHADOW_ADDRESSES, part_id(page, PART_TEXT), 0, 1, &byte);
    return pieces_get(store, SHADOW_ADDRESSES,
                      part_id(page, is_text ? PART_TEXT : PART_HEXADECIMAL), dictionary->cx,
                      bodies) &&
           (keys_are_valid(tags, bodies, tags->size / TAG_SIZE, ADDRESS_WIDTH) ||
            report_page(dictionary, page));
}

/* Reads one address without its page, if the page is hexadecimal. `tag` is NULL if not known. */
static bool read_alone(Dictionary *dictionary, uint32_t id, const uint32_t *tag, uint8_t *bytes) {
    enum { BODY_SIZE = ADDRESS_WIDTH - TAG_SIZE };
    Store *store = dictionary->store;
    uint32_t page = id / PAGE_SIZE, place = id % PAGE_SIZE, stored_tag;
    if (!pieces_get_part(store, SHADOW_ADDRESSES, part_id(page, PART_HEXADECIMAL),
                         place * BODY_SIZE, BODY_SIZE, bytes) ||
        (!tag && !pieces_get_part(store, SHADOW_ADDRESSES, part_id(page, PART_TAGS),
                                  place * TAG_SIZE, TAG_SIZE, &stored_tag)))
        return false;
    key_complete(bytes, tag ? *tag : stored_tag, ADDRESS_WIDTH);
    return true;
}

/* Hexadecimal keys are put together, which leaves the BLOBs' buffers free for the next page. */
static bool load_page(Dictionary *dictionary, uint32_t number) {
    DictionaryPage *page = &dictionary->pages[number];
    Blob *tags = &dictionary->page_tags, *bodies = &dictionary->page_bodies;
    if (!read_tags(dictionary, number, tags) || !read_bodies(dictionary, number, tags, bodies))
        return false;
    if (keys_are_hexadecimal(bodies->size)) {
        uint32_t size = page_size(dictionary->stored, number);
        page->keys = memory_new(dictionary->cx, size, ADDRESS_WIDTH);
        if (!page->keys) return false;
        for (uint32_t i = 0; i < size; i++)
            key_at(tags, bodies, i, ADDRESS_WIDTH, page->keys + i * ADDRESS_WIDTH);
    } else {
        page->tags = *tags;
        page->bodies = *bodies;
        *tags = *bodies = (Blob){0};
    }
    return page->loaded = true;
}

Key dictionary_key(Dictionary *dictionary, uint32_t id) {
    if (id >= dictionary->stored) {
        uint32_t position = dictionary->stored ? dictionary->unstored[id - dictionary->stored] : id;
        return key_table_get(&dictionary->met, position);
    }
    DictionaryPage *page = &dictionary->pages[id / PAGE_SIZE];
    bool needs_few = dictionary->reads < MOST_READS_ALONE && dictionary->stored > 4 * PAGE_SIZE;
    if (!page->loaded && needs_few && page->reads++ < READS_BEFORE_LOADING) {
        dictionary->reads++;
        uint8_t *bytes = NEW(dictionary->cx, uint8_t, ADDRESS_WIDTH);
        if (bytes && read_alone(dictionary, id, NULL, bytes)) return (Key){bytes, ADDRESS_WIDTH};
    }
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
        read_alone(dictionary, id, &tags_of(&search->tags)[place], buffer))
        return (Key){buffer, ADDRESS_WIDTH};
    if (!search->bodies.size &&
        !read_bodies(dictionary, id / PAGE_SIZE, &search->tags, &search->bodies))
        return (Key){buffer, 0};
    return key_at(&search->tags, &search->bodies, place, ADDRESS_WIDTH, buffer);
}

static bool search_page(Dictionary *dictionary, Search *search, uint32_t page) {
    int64_t start = (int64_t)page * PAGE_SIZE;
    if (search->keys->count - search->first == 1 && start < bloom_covered(dictionary->stored) &&
        !bloom_admits(dictionary->store, &search->probe, address_filter(start), start,
                      search->index.tags[0]))
        return true;
    if (!read_tags(dictionary, page, &search->tags)) return false;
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

/* Builds the filters of the groups from the one that holds `first` on, and stores or verifies each.
 */
static bool build_filters(Dictionary *dictionary, int64_t first, bool verify) {
    int64_t covered = bloom_covered(dictionary->count);
    uint64_t *words = first < covered ? NEW(dictionary->cx, uint64_t, BLOOM_WORDS) : NULL;
    Blob tags = {0};
    for (int64_t group = first - first % GROUP_SIZE; words && group < covered;
         group += GROUP_SIZE) {
        memset(words, 0, BLOOM_WORDS * sizeof *words);
        for (int64_t start = group; start < MIN(group + GROUP_SIZE, covered); start += PAGE_SIZE) {
            if (!read_tags(dictionary, start / PAGE_SIZE, &tags)) return false;
            for (size_t i = 0; i < PAGE_SIZE; i++)
                bloom_add(words, tags_of(&tags)[i], bloom_stretch_bit(start));
        }
        if (verify)
            bloom_verify(dictionary->store, address_filter(group), words);
        else
            bloom_replace(dictionary->store, address_filter(group), words);
    }
    return !failed(dictionary->cx);
}

bool dictionary_verify_filters(Dictionary *dictionary) {
    return build_filters(dictionary, 0, true);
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
        Store *store = dictionary->store;
        if (!keys_pack(cx, keys.bytes, ends, size, ADDRESS_WIDTH, &tags, &bodies) ||
            !pieces_erase(store, SHADOW_ADDRESSES, part_id(page, 0), part_id(page, PARTS - 1)) ||
            !pieces_put(store, SHADOW_ADDRESSES, part_id(page, PART_TAGS), &tags) ||
            !pieces_put(
                store, SHADOW_ADDRESSES,
                part_id(page, keys_are_hexadecimal(bodies.size) ? PART_HEXADECIMAL : PART_TEXT),
                &bodies))
            return false;
    }
    int64_t filtered = bloom_covered(dictionary->stored);
    dictionary->store->state.addresses = dictionary->stored = dictionary->count;
    return build_filters(dictionary, filtered, false);
}
