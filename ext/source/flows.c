#include "source/flows.h"

#include "base/cpu.h"
#include "base/sort.h"

/* Pages and slabs start small and double, so that a window wastes at most half its memory. */
enum {
    SMALLEST_PAGE = 4,
    LARGEST_PAGE = 4096,
    SMALLEST_SLAB = 1 << 15,
    LARGEST_SLAB = (1 << 19) - 16
};

bool flows_begin(Context *cx, const Windows *windows, int limbs, Flows *flows) {
    *flows = (Flows){cx, *windows, limbs, .pages = NEW_ZEROED(cx, FlowPage *, windows->count)};
    return flows->pages != NULL;
}

static FlowPage *add_page(Flows *flows, uint32_t window) {
    FlowPage *last = flows->pages[window];
    uint32_t capacity = last ? MIN(2 * last->capacity, LARGEST_PAGE) : SMALLEST_PAGE;
    size_t words = sizeof *last / sizeof *flows->slab + capacity * (1 + flows->limbs);
    if (words > flows->slab_words) {
        size_t slab_words = flows->words_cut > SMALLEST_SLAB ? LARGEST_SLAB : SMALLEST_SLAB;
        flows->slab = NEW(flows->cx, uint64_t, slab_words);
        flows->slab_words = flows->slab ? slab_words : 0;
        if (!flows->slab) return NULL;
    }
    FlowPage *page = (void *)flows->slab;
    flows->slab += words;
    flows->slab_words -= words;
    flows->words_cut += words;
    *page = (FlowPage){last, 0, capacity};
    return flows->pages[window] = page;
}

ALWAYS_INLINE void file_rows(Flows *flows, const Transfers *batch, const uint32_t *windows,
                             const uint16_t *rows, size_t count, int limbs) {
    FlowPage **pages = flows->pages;
    const Transfers columns = *batch;
    for (size_t i = 0; i < count; i++) {
        size_t row = rows[i];
        FlowPage *page = pages[windows[row]];
        if (!page || page->count == page->capacity) page = add_page(flows, windows[row]);
        if (!page) return;
        uint64_t *record = page->records + page->count++ * (1 + limbs);
        __builtin_prefetch(record + 24, 1);
        record[0] = (uint64_t)columns.to[row] << 32 | columns.from[row];
        sum_copy(record + 1, columns.value + row * limbs, limbs);
    }
}

void flows_add(Flows *flows, const Transfers *batch, const uint16_t *rows, size_t count) {
    uint32_t windows[MAX_BATCH];
    windows_assign(&flows->windows, batch, windows);
    WITH_LIMBS(flows->limbs, file_rows, flows, batch, windows, rows, count);
}

size_t flows_rows(const Flows *flows, size_t window) {
    size_t rows = 0;
    for (const FlowPage *page = flows->pages[window]; page; page = page->next) rows += page->count;
    return rows;
}

ALWAYS_INLINE void sum_pages(const FlowPage *page, int shift, FlowSummer *summer, int limbs) {
    uint64_t *amounts = summer->amounts, *seen = summer->seen;
    const size_t size = 1 + limbs;
    for (; page; page = page->next) {
        const uint64_t *record = page->records, *last = record + (page->count - 1) * size;
        for (; record <= last; record += size) {
            const uint64_t *later = MIN(record + PREFETCH_ROWS * size, last);
            __builtin_prefetch(record + 3 * PREFETCH_ROWS * size);
            __builtin_prefetch(amounts + (size_t)(uint32_t)(*later >> shift) * limbs, 1);
            uint32_t id = (uint32_t)(*record >> shift);
            sum_add(amounts + (size_t)id * limbs, record + 1, limbs);
            seen[id / 64] |= 1ULL << id % 64;
        }
    }
}

/* Each of these lists and forgets the ids that were seen. */
static void list_from_bits(FlowSummer *summer) {
    uint32_t *next = summer->ids;
    for (uint32_t word = 0; word <= summer->address_count / 64; word++) {
        for (uint64_t bits = summer->seen[word]; bits; bits &= bits - 1)
            *next++ = word * 64 + __builtin_ctzll(bits);
        summer->seen[word] = 0;
    }
    summer->count = next - summer->ids;
}

static bool list_from_rows(const Flows *flows, size_t window, int shift, FlowSummer *summer) {
    uint64_t *keys = NEW(summer->cx, uint64_t, flows_rows(flows, window));
    if (!keys) return false;
    size_t count = 0;
    for (const FlowPage *page = flows->pages[window]; page; page = page->next) {
        for (size_t i = 0; i < page->count; i++) {
            uint32_t id = (uint32_t)(page->records[i * (1 + flows->limbs)] >> shift);
            keys[count] = id;
            count += summer->seen[id / 64] >> id % 64 & 1;
            summer->seen[id / 64] &= ~(1ULL << id % 64);
        }
    }
    bool sorted = sort_keys(summer->cx, keys, summer->count = count);
    for (size_t i = 0; i < count; i++) summer->ids[i] = (uint32_t)keys[i];
    memory_free(keys);
    return sorted;
}

/* The ids ascend, so no amount is overwritten before it has moved. */
ALWAYS_INLINE void move_to_front(FlowSummer *summer, int limbs) {
    const uint32_t *ids = summer->ids;
    uint64_t *amounts = summer->amounts;
    for (size_t i = 0, count = summer->count; i < count; i++) {
        __builtin_prefetch(amounts + (size_t)ids[MIN(i + PREFETCH_ROWS, count - 1)] * limbs, 1);
        Sum amount;
        sum_copy(amount.limb, amounts + (size_t)ids[i] * limbs, limbs);
        sum_clear(amounts + (size_t)ids[i] * limbs, limbs);
        sum_copy(amounts + i * limbs, amount.limb, limbs);
    }
}

bool flows_sum(const Flows *flows, size_t window, Direction direction, FlowSummer *summer,
               Holdings *holdings) {
    enum { IDS_FOR_A_ROW = 1024 }; /* whose bits take as long to look at */
    size_t rows = flows_rows(flows, window), ids = summer->address_count;
    int limbs = flows->limbs, shift = direction == FLOW_IN ? 32 : 0;
    if (!summer->seen) {
        summer->amounts = NEW_ZEROED(summer->cx, uint64_t, ids * limbs);
        summer->seen = NEW_ZEROED(summer->cx, uint64_t, ids / 64 + 1);
    }
    if (failed(summer->cx) ||
        !RESERVE(summer->cx, summer->ids, summer->id_capacity, MIN(rows, ids)))
        return false;
    memset(summer->amounts, 0, summer->count * limbs * sizeof *summer->amounts);
    WITH_LIMBS(limbs, sum_pages, flows->pages[window], shift, summer);
    if (rows >= ids / IDS_FOR_A_ROW)
        list_from_bits(summer);
    else if (!list_from_rows(flows, window, shift, summer))
        return false;
    WITH_LIMBS(limbs, move_to_front, summer);
    *holdings = (Holdings){summer->count, summer->ids, summer->amounts};
    return true;
}
