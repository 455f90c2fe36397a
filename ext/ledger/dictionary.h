/* Addresses by id: those that a ledger has stored, in pages, and then those met during this call.
 *
 * There is no stored index. A search scans the pages' tags, four bytes for each address, and finds
 * any number of addresses in one pass. For a single one, Bloom filters rule out most pages. */
#pragma once

#include "base/key_table.h"
#include "ledger/store.h"

typedef struct DictionaryPage DictionaryPage;

/* Finds positions in an array of tags. */
typedef struct {
    const uint32_t *tags;
    uint32_t *slots; /* position + 1 */
    int bits;
} TagIndex;

typedef struct {
    Context *cx;
    Store *store; /* NULL: nothing is stored */
    uint32_t stored, count;
    DictionaryPage *pages;
    Blob page_tags, page_bodies; /* buffers for reading one */

    /* Callers intern addresses here; dictionary_resolve then gives them their ids. */
    KeyTable met;
    uint32_t resolved;
    uint32_t *ids;      /* by position in `met`; NULL if nothing is stored, as they are the same */
    uint32_t *unstored; /* the position in `met` of each id from `stored` on */
    size_t id_capacity, unstored_capacity;

    unsigned searches, reads; /* of a few addresses, which are costly once they are many */
    TagIndex index;           /* of all stored addresses, once such searches have become many */
} Dictionary;

Dictionary *dictionary_open(Context *cx, Store *store);
/* Gives every address in `met` an id: its stored one, or the next free one. */
bool dictionary_resolve(Dictionary *dictionary);
/* Stores the new addresses. The dictionary is spent afterwards; the caller saves the state. */
bool dictionary_save(Dictionary *dictionary);
/* For one that has met no address. */
bool dictionary_verify_filters(Dictionary *dictionary);

/* Valid until `met` grows; empty on failure. */
Key dictionary_key(Dictionary *dictionary, uint32_t id);
/* NO_ID if unknown. */
uint32_t dictionary_find(Dictionary *dictionary, Key key);
/* The id of each of `keys`, or NO_ID, in one pass. */
bool dictionary_find_all(Dictionary *dictionary, const KeyTable *keys, uint32_t *ids);
