/* Rows are dealt into heaps by their sender as they are read. Each heap is then put in order of
 * sender within the cache, where a mark on each recipient shows whether a pair is new. */
#include "graph/edges.h"

#include "base/cpu.h"
#include "graph/pages.h"
#include "graph/ranges.h"

#include <stdatomic.h>
#include <string.h>

enum {
    RUN_BITS = 3, /* neighbouring ids share a heap, but the early ones, often hubs, are spread */
    ROWS_PER_HEAP = 1 << 13,
    MAX_HEAP_BITS = 10,
    FULL_HEAP = 1 << 18, /* so many rows are summed before more are read */
    MAX_LANES = 8,       /* each has a mark for every address */
};

/* A record begins with a key: the recipient, above it the sender's number in the heap, then some
 * spare bits, and a mark on those that have the layout of a pair. */
enum { SENDER_BITS = 16, SPARE_SHIFT = 32 + SENDER_BITS, SPARE_BITS = 63 - SPARE_SHIFT };
#define SUMMED (1ULL << 63)

/* A record's words. Offsets are 0 for what it lacks. */
typedef struct {
    int size, count, sum, last;
    bool packed; /* the value's high word lies in the key's spare bits */
} Layout;

/* Most values need little more than a word. The row of one that needs more is kept as a pair. */
#define PACKED_ROW ((Layout){2, .sum = 1, .packed = true})
#define NARROW_SUM ((Layout){1 + NARROW_LIMBS, .sum = 1})

typedef struct {
    PageList rows, pairs;
    size_t summed; /* so many pairs are distinct and in order of sender */
} Heap;

/* One thread's room. */
typedef struct {
    PagePool pool;
    uint32_t *marks; /* by recipient: the rank of the latest pair that ends there */
    uint32_t ranked; /* pairs so far, in all its heaps */
    uint32_t *starts;
    const uint64_t **order;
    uint64_t *pairs;
    size_t capacity; /* of those two */
} Lane;

struct EdgeSummer {
    Context *cx, *scratch;
    uint32_t id_count, senders_per_heap;
    int limbs, heap_bits;
    unsigned parts;
    Layout row, pair;
    Heap *heaps;
    atomic_uint next_heap;
    Lane lanes[MAX_LANES];
    Edges *edges;
};

static unsigned tallies_of(unsigned parts) {
    return (parts | parts / EDGE_WEIGHTS(1)) & EDGE_TALLIES;
}

unsigned edge_columns(unsigned parts) {
    unsigned tallies = tallies_of(parts);
    return (tallies & EDGE_COUNTS ? WITH_COUNT : 0) |
           (tallies & (EDGE_SUMS | EDGE_LASTS) ? WITH_VALUE : 0);
}

static Layout lay_out(unsigned tallies, int limbs) {
    Layout layout = {.size = 1};
    if (tallies & EDGE_COUNTS) layout.count = layout.size++;
    if (tallies & EDGE_SUMS) layout.sum = (layout.size += limbs) - limbs;
    if (tallies & EDGE_LASTS) layout.last = (layout.size += limbs) - limbs;
    return layout;
}

static inline uint32_t heap_of(uint32_t id, int heap_bits) {
    return id >> RUN_BITS & ((1U << heap_bits) - 1);
}

static inline uint64_t key_of(uint32_t from, uint32_t to, int heap_bits) {
    uint64_t sender = from >> RUN_BITS >> heap_bits << RUN_BITS | (from & ((1U << RUN_BITS) - 1));
    return sender << 32 | to;
}

static inline uint32_t sender_of(uint64_t key) {
    return key >> 32 & ((1U << SENDER_BITS) - 1);
}

static inline uint32_t id_of(uint32_t heap, uint32_t sender, int heap_bits) {
    return (sender >> RUN_BITS << heap_bits | heap) << RUN_BITS | (sender & ((1U << RUN_BITS) - 1));
}

