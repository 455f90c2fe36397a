#include "graph/window_graphs.h"

#include "base/cpu.h"
#include "base/parallel.h"
#include "base/sort.h"

/* Which of 32 ids a window has, and how many lower ones. So small a table stays in the cache. */
typedef struct RankedBits {
    uint32_t bits, rank;
} RankedBits;

static void file_batch(void *arg, const Transfers *batch) {
    WindowRows *rows = arg;
    uint16_t all[MAX_BATCH];
    uint64_t counts[MAX_BATCH * NARROW_LIMBS];
    for (size_t i = 0; i < batch->size; i++) all[i] = (uint16_t)i;
    if (rows->values.pages) flows_add(&rows->values, batch, all, batch->size);
    if (!rows->counts.pages) return;
    for (size_t i = 0; i < batch->size; i++)
        narrow_store(counts + i * NARROW_LIMBS, batch->count ? batch->count[i] : 1);
    Transfers counted = *batch;
    counted.value = counts;
    flows_add(&rows->counts, &counted, all, batch->size);
}

bool window_rows_file(Context *cx, Source *source, const Selection *selection,
                      const Windows *windows, unsigned columns, WindowRows *rows) {
    *rows = (WindowRows){0};
    bool valued = columns & WITH_VALUE, counted = columns & WITH_COUNT && source->has_counts;
    return (!valued || flows_begin(cx, windows, source->limbs, &rows->values)) &&
           ((valued && !counted) || flows_begin(cx, windows, NARROW_LIMBS, &rows->counts)) &&
           source_scan(source, selection, columns | period_columns(windows->period), file_batch,
                       rows);
}

static const Flows *either(const WindowRows *rows) {
    return rows->values.pages ? &rows->values : &rows->counts;
}

/* Lists the word if it was empty. Whether it was cannot be predicted, so there is no branch. */
static inline size_t mark_id(const Numbering *numbering, size_t used, uint32_t id) {
    RankedBits *word = &numbering->words[id / 32];
    numbering->used[used] = id / 32;
    used += !word->bits;
    word->bits |= 1U << id % 32;
    return used;
}

/* Returns how many words it has used; 0 on failure. */
static size_t mark_addresses(const Source *source, const Flows *flows, size_t window,
                             Numbering *numbering) {
    Context *cx = numbering->cx;
    size_t used = 0, stride = 1 + flows->limbs, words = source->transfer_ids / 32 + 1;
    if (!numbering->words) {
        numbering->words = NEW_ZEROED(cx, RankedBits, words);
        numbering->used = NEW(cx, uint64_t, words + 1);
    }
    for (const FlowPage *page = flows->pages[window]; page && keep_going(cx); page = page->next)
        for (size_t i = 0, size = page->count; i < size; i++) {
            uint64_t ends = page->records[i * stride];
            used = mark_id(numbering, mark_id(numbering, used, (uint32_t)ends), ends >> 32);
        }
    return failed(cx) ? 0 : used;
}

VECTORISED static uint32_t rank_words(const Numbering *numbering, size_t used) {
    uint32_t count = 0;
    for (size_t i = 0; i < used; i++) {
        RankedBits *word = &numbering->words[numbering->used[i]];
        word->rank = count;
        count += __builtin_popcount(word->bits);
    }
    return count;
}

/* Lists the marked ids, if given room. */
static void clear_marks(const Numbering *numbering, size_t used, uint32_t *ids) {
    for (size_t i = 0; i < used; i++) {
        RankedBits *word = &numbering->words[numbering->used[i]];
        for (uint32_t bits = word->bits; ids && bits; bits &= bits - 1)
            *ids++ = numbering->used[i] * 32 + __builtin_ctz(bits);
        word->bits = 0;
    }
}

uint32_t window_address_count(const Source *source, const WindowRows *rows, size_t window,
                              Numbering *numbering) {
    size_t used = mark_addresses(source, either(rows), window, numbering);
    uint32_t count = rank_words(numbering, used);
    clear_marks(numbering, used, NULL);
    return count;
}

ALWAYS_INLINE uint32_t node_of(const RankedBits *words, uint32_t id) {
    RankedBits word = words[id / 32];
    return word.rank + __builtin_popcount(word.bits & ((1U << id % 32) - 1));
}

