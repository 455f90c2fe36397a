/* Lists of records in pages, which grow without being copied and pass their pages on when done. */
#pragma once

#include "base/context.h"

enum { PAGE_WORDS = 510 };

typedef struct Page {
    struct Page *next;
    size_t size; /* in words; that of a list's last page is set by pages_close */
    uint64_t words[PAGE_WORDS];
} Page;

/* Start one as `{0}`. */
typedef struct {
    uint64_t *cursor, *end; /* the room that is left in the last page */
    Page *first, *last;
    size_t count; /* of records */
} PageList;

/* One thread's supply. Start it as `{cx}`. */
typedef struct {
    Context *cx;
    Page *unused, *slab;
    size_t slab_size, slab_left;
} PagePool;

bool pages_extend(PageList *list, PagePool *pool);

/* Room for one more record; NULL on failure. */
static inline uint64_t *pages_add(PageList *list, PagePool *pool, size_t words) {
    if ((size_t)(list->end - list->cursor) < words && !pages_extend(list, pool)) return NULL;
    uint64_t *record = list->cursor;
    list->cursor += words;
    list->count++;
    return record;
}

/* The first page, ready to be read. */
Page *pages_close(const PageList *list);
/* Leaves the list empty. */
void pages_release(PageList *list, PagePool *pool);