EdgeSummer *edges_begin(Context *cx, uint32_t id_count, size_t rows, int limbs, unsigned parts) {
    Context *scratch = context_child(cx);
    EdgeSummer *summer = scratch ? NEW(scratch, EdgeSummer, 1) : NULL;
    if (!summer) return NULL;
    int bits = 0;
    while (bits < MAX_HEAP_BITS && rows / ROWS_PER_HEAP >> bits > 1) bits++;
    while (id_count >> bits >> SENDER_BITS) bits++;
    *summer = (EdgeSummer){cx,
                           scratch,
                           id_count,
                           ((id_count >> RUN_BITS >> bits) + 1) << RUN_BITS,
                           limbs,
                           bits,
                           parts,
                           .pair = lay_out(tallies_of(parts), limbs),
                           .heaps = NEW_ZEROED(scratch, Heap, (size_t)1 << bits)};
    for (int i = 0; i < MAX_LANES; i++) summer->lanes[i].pool.cx = scratch;
    return summer->heaps ? summer : NULL;
}

static bool prepare_lane(const EdgeSummer *summer, Lane *lane, size_t records) {
    Context *cx = summer->scratch;
    if (!lane->marks) {
        lane->marks = NEW_ZEROED(cx, uint32_t, summer->id_count);
        lane->starts = NEW(cx, uint32_t, summer->senders_per_heap);
    } else if (lane->ranked >= UINT32_MAX - records) {
        memset(lane->marks, 0, summer->id_count * sizeof *lane->marks);
        lane->ranked = 0;
    }
    if (records > lane->capacity) {
        memory_free((void *)lane->order);
        memory_free(lane->pairs);
        lane->capacity = records + MIN(records / 2, FULL_HEAP);
        lane->order = NEW(cx, const uint64_t *, lane->capacity);
        lane->pairs = NEW(cx, uint64_t, (lane->capacity + 1) * summer->pair.size);
    }
    return !failed(cx);
}

/* Moves each record's start on by one and, if given `order`, first lists the record there. */
ALWAYS_INLINE void place_records(const PageList *list, size_t size, uint32_t *starts,
                                 const uint64_t **order) {
    for (const Page *page = pages_close(list); page; page = page->next) {
        const char *next = page->next ? (const char *)page->next : (const char *)page;
        for (size_t word = 0, end = page->size; word < end; word += size) {
            __builtin_prefetch(next + word * sizeof *page->words);
            uint32_t place = starts[sender_of(page->words[word])]++;
            if (order) order[place] = page->words + word;
        }
    }
}

/* Stable, so that a pair's last row comes last. */
static void order_by_sender(const EdgeSummer *summer, const Heap *heap, Lane *lane) {
    uint32_t count = summer->senders_per_heap;
    uint32_t *starts = memset(lane->starts, 0, count * sizeof *starts);
    const uint64_t **order = lane->order;
    place_records(&heap->pairs, summer->pair.size, starts, NULL);
    place_records(&heap->rows, summer->row.size, starts, NULL);
    for (uint32_t sender = 0, total = 0; sender < count; sender++) {
        uint32_t size = starts[sender];
        starts[sender] = total;
        total += size;
    }
    place_records(&heap->pairs, summer->pair.size, starts, order);
    place_records(&heap->rows, summer->row.size, starts, order);
}

ALWAYS_INLINE void tally(uint64_t *pair, Layout to, const uint64_t *record, Layout from,
                         int limbs) {
    if (to.count) pair[to.count] += from.count ? record[from.count] : 1;
    if (from.packed)
        sum_add(pair + to.sum, (const uint64_t[]){record[from.sum], record[0] >> SPARE_SHIFT},
                NARROW_LIMBS);
    else if (to.sum)
        sum_add(pair + to.sum, record + from.sum, limbs);
    if (to.last) sum_copy(pair + to.last, record + from.last, limbs);
}

