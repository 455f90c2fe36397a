#include "base/context_internal.h"
#include "base/sqlite.h"

#include <string.h>
#include <sys/mman.h>

/* Stands just before the bytes that the caller gets. */
struct Block {
    Block *next, **link;
    Root *root;
    void *allocation;  /* NULL if it is in the pool */
    size_t huge_bytes; /* its size, if it is on huge pages */
};

enum {
    ALIGNMENT = 64,
    OVERRUN = 64,
    HUGE_PAGE = 2 << 20,
    LARGEST_BLOCK = INT32_MAX - 4 * HUGE_PAGE, /* SQLite refuses a little more than this */
};

/* The sanitizer sees an overrun only past an allocation of its own. */
#ifdef __SANITIZE_ADDRESS__
enum { POOL_SIZE = 0 };
#else
enum { POOL_SIZE = 8 * HUGE_PAGE };
#endif
enum { MIDDLING = 8 << 10, BYTES_BEFORE_POOL = 1280 << 10 };

static size_t round_up(size_t number, size_t power_of_two) {
    return (number + power_of_two - 1) & ~(power_of_two - 1);
}

static void link_block(Block **list, Block *block) {
    block->next = *list;
    block->link = list;
    if (*list) (*list)->link = &block->next;
    *list = block;
}

static void unlink_block(Block *block) {
    *block->link = block->next;
    if (block->next) block->next->link = block->link;
}

static void free_blocks(Block **list) {
    for (Block *block = *list, *next; block; block = next) {
        next = block->next;
        sqlite3_free(block->allocation);
    }
    *list = NULL;
}

/* The kernel takes about as long to clear fresh memory as we take to fill it, so large blocks that
 * were freed are used again. If none fits they all go, which keeps the peak as it would have been.
 */
static Block *take_spare(Context *cx, size_t bytes) {
    Root *root = cx->root;
    Block *best = NULL;
    pthread_mutex_lock(&root->lock);
    for (Block *block = root->spare; block; block = block->next)
        if (block->huge_bytes >= bytes && block->huge_bytes <= 4 * bytes &&
            (!best || block->huge_bytes < best->huge_bytes))
            best = block;
    if (best) {
        unlink_block(best);
        link_block(&cx->blocks, best);
    } else {
        free_blocks(&root->spare);
    }
    pthread_mutex_unlock(&root->lock);
    return best;
}

/* The first aligned place in an allocation that has room for a Block before it. */
static char *aligned_start(char *allocation, size_t alignment) {
    uintptr_t address = (uintptr_t)allocation;
    return allocation + (round_up(address + sizeof(Block), alignment) - address);
}

static void ask_for_huge_pages(char *start, size_t bytes) {
#ifdef MADV_HUGEPAGE
    madvise(start, bytes, MADV_HUGEPAGE);
#else
    (void)start, (void)bytes;
#endif
}

/* A call on a ledger of middling size would spend a third of its time on page faults. Once it has
 * shown that it is not tiny, its next blocks share a few huge pages, which last until it ends. */
static Block *take_from_pool(Context *cx, size_t bytes) {
    Root *root = cx->root;
    Block *block = NULL;
    pthread_mutex_lock(&root->lock);
    size_t before = root->middling_bytes;
    root->middling_bytes += round_up(bytes, ALIGNMENT) + ALIGNMENT;
    if (before >= BYTES_BEFORE_POOL && root->middling_bytes <= POOL_SIZE) {
        if (!root->pool && (root->pool = sqlite3_malloc(sizeof(Block) + HUGE_PAGE + POOL_SIZE)))
            ask_for_huge_pages(aligned_start(root->pool, HUGE_PAGE), POOL_SIZE);
        if (root->pool) {
            block =
                (Block *)(aligned_start(root->pool, HUGE_PAGE) + before - BYTES_BEFORE_POOL) - 1;
            *block = (Block){.root = root};
            link_block(&cx->blocks, block);
        }
    }
    pthread_mutex_unlock(&root->lock);
    return block;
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
    Block *ready = alignment == HUGE_PAGE ? take_spare(cx, bytes)
                   : bytes >= MIDDLING    ? take_from_pool(cx, bytes)
                                          : NULL;
    if (ready) return ready + 1;
    char *allocation = sqlite3_malloc64(sizeof(Block) + alignment + bytes);
    if (!allocation) {
        context_fail(cx, SQLITE_NOMEM, "out of memory");
        return NULL;
    }
    char *start = aligned_start(allocation, alignment);
    if (alignment == HUGE_PAGE) ask_for_huge_pages(start, bytes);
    Block *block = (Block *)start - 1;
    pthread_mutex_lock(&cx->root->lock);
    *block = (Block){.root = cx->root, allocation, alignment == HUGE_PAGE ? bytes : 0};
    link_block(&cx->blocks, block);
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
    Root *root = block->root;
    bool kept = block->huge_bytes;
    pthread_mutex_lock(&root->lock);
    unlink_block(block);
    if (kept) link_block(&root->spare, block);
    pthread_mutex_unlock(&root->lock);
    if (!kept) sqlite3_free(block->allocation);
}

void memory_free_all(Context *cx) {
    for (Block *block = cx->blocks, *next; block; block = next) {
        next = block->next;
        if (block->huge_bytes && cx->parent) memory_free(block + 1);
    }
    free_blocks(&cx->blocks);
}

size_t context_bytes(const Context *cx) {
    const Root *root = cx->root;
    size_t bytes =
        !cx->parent && root->pool ? (size_t)MIN((int64_t)root->middling_bytes, POOL_SIZE) : 0;
    for (const Block *block = cx->blocks; block; block = block->next)
        bytes += sqlite3_msize(block->allocation);
    for (const Context *child = cx->first_child; child; child = child->next_sibling)
        bytes += context_bytes(child);
    return bytes;
}

void memory_free_spare(Root *root) {
    free_blocks(&root->spare);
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
