/* What dictionary.c, which keeps the pages, gives to dictionary_search.c. */
#pragma once

#include "ledger/bloom.h"
#include "ledger/dictionary.h"
#include "ledger/packing.h"

enum { PAGE_SIZE = STRETCH_SIZE, READS_BEFORE_LOADING = 4 };

static inline uint32_t page_count(uint32_t addresses) {
    return (addresses + PAGE_SIZE - 1) / PAGE_SIZE;
}

static inline uint32_t page_size(uint32_t addresses, uint32_t page) {
    return MIN(addresses - page * PAGE_SIZE, PAGE_SIZE);
}

/* There may be more than page_size, if the statement that opened the dictionary has written. */
bool page_read_tags(Dictionary *dictionary, uint32_t page, Blob *tags);
bool page_read_bodies(Dictionary *dictionary, uint32_t page, const Blob *tags, Blob *bodies);
/* Reads one address without its page, if the page is hexadecimal. `tag` is NULL if not known. */
bool page_read_one(Dictionary *dictionary, uint32_t id, const uint32_t *tag, uint8_t *bytes);