/* Where the merging of a heap's ordered records stands. Pairs are ranked from 1. */
typedef struct {
    uint32_t sender;
    uint32_t before; /* the rank of the last pair of an earlier sender */
    uint32_t ranked;
} Merge;

/* Whether a pair is new cannot be predicted, so nothing branches on it. */
static inline uint32_t rank_pair(Merge *merge, uint32_t *marks, uint64_t key) {
    merge->before =
        MAX(merge->before, merge->ranked & -(uint32_t)(sender_of(key) != merge->sender));
    merge->sender = sender_of(key);
    uint32_t mark = marks[(uint32_t)key], is_new = mark <= merge->before;
    merge->ranked += is_new;
    return marks[(uint32_t)key] = MAX(mark, merge->ranked & -is_new);
}

/* Sums the ordered records into the lane's pairs, and returns how many those are. Each loop starts
 * to fetch what the next one needs. */
ALWAYS_INLINE size_t merge_records(Context *cx, Lane *lane, size_t count, Layout row, Layout layout,
                                   int limbs) {
    enum { STEP = 128 };
    uint32_t *marks = lane->marks, base = lane->ranked, ranks[STEP];
    uint64_t *pairs = lane->pairs, keys[STEP];
    Merge merge = {0, base, base};
    for (size_t done = 0; done < count && still_going(cx, done + STEP - 1); done += STEP) {
        const uint64_t *const *records = lane->order + done;
        size_t size = MIN(STEP, count - done), known = merge.ranked - base;
        for (size_t i = 0; i < size; i++)
            __builtin_prefetch(&marks[(uint32_t)(keys[i] = *records[i])], 1);
        for (size_t i = 0; i < size; i++) {
            __builtin_prefetch(records[MIN(i + STEP, count - done - 1)]);
            ranks[i] = rank_pair(&merge, marks, keys[i]);
        }
        memset(pairs + known * layout.size, 0,
               (merge.ranked - base - known) * layout.size * sizeof *pairs);
        for (size_t i = 0; i < size; i++) {
            uint64_t *pair = pairs + (size_t)(ranks[i] - 1 - base) * layout.size;
            pair[0] = keys[i] | SUMMED;
            if (__builtin_expect(keys[i] >= SUMMED, 0))
                tally(pair, layout, records[i], layout, limbs);
            else
                tally(pair, layout, records[i], row, limbs);
        }
    }
    lane->ranked = merge.ranked;
    return merge.ranked - base;
}

/* Calls an inline function whose last arguments are the layouts of rows and pairs and the width,
 * with constants for the common ones. */
#define WITH_LAYOUTS(summer, function, ...)                                                        \
    ((summer)->row.size == 1 && (summer)->pair.size == 1                                           \
         ? function(__VA_ARGS__, (Layout){.size = 1}, (Layout){.size = 1}, 0)                      \
     : (summer)->row.size == 1                                                                     \
         ? function(__VA_ARGS__, (Layout){.size = 1}, (Layout){2, .count = 1}, 0)                  \
     : (summer)->row.packed                                                                        \
         ? function(__VA_ARGS__, PACKED_ROW, NARROW_SUM, NARROW_LIMBS)                             \
         : function(__VA_ARGS__, (summer)->row, (summer)->pair, (summer)->limbs))

/* Turns the heap's rows into pairs. */
static bool sum_heap(const EdgeSummer *summer, Heap *heap, Lane *lane) {
    size_t records = heap->pairs.count + heap->rows.count, size = summer->pair.size;
    if (records == heap->summed) return true;
    if (!prepare_lane(summer, lane, records)) return false;
    order_by_sender(summer, heap, lane);
    size_t count = WITH_LAYOUTS(summer, merge_records, summer->cx, lane, records);
    pages_release(&heap->pairs, &lane->pool);
    pages_release(&heap->rows, &lane->pool);
    for (size_t done = 0, most = PAGE_WORDS / size; done < count; done += most) {
        size_t words = MIN(most, count - done) * size;
        uint64_t *room = pages_add(&heap->pairs, &lane->pool, words);
        if (!room) return false;
        memcpy(room, lane->pairs + done * size, words * sizeof *room);
    }
    heap->pairs.count = heap->summed = count;
    return keep_going(summer->cx);
}

