#include "graph/edges.h"

#include "base/parallel.h"

/* One figure for each pair, by its number. */
typedef struct {
    int width; /* in words; 0 if it is not kept */
    uint64_t *words, *by_edge;
    size_t capacity;
} Tally;

enum { COUNTS, SUMS, LASTS, TALLIES };
enum { PAIRS_PER_TASK = 1 << 16 };

typedef struct {
    Context *scratch;
    Edges *edges;
    Tally tallies[TALLIES];
} Builder;

unsigned edge_columns(unsigned parts) {
    return (parts & EDGE_COUNTS ? WITH_COUNT : 0) |
           (parts & (EDGE_SUMS | EDGE_LASTS) ? WITH_VALUE : 0);
}

static bool extend_tallies(Builder *builder, size_t old_count, size_t count, size_t room) {
    for (Tally *tally = builder->tallies; tally < builder->tallies + TALLIES; tally++) {
        size_t width = tally->width;
        if (!width) continue;
        if (!RESERVE(builder->scratch, tally->words, tally->capacity, room * width)) return false;
        memset(tally->words + old_count * width, 0, (count - old_count) * width * sizeof(uint64_t));
    }
    return true;
}

static void add_batch(void *arg, const Transfers *batch) {
    Builder *builder = arg;
    PairTable *pairs = &builder->edges->pairs;
    uint32_t pair[MAX_BATCH], old_count = pairs->count;
    size_t size = batch->size;
    if (!pair_table_add(pairs, batch->from, batch->to, size, pair) ||
        !extend_tallies(builder, old_count, pairs->count, pairs->capacity))
        return;
    int limbs = builder->edges->limbs;
    uint64_t *counts = builder->tallies[COUNTS].words, *sums = builder->tallies[SUMS].words,
             *lasts = builder->tallies[LASTS].words;
    for (size_t i = 0; counts && i < size; i++)
        counts[pair[i]] += batch->count ? batch->count[i] : 1;
    for (size_t i = 0; sums && i < size; i++)
        sum_add(sums + (size_t)pair[i] * limbs, batch->value + i * limbs, limbs);
    for (size_t i = 0; lasts && i < size; i++)
        sum_copy(lasts + (size_t)pair[i] * limbs, batch->value + i * limbs, limbs);
}

static void move_to_edges(void *arg, size_t task, int worker) {
    (void)worker;
    const Builder *builder = arg;
    const uint32_t *edge = builder->edges->edge_of_pair;
    size_t begin = task * PAIRS_PER_TASK;
    size_t end = MIN(begin + PAIRS_PER_TASK, builder->edges->pairs.count);
    for (const Tally *tally = builder->tallies; tally < builder->tallies + TALLIES; tally++) {
        int width = tally->width;
        for (size_t pair = begin; width == 1 && pair < end; pair++)
            tally->by_edge[edge[pair]] = tally->words[pair];
        for (size_t pair = begin; width > 1 && pair < end; pair++)
            sum_copy(tally->by_edge + (size_t)edge[pair] * width, tally->words + pair * width,
                     width);
    }
}

static bool group_by_sender(Context *cx, Builder *builder, uint32_t address_count) {
    Edges *edges = builder->edges;
    const PairTable *pairs = &edges->pairs;
    edges->edge_of_pair =
        digraph_build(cx, address_count, pairs->count, pairs->from, pairs->to, &edges->graph);
    for (Tally *tally = builder->tallies; tally < builder->tallies + TALLIES; tally++)
        if (tally->width) tally->by_edge = NEW(cx, uint64_t, (size_t)pairs->count * tally->width);
    edges->counts = (int64_t *)builder->tallies[COUNTS].by_edge;
    edges->sums = builder->tallies[SUMS].by_edge;
    edges->lasts = builder->tallies[LASTS].by_edge;
    size_t tasks = ((size_t)pairs->count + PAIRS_PER_TASK - 1) / PAIRS_PER_TASK;
    return !failed(cx) && parallel_for(cx, tasks, move_to_edges, builder);
}

static bool prepare(Builder *builder, Context *cx, unsigned parts, uint32_t id_count, size_t rows) {
    Edges *edges = builder->edges;
    builder->scratch = context_child(cx);
    builder->tallies[COUNTS].width = parts & EDGE_COUNTS ? 1 : 0;
    builder->tallies[SUMS].width = parts & EDGE_SUMS ? edges->limbs : 0;
    builder->tallies[LASTS].width = parts & EDGE_LASTS ? edges->limbs : 0;
    return builder->scratch &&
           pair_table_init(&edges->pairs, parts & EDGE_LOOKUP ? cx : builder->scratch, id_count,
                           MIN(rows, 2 * (size_t)id_count));
}

static bool finish(Builder *builder, Context *cx, unsigned parts, uint32_t id_count) {
    Edges *edges = builder->edges;
    bool ok = !failed(cx) && group_by_sender(cx, builder, id_count);
    if (!(parts & EDGE_LOOKUP)) edges_drop_lookup(edges);
    context_free(builder->scratch);
    return ok;
}

bool edges_build(Context *cx, Source *source, const Selection *selection, unsigned parts,
                 Edges *edges) {
    *edges = (Edges){.limbs = source->limbs};
    Builder builder = {.edges = edges};
    if (!prepare(&builder, cx, parts, source->address_count, (size_t)source->rows)) return false;
    source_scan(source, selection, edge_columns(parts), add_batch, &builder);
    return finish(&builder, cx, parts, source->address_count);
}

bool edges_of_transfers(Context *cx, const Transfers *transfers, uint32_t id_count, int limbs,
                        unsigned parts, Edges *edges) {
    *edges = (Edges){.limbs = limbs};
    Builder builder = {.edges = edges};
    if (!prepare(&builder, cx, parts, id_count, transfers->size)) return false;
    for (size_t row = 0; row < transfers->size && keep_going(cx); row += MAX_BATCH) {
        Transfers batch = {MIN(transfers->size - row, MAX_BATCH), transfers->from + row,
                           transfers->to + row,
                           .value = transfers->value ? transfers->value + row * limbs : NULL,
                           .count = transfers->count ? transfers->count + row : NULL};
        add_batch(&builder, &batch);
    }
    return finish(&builder, cx, parts, id_count);
}

void edges_drop_lookup(Edges *edges) {
    pair_table_close(&edges->pairs);
    memory_free(edges->pairs.from);
    memory_free(edges->pairs.to);
    memory_free(edges->edge_of_pair);
    edges->pairs = (PairTable){0};
    edges->edge_of_pair = NULL;
}

uint32_t edges_find(const Edges *edges, uint32_t from, uint32_t to) {
    uint32_t pair = pair_table_find(&edges->pairs, from, to);
    return pair == NO_ID ? NO_ID : edges->edge_of_pair[pair];
}

void edges_of_batch(const Edges *edges, const Transfers *batch, uint32_t numbers[MAX_BATCH]) {
    pair_table_find_all(&edges->pairs, batch->from, batch->to, batch->size, numbers);
    for (size_t i = 0; i < batch->size; i++) numbers[i] = edges->edge_of_pair[numbers[i]];
}

double *edge_weights(Context *cx, const Edges *edges, const uint64_t *values) {
    size_t count = edges->graph.edge_count;
    double *weights = NEW(cx, double, count);
    for (size_t edge = 0; weights && edge < count; edge++)
        weights[edge] = values ? sum_to_double(values + edge * edges->limbs, edges->limbs)
                               : (double)edges->counts[edge];
    return weights;
}
