#include "measure/flows.h"

#include "base/cpu.h"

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
    if (flows->limbs == NARROW_LIMBS)
        file_rows(flows, batch, windows, rows, count, NARROW_LIMBS);
    else
        file_rows(flows, batch, windows, rows, count, WIDE_LIMBS);
}

size_t flows_rows(const Flows *flows, size_t window) {
    size_t rows = 0;
    for (const FlowPage *page = flows->pages[window]; page; page = page->next) rows += page->count;
    return rows;
}

/* Numbers a page's addresses, without a branch, as which ones are new cannot be predicted. */
ALWAYS_INLINE uint32_t number_page(const FlowPage *page, int shift, FlowSummer *summer,
                                   uint32_t count, uint32_t *positions, int limbs) {
    uint32_t *places = summer->places, *ids = summer->ids, size = page->count;
    for (uint32_t i = 0; i < size; i++) {
        __builtin_prefetch(&page->records[(i + 2 * PREFETCH_ROWS) * (1 + limbs)]);
        positions[i] = (uint32_t)(page->records[i * (1 + limbs)] >> shift);
    }
    for (uint32_t i = 0; i < size; i++) {
        __builtin_prefetch(&places[positions[MIN(i + PREFETCH_ROWS, size - 1)]]);
        uint32_t id = positions[i], place = places[id], is_new = place == 0;
        ids[count] = id;
        count += is_new;
        places[id] = place |= count & -is_new;
        positions[i] = place - 1;
    }
    return count;
}

ALWAYS_INLINE uint32_t sum_pages(const FlowPage *page, int shift, FlowSummer *summer, int limbs) {
    uint32_t count = 0, positions[LARGEST_PAGE];
    uint64_t *amounts = summer->amounts;
    for (; page; page = page->next) {
        size_t known = count, size = page->count;
        count = number_page(page, shift, summer, count, positions, limbs);
        memset(amounts + known * limbs, 0, (count - known) * limbs * sizeof *amounts);
        for (size_t i = 0; i < size; i++)
            sum_add(amounts + (size_t)positions[i] * limbs, &page->records[i * (1 + limbs) + 1],
                    limbs);
    }
    return count;
}

bool flows_sum(const Flows *flows, size_t window, Direction direction, FlowSummer *summer,
               Holdings *holdings) {
    size_t most = MIN(flows_rows(flows, window), summer->address_count) + 1;
    if (!summer->places) summer->places = NEW_ZEROED(summer->cx, uint32_t, summer->address_count);
    if (!summer->places || !RESERVE(summer->cx, summer->ids, summer->id_capacity, most) ||
        !RESERVE(summer->cx, summer->amounts, summer->amount_capacity, most * flows->limbs))
        return false;
    int shift = direction == FLOW_IN ? 32 : 0;
    uint32_t count = flows->limbs == NARROW_LIMBS
                         ? sum_pages(flows->pages[window], shift, summer, NARROW_LIMBS)
                         : sum_pages(flows->pages[window], shift, summer, WIDE_LIMBS);
    for (uint32_t i = 0; i < count; i++) summer->places[summer->ids[i]] = 0;
    *holdings = (Holdings){count, summer->ids, summer->amounts};
    return true;
}