ALWAYS_INLINE void deal_rows(EdgeSummer *summer, Transfers batch, Layout row, Layout pair,
                             int limbs) {
    Heap *heaps = summer->heaps;
    int heap_bits = summer->heap_bits;
    for (size_t i = 0; i < batch.size; i++) {
        Heap *heap = &heaps[heap_of(batch.from[i], heap_bits)];
        uint64_t key = key_of(batch.from[i], batch.to[i], heap_bits);
        const uint64_t *value = row.sum ? batch.value + i * limbs : NULL;
        bool too_large = row.packed && value[1] >> SPARE_BITS;
        uint64_t *record = too_large ? pages_add(&heap->pairs, &summer->lanes->pool, pair.size)
                                     : pages_add(&heap->rows, &summer->lanes->pool, row.size);
        if (!record) return;
        __builtin_prefetch(record + 8 + row.size, 1);
        record[0] = key | (too_large ? SUMMED : row.packed ? value[1] << SPARE_SHIFT : 0);
        if (row.count) record[row.count] = batch.count[i];
        if (row.packed && !too_large)
            record[row.sum] = value[0];
        else if (row.sum)
            sum_copy(record + row.sum, value, limbs);
    }
}

static Layout lay_out_rows(const EdgeSummer *summer, bool has_counts) {
    Layout pair = summer->pair;
    if (pair.size == NARROW_SUM.size && pair.sum) return PACKED_ROW;
    Layout row = lay_out((pair.count && has_counts ? EDGE_COUNTS : 0) |
                             (pair.sum || pair.last ? EDGE_SUMS : 0),
                         summer->limbs);
    row.last = row.sum;
    return row;
}

void edges_add(void *arg, const Transfers *batch) {
    EdgeSummer *summer = arg;
    summer->row = lay_out_rows(summer, batch->count != NULL);
    WITH_LAYOUTS(summer, deal_rows, summer, *batch);
    /* The heaps take turns, as looking at them all would cost as much as the batch. */
    for (int turn = 0; turn < 16; turn++) {
        Heap *heap = &summer->heaps[summer->next_heap++ & ((1U << summer->heap_bits) - 1)];
        if (heap->rows.count + heap->pairs.count >= MAX(FULL_HEAP, 5 * heap->summed) &&
            !failed(summer->cx))
            sum_heap(summer, heap, summer->lanes);
    }
}

/* Leaves each sender's number of edges one place after it in `first`. */
static void sum_heaps(void *arg, size_t task, int worker) {
    (void)worker;
    EdgeSummer *summer = arg;
    Lane *lane = &summer->lanes[task];
    uint32_t *degrees = summer->edges->graph.first + 1;
    size_t size = summer->pair.size;
    int bits = summer->heap_bits;
    for (uint32_t number; (number = summer->next_heap++) >> bits == 0;) {
        Heap *heap = &summer->heaps[number];
        if (!sum_heap(summer, heap, lane)) return;
        for (const Page *page = pages_close(&heap->pairs); page; page = page->next)
            for (size_t word = 0, end = page->size; word < end; word += size)
                degrees[id_of(number, sender_of(page->words[word]), bits)]++;
    }
}

