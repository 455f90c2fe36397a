/* node_embeddings. */
#include "api/learn_call.h"

typedef struct {
    const Points *embeddings; /* by run; rows list the runs in turn */
    uint64_t seed;
} Runs;

static void read_embedding(sqlite3_context *sql, const void *data, size_t row) {
    const Points *first = ((const Runs *)data)->embeddings;
    sqlite3_result_blob(sql, point(first[row / first->count], row % first->count),
                        first->width * (int)sizeof(float), SQLITE_TRANSIENT);
}

static void read_run_seed(sqlite3_context *sql, const void *data, size_t row) {
    const Runs *runs = data;
    sqlite3_result_int64(sql, (int64_t)(runs->seed + row / runs->embeddings->count));
}

static void node_embeddings(Call *call) {
    Method method = argument_choice(call, "method");
    Learning *learning = learning_open(call, method == BY_GRAPHSAGE ? EDGE_SUMS : 0, 0);
    Representation how;
    if (!learning || !learning_choose(learning, method, 1, &how)) return;
    size_t count = learning->count;
    uint32_t *ids = NEW(call->cx, uint32_t, count * how.runs);
    Runs *runs = NEW(call->cx, Runs, 1);
    const Points *embeddings = representation_collect(call->cx, &how);
    if (failed(call->cx)) return;
    *runs = (Runs){embeddings, how.seed};
    for (int run = 0; run < how.runs; run++)
        memcpy(ids + run * count, learning->nodes.ids, count * sizeof *ids);
    result_rows(call, count * how.runs);
    result_ids(call, "address", ids);
    result_computed(call, "embedding", read_embedding, runs);
    result_computed(call, "run_seed", read_run_seed, runs);
    result_notes(call, &learning->notes);
}

static const Argument ARGUMENTS[] = {
    SOURCE_ARGUMENT,   METHOD_ARGUMENT,    SEED_ARGUMENT,      STRUCTURE_ARGUMENTS,
    FEATURES_ARGUMENT, RUNS_ARGUMENT("1"), TRAINING_ARGUMENTS, {NULL},
};

static const Column COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "a node of the graph"},
    {"embedding", COLUMN_BLOB, "16 little-endian float32"},
    {"run_seed", COLUMN_INTEGER, "the seed that it was trained with"},
    NOTE_COLUMN,
    {NULL},
};

static const TableFunction TABLES[] = {
    {"node_embeddings", "A learned vector for each address, from its place in the graph.",
     "SELECT address, hex(embedding) FROM node_embeddings('sample') WHERE top_n = 500 LIMIT 3",
     ARGUMENTS, COLUMNS, .run = node_embeddings},
    {NULL},
};

const FunctionGroup EMBEDDING_FUNCTIONS = {LEARNING_TOPIC, .tables = TABLES};