/* The pages of one window that hold the same rows. One of them may be NULL. */
typedef struct {
    const FlowPage *values, *counts;
} Pages;

VECTORISED static void add_pages(Pages pages, int limbs, bool with_values, const RankedBits *words,
                                 EdgeSummer *summer) {
    enum { STEP = 512, COUNT_STRIDE = 1 + NARROW_LIMBS };
    uint32_t from[STEP], to[STEP];
    uint64_t values[STEP * WIDE_LIMBS];
    int64_t counts[STEP];
    const FlowPage *page = pages.values ? pages.values : pages.counts;
    size_t stride = 1 + limbs;
    for (size_t begin = 0; begin < page->count; begin += STEP) {
        size_t size = MIN(STEP, page->count - begin);
        const uint64_t *records = page->records + begin * stride;
        for (size_t i = 0; i < size; i++) {
            from[i] = node_of(words, (uint32_t)records[i * stride]);
            to[i] = node_of(words, records[i * stride] >> 32);
        }
        for (size_t i = 0; with_values && i < size; i++)
            sum_copy(values + i * limbs, records + i * stride + 1, limbs);
        for (size_t i = 0; pages.counts && i < size; i++)
            counts[i] = (int64_t)pages.counts->records[(begin + i) * COUNT_STRIDE + 1];
        edges_add(summer,
                  &(Transfers){size, from, to, values, .count = pages.counts ? counts : NULL});
    }
}

/* The earliest page first, so that a pair's last row comes last. */
static bool add_window(Context *cx, const WindowRows *rows, size_t window, bool with_values,
                       const RankedBits *words, EdgeSummer *summer) {
    Pages *list = NULL, pages = {rows->values.pages ? rows->values.pages[window] : NULL,
                                 rows->counts.pages ? rows->counts.pages[window] : NULL};
    size_t count = 0, capacity = 0;
    while (pages.values || pages.counts) {
        if (!RESERVE(cx, list, capacity, count + 1)) return false;
        list[count++] = pages;
        pages = (Pages){pages.values ? pages.values->next : NULL,
                        pages.counts ? pages.counts->next : NULL};
    }
    while (count && keep_going(cx))
        add_pages(list[--count], either(rows)->limbs, with_values, words, summer);
    return !failed(cx);
}

bool window_structure(Context *cx, Source *source, const WindowRows *rows, size_t window,
                      const StructureOptions *options, Numbering *numbering, Structure *structure) {
    size_t used = mark_addresses(source, either(rows), window, numbering);
    if (failed(cx) || !sort_keys(cx, numbering->used, used)) return false;
    uint32_t count = rank_words(numbering, used), *ids = NEW(cx, uint32_t, count);
    unsigned parts = structure_parts(options);
    EdgeSummer *summer =
        edges_begin(cx, count, flows_rows(either(rows), window), source->limbs, parts);
    if (failed(cx) ||
        !add_window(cx, rows, window, edge_columns(parts) & WITH_VALUE, numbering->words, summer))
        return false;
    clear_marks(numbering, used, ids);
    Edges edges;
    return edges_end(summer, &edges) &&
           structure_of_edges(cx, source, &edges, ids, options, structure);
}

typedef struct {
    Context *cx;
    Source *source;
    StructureOptions options;
    WindowVisitor *visit;
    void *arg;
    WindowRows rows;
    Numbering numberings[MAX_THREADS];
} Tour;

static void visit_window(void *arg, size_t window, int worker) {
    Tour *tour = arg;
    Context *cx = either(&tour->rows)->pages[window] ? context_child(tour->cx) : NULL;
    Structure structure;
    tour->numberings[worker].cx = tour->cx;
    if (cx && window_structure(cx, tour->source, &tour->rows, window, &tour->options,
                               &tour->numberings[worker], &structure))
        tour->visit(tour->arg, cx, window, &structure);
    context_free(cx);
}

bool visit_window_graphs(Source *source, const Selection *selection, const Windows *windows,
                         unsigned parts, WindowVisitor *visit, void *arg) {
    Tour tour = {context_child(source->cx), source, {.parts = parts}, visit, .arg = arg};
    bool ok =
        tour.cx &&
        window_rows_file(tour.cx, source, selection, windows, edge_columns(parts), &tour.rows) &&
        parallel_for(tour.cx, windows->count, visit_window, &tour);
    context_free(tour.cx);
    return ok;
}