static inline void write_edge(const Edges *edges, size_t edge, const uint64_t *pair, Layout layout,
                              unsigned weighed) {
    int limbs = edges->limbs;
    edges->graph.target[edge] = (uint32_t)pair[0];
    if (edges->counts) edges->counts[edge] = (int64_t)pair[layout.count];
    if (edges->sums) sum_copy(edges->sums + edge * limbs, pair + layout.sum, limbs);
    if (edges->lasts) sum_copy(edges->lasts + edge * limbs, pair + layout.last, limbs);
    if (weighed == EDGE_COUNTS)
        edges->weights[edge] = (double)(int64_t)pair[layout.count];
    else if (weighed)
        edges->weights[edge] =
            sum_to_double(pair + (weighed == EDGE_SUMS ? layout.sum : layout.last), limbs);
}

static void write_edges(void *arg, size_t task, int worker) {
    (void)worker;
    const EdgeSummer *summer = arg;
    const Edges edges = *summer->edges;
    const Layout layout = summer->pair;
    int bits = summer->heap_bits;
    unsigned weighed = summer->parts / EDGE_WEIGHTS(1);
    uint32_t edge = 0, previous = NO_ID;
    for (const Page *page = pages_close(&summer->heaps[task].pairs); page && keep_going(summer->cx);
         page = page->next) {
        const char *next = page->next ? (const char *)page->next : (const char *)page;
        for (size_t word = 0, end = page->size; word < end; word += layout.size) {
            __builtin_prefetch(next + word * sizeof *page->words);
            uint32_t id = id_of(task, sender_of(page->words[word]), bits);
            uint32_t same = -(uint32_t)(id == previous);
            edge = ((edge + 1) & same) | (edges.graph.first[id] & ~same);
            previous = id;
            write_edge(&edges, edge, page->words + word, layout, weighed);
        }
    }
}

static bool allocate_edges(const EdgeSummer *summer, Edges *edges) {
    Context *cx = summer->cx;
    size_t count = 0;
    for (size_t heap = 0; heap >> summer->heap_bits == 0; heap++)
        count += summer->heaps[heap].pairs.count;
    if (count > MAX_EDGES)
        return fail(cx,
                    "the graph has %,lld edges, and the limit is %,d; set since, until or "
                    "min_amount",
                    (long long)count, MAX_EDGES);
    uint32_t *first = edges->graph.first;
    for (uint32_t id = 0; id < summer->id_count; id++) first[id + 1] += first[id];
    edges->graph.edge_count = count;
    edges->graph.target = NEW(cx, uint32_t, count);
    if (summer->parts & EDGE_COUNTS) edges->counts = NEW(cx, int64_t, count);
    if (summer->parts & EDGE_SUMS) edges->sums = NEW(cx, uint64_t, count * edges->limbs);
    if (summer->parts & EDGE_LASTS) edges->lasts = NEW(cx, uint64_t, count * edges->limbs);
    if (summer->parts > EDGE_TALLIES) edges->weights = NEW(cx, double, count);
    return !failed(cx);
}

bool edges_end(EdgeSummer *summer, Edges *edges) {
    Context *cx = summer->cx;
    size_t heaps = (size_t)1 << summer->heap_bits;
    size_t lanes = MIN(MIN((size_t)thread_count(cx), MAX_LANES), heaps);
    uint32_t *first = NEW_ZEROED(cx, uint32_t, (size_t)summer->id_count + 1);
    *edges = (Edges){{summer->id_count, .first = first}, .limbs = summer->limbs};
    summer->edges = edges;
    summer->next_heap = 0;
    bool done = !failed(cx) && parallel_for(cx, lanes, sum_heaps, summer) &&
                allocate_edges(summer, edges) && parallel_for(cx, heaps, write_edges, summer);
    context_free(summer->scratch);
    return done;
}

bool edges_build(Context *cx, Source *source, const Selection *selection, uint32_t id_count,
                 unsigned parts, Edges *edges) {
    EdgeSummer *summer = edges_begin(cx, id_count, (size_t)source->rows, source->limbs, parts);
    if (summer) source_scan(source, selection, edge_columns(parts), edges_add, summer);
    return summer && edges_end(summer, edges);
}
