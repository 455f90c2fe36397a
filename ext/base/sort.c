#include "base/sort.h"

#include "base/cpu.h"

/* A most-significant-digit radix sort. Each pass spreads a range over buckets by the highest bits
 * in which its keys differ, so skewed keys and long runs of equal ones cost little. Once a range
 * fits in the cache it gets a bucket for every key or two, and an insertion sort finishes it. */
enum { SMALL_RANGE = 24, CACHED_BITS = 14, SPREAD_BITS = 11, LONG_RANGE = 1 << 20 };

typedef struct {
    uint64_t *keys;
    uint32_t *items; /* may be NULL */
} Run;

static inline Run run_from(Run run, size_t start) {
    return (Run){run.keys + start, run.items ? run.items + start : NULL};
}

static inline void insert_key(uint64_t *keys, size_t place, uint64_t key) {
    for (; place && keys[place - 1] > key; place--) keys[place] = keys[place - 1];
    keys[place] = key;
}

static inline void order_pair(uint64_t *low, uint64_t *high) {
    uint64_t a = *low, b = *high;
    *low = MIN(a, b);
    *high = MAX(a, b);
}

/* Keys pass through a sorted window of three without a branch, after which few have to move. */
static void insert_keys(const uint64_t *from, uint64_t *to, size_t count) {
    enum { WINDOW = 3 };
    uint64_t a = 0, b = 0, c = 0;
    for (size_t i = 0; i < count + WINDOW; i++) {
        uint64_t key = i < count ? from[i] : UINT64_MAX, least = a;
        order_pair(&least, &key);
        a = b;
        order_pair(&a, &key);
        b = c;
        order_pair(&b, &key);
        c = key;
        if (i >= WINDOW) insert_key(to, i - WINDOW, least);
    }
}

/* `from` may be `to`. */
static void insertion_sort(Run from, Run to, size_t count) {
    if (!from.items || !to.items) {
        insert_keys(from.keys, to.keys, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t key = from.keys[i];
        uint32_t item = from.items[i];
        size_t place = i;
        for (; place && to.keys[place - 1] > key; place--) {
            to.keys[place] = to.keys[place - 1];
            to.items[place] = to.items[place - 1];
        }
        to.keys[place] = key;
        to.items[place] = item;
    }
}

VECTORISED static uint64_t key_range(const uint64_t *keys, size_t count, uint64_t *lowest) {
    int64_t low = INT64_MAX, high = INT64_MIN; /* AVX2 compares only signed words */
    for (size_t i = 0; i < count; i++) {
        int64_t key = (int64_t)(keys[i] ^ 1ULL << 63);
        low = MIN(low, key);
        high = MAX(high, key);
    }
    *lowest = integer_key(low);
    return (uint64_t)high - (uint64_t)low;
}

static void copy_run(Run from, Run to, size_t count) {
    if (from.keys == to.keys) return;
    memcpy(to.keys, from.keys, count * sizeof *to.keys);
    if (from.items && to.items) memcpy(to.items, from.items, count * sizeof *to.items);
}

/* Sorts the keys in `from`, with `spare` as scratch, into `to`, which may be one of those two. A
 * range too long for the cache has its buckets sorted through `cached`, which is used again. */
static void sort_range(Context *cx, Run from, Run spare, Run to, size_t count, uint32_t *ends,
                       Run cached) {
    uint64_t lowest, range = key_range(from.keys, count, &lowest);
    if (!range) {
        copy_run(from, to, count);
        return;
    }
    int bits = 64 - __builtin_clzll(count);
    bits = bits > CACHED_BITS ? SPREAD_BITS : bits - 1;
    int shift = MAX(64 - __builtin_clzll(range) - bits, 0);
    size_t buckets = (range >> shift) + 1;
    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++) ends[(from.keys[i] - lowest) >> shift]++;
    uint32_t total = 0, largest = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        uint32_t size = ends[bucket];
        ends[bucket] = total;
        total += size;
        largest = MAX(largest, size);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t place = ends[(from.keys[i] - lowest) >> shift]++;
        __builtin_prefetch(&spare.keys[place + 8], 1);
        spare.keys[place] = from.keys[i];
        if (from.items) spare.items[place] = from.items[i];
    }
    size_t done = 0; /* stretches of small buckets are finished together */
    for (size_t bucket = 0, start = 0; largest > SMALL_RANGE && bucket < buckets; bucket++) {
        size_t end = ends[bucket];
        if (end - start > SMALL_RANGE) {
            if (count > LONG_RANGE && !keep_going(cx)) return;
            insertion_sort(run_from(spare, done), run_from(to, done), start - done);
            bool fits = count >> CACHED_BITS && !((end - start) >> CACHED_BITS);
            sort_range(cx, run_from(spare, start), fits ? cached : run_from(from, start),
                       run_from(to, start), end - start, ends + buckets, cached);
            done = end;
        }
        start = end;
    }
    insertion_sort(run_from(spare, done), run_from(to, done), count - done);
}

bool sort_items(Context *cx, uint64_t *keys, uint32_t *items, size_t count) {
    Run run = {keys, items};
    if (count <= SMALL_RANGE) {
        insertion_sort(run, run, count);
        return true;
    }
    /* Each level of recursion uses up as many of the key's 64 bits as it has bucket bits. */
    int bits = MIN(64 - __builtin_clzll(count), CACHED_BITS);
    uint32_t *ends = NEW(cx, uint32_t, (size_t)(64 / bits + 2) << bits);
    size_t room = count + (count >> CACHED_BITS ? 1 << CACHED_BITS : 0);
    Run spare = {NEW(cx, uint64_t, room), items ? NEW(cx, uint32_t, room) : NULL};
    bool allocated = ends && spare.keys && (!items || spare.items);
    if (allocated) sort_range(cx, run, spare, run, count, ends, run_from(spare, count));
    memory_free(ends);
    memory_free(spare.keys);
    memory_free(spare.items);
    return !failed(cx);
}

bool sort_keys(Context *cx, uint64_t *keys, size_t count) {
    return sort_items(cx, keys, NULL, count);
}

bool sort_reals(Context *cx, double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t key = real_key(values[i]);
        memcpy(&values[i], &key, sizeof key);
    }
    bool sorted = sort_keys(cx, (void *)values, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t key;
        memcpy(&key, &values[i], sizeof key);
        values[i] = real_from_key(key);
    }
    return sorted;
}

typedef struct {
    int (*compare)(void *arg, uint32_t a, uint32_t b);
    void *arg;
    uint32_t *spare;
} Merger;

static void merge_sort(const Merger *merger, uint32_t *items, size_t count) {
    if (count < 2) return;
    size_t half = count / 2, left = 0, right = half, out = 0;
    merge_sort(merger, items, half);
    merge_sort(merger, items + half, count - half);
    if (merger->compare(merger->arg, items[half - 1], items[half]) <= 0) return;
    memcpy(merger->spare, items, half * sizeof *items);
    while (left < half) {
        bool take_right =
            right < count && merger->compare(merger->arg, items[right], merger->spare[left]) < 0;
        items[out++] = take_right ? items[right++] : merger->spare[left++];
    }
}

bool sort_by(Context *cx, uint32_t *items, size_t count,
             int (*compare)(void *arg, uint32_t a, uint32_t b), void *arg) {
    uint32_t on_stack[SMALL_RANGE];
    uint32_t *allocated = count / 2 > SMALL_RANGE ? NEW(cx, uint32_t, count / 2) : NULL;
    if (failed(cx)) return false;
    merge_sort(&(Merger){compare, arg, allocated ? allocated : on_stack}, items, count);
    memory_free(allocated);
    return true;
}
