/* The pages that addresses are stored in. */
#include "ledger/dictionary_internal.h"
#include "ledger/pieces.h"

enum { MOST_READS_ALONE = 128 };

/* A page's BLOBs. Only hexadecimal bodies can be read one at a time, so they have an id apart. */
enum { PART_TAGS, PART_HEXADECIMAL, PART_TEXT, PARTS = 4 };

struct DictionaryPage {
    Blob tags, bodies;
    uint8_t *keys; /* hexadecimal ones in full, in place of `bodies` */
    bool loaded;
    unsigned reads; /* of single addresses */
};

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

bool page_read_tags(Dictionary *dictionary, uint32_t page, Blob *tags) {
    return pieces_get(dictionary->store, SHADOW_ADDRESSES, part_id(page, PART_TAGS), dictionary->cx,
                      tags) &&
           (tags->size >= page_size(dictionary->stored, page) * TAG_SIZE ||
            report_page(dictionary, page));
}

bool page_read_bodies(Dictionary *dictionary, uint32_t page, const Blob *tags, Blob *bodies) {
    Store *store = dictionary->store;
    uint8_t byte;
    bool is_text = pieces_get_part(store, SHADOW_ADDRESSES, part_id(page, PART_TEXT), 0, 1, &byte);
    return pieces_get(store, SHADOW_ADDRESSES,
                      part_id(page, is_text ? PART_TEXT : PART_HEXADECIMAL), dictionary->cx,
                      bodies) &&
           (keys_are_valid(tags, bodies, tags->size / TAG_SIZE, ADDRESS_WIDTH) ||
            report_page(dictionary, page));
}

bool page_read_one(Dictionary *dictionary, uint32_t id, const uint32_t *tag, uint8_t *bytes) {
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
    if (!page_read_tags(dictionary, number, tags) ||
        !page_read_bodies(dictionary, number, tags, bodies))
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
        if (bytes && page_read_one(dictionary, id, NULL, bytes)) return (Key){bytes, ADDRESS_WIDTH};
    }
    if (!page->loaded && !load_page(dictionary, id / PAGE_SIZE))
        return (Key){ZERO_ADDRESS.bytes, 0};
    if (page->keys) return (Key){page->keys + id % PAGE_SIZE * ADDRESS_WIDTH, ADDRESS_WIDTH};
    return key_at(&page->tags, &page->bodies, id % PAGE_SIZE, ADDRESS_WIDTH, NULL);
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
            if (!page_read_tags(dictionary, start / PAGE_SIZE, &tags)) return false;
            for (size_t i = 0; i < PAGE_SIZE; i++)
                bloom_add(words, tags_of(&tags)[i], bloom_stretch_bit(start));
        }
        bloom_keep(dictionary->store, address_filter(group), words, verify);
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
