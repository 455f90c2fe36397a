#include "graph/pages.h"

/* In pages. The larger sizes, less one page, fill huge pages of memory. */
enum { FIRST_SLAB = 16, HUGE_SLAB = 512, LARGEST_SLAB = 4096 };

static Page *take_page(PagePool *pool) {
    Page *page = pool->unused;
    if (page) {
        pool->unused = page->next;
        return page;
    }
    if (!pool->slab_left) {
        size_t size = pool->slab_size ? MAX(2 * pool->slab_size, HUGE_SLAB) : FIRST_SLAB;
        pool->slab_size = MIN(size, LARGEST_SLAB);
        if (!(pool->slab = NEW(pool->cx, Page, pool->slab_size - 1))) return NULL;
        pool->slab_left = pool->slab_size - 1;
    }
    pool->slab_left--;
    return pool->slab++;
}

Page *pages_close(const PageList *list) {
    if (list->last) list->last->size = list->cursor - list->last->words;
    return list->first;
}

bool pages_extend(PageList *list, PagePool *pool) {
    Page *page = take_page(pool);
    if (!page) return false;
    page->next = NULL;
    pages_close(list);
    *(list->last ? &list->last->next : &list->first) = page;
    *list = (PageList){page->words, page->words + PAGE_WORDS, list->first, page, list->count};
    return true;
}

void pages_release(PageList *list, PagePool *pool) {
    if (list->last) {
        list->last->next = pool->unused;
        pool->unused = list->first;
    }
    *list = (PageList){0};
}
