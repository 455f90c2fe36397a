#include "base/context_internal.h"
#include "base/sqlite.h"

#include <string.h>
#include <sys/mman.h>

/* Stands just before the bytes that the caller gets. */
struct Block {
    Block *next, **link;
    Root *root;
    void *allocation;
};

enum {
    ALIGNMENT = 64,
    OVERRUN = 64,
    HUGE_PAGE = 2 << 20,
    LARGEST_BLOCK = INT32_MAX - 4 * HUGE_PAGE, /* SQLite refuses a little more than this */
};

static size_t round_up(size_t number, size_t power_of_two) {
    return (number + power_of_two - 1) & ~(power_of_two - 1);
}

void *memory_new(Context *cx, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > LARGEST_BLOCK) {
        context_fail(cx, SQLITE_TOOBIG,
                     "too large: %,llu items of %llu bytes pass the limit of 2 GB for one array",
                     (unsigned long long)count, (unsigned long long)size);
        return NULL;
    }
    /* Faulting a large array in 4 KB at a time costs more than most passes over it. */
    size_t alignment = bytes >= HUGE_PAGE / 2 ? HUGE_PAGE : ALIGNMENT;
    bytes += OVERRUN;
    if (alignment == HUGE_PAGE) bytes = round_up(bytes, HUGE_PAGE);
    char *allocation = sqlite3_malloc64(sizeof(Block) + alignment + bytes);
    if (!allocation) {
        context_fail(cx, SQLITE_NOMEM, "out of memory");
        return NULL;
    }
    uintptr_t address = (uintptr_t)allocation;
    char *start = allocation + (round_up(address + sizeof(Block), alignment) - address);
#ifdef MADV_HUGEPAGE
    if (alignment == HUGE_PAGE) madvise(start, bytes, MADV_HUGEPAGE);
#endif
    Block *block = (Block *)start - 1;
    pthread_mutex_lock(&cx->root->lock);
    *block = (Block){cx->blocks, &cx->blocks, cx->root, allocation};
    if (cx->blocks) cx->blocks->link = &block->next;
    cx->blocks = block;
    pthread_mutex_unlock(&cx->root->lock);
    return start;
}

void *memory_zeroed(Context *cx, size_t count, size_t size) {
    void *start = memory_new(cx, count, size);
    return start ? memset(start, 0, count * size) : NULL;
}

void memory_free(void *start) {
    if (!start) return;
    Block *block = (Block *)start - 1;
    pthread_mutex_lock(&block->root->lock);
    *block->link = block->next;
    if (block->next) block->next->link = block->link;
    pthread_mutex_unlock(&block->root->lock);
    sqlite3_free(block->allocation);
}

void memory_free_all(Context *cx) {
    for (Block *block = cx->blocks, *next; block; block = next) {
        next = block->next;
        sqlite3_free(block->allocation);
    }
    cx->blocks = NULL;
}

bool memory_reserve(Context *cx, void *array_pointer, size_t *capacity, size_t needed,
                    size_t size) {
    if (needed <= *capacity) return true;
    size_t doubled = MIN(MAX(2 * *capacity, 16), LARGEST_BLOCK / size);
    size_t grown = MAX(needed, doubled);
    void *old, *fresh = memory_new(cx, grown, size);
    if (!fresh) return false;
    memcpy(&old, array_pointer, sizeof old);
    if (old) memcpy(fresh, old, *capacity * size);
    memory_free(old);
    memcpy(array_pointer, &fresh, sizeof fresh);
    *capacity = grown;
    return true;
}
