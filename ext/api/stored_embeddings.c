/* Reads back what node_embeddings gave, or vectors from anywhere else. */
#include "api/learn_call.h"
#include "base/sort.h"
#include "base/sql_value.h"
#include "source/relation.h"

enum { WIDEST_EMBEDDING = 256 };

typedef struct {
    const Learning *learning;
    const char *table;
    int runs, width;
    uint64_t seeds[MOST_RUNS]; /* as sort keys */
    Points points[MOST_RUNS];
    bool *seen[MOST_RUNS];
} Shelf;

static bool check_width(Shelf *shelf, sqlite3_value *value, const char *address) {
    Context *cx = shelf->learning->cx;
    int size = sqlite3_value_type(value) == SQLITE_BLOB ? sqlite3_value_bytes(value) : 0;
    int width = size / (int)sizeof(float);
    if (!width || size % sizeof(float) || width > WIDEST_EMBEDDING)
        return fail(cx, "%s: the embedding of %s must be a BLOB of 1 to %d little-endian float32",
                    shelf->table, address, WIDEST_EMBEDDING);
    if (shelf->width && width != shelf->width)
        return fail(cx, "%s: the embedding of %s has %d numbers, and earlier ones have %d",
                    shelf->table, address, width, shelf->width);
    shelf->width = width;
    return true;
}

/* -1 on failure. */
static int find_run(Shelf *shelf, sqlite3_value *value) {
    const Learning *learning = shelf->learning;
    int64_t seed;
    if (!value_integer(sql_value(value), &seed)) {
        context_fail(learning->cx, SQLITE_ERROR, "%s: run_seed %s is not a whole number",
                     shelf->table, value_quoted(learning->cx, sql_value(value)));
        return -1;
    }
    for (int run = shelf->runs - 1; run >= 0; run--)
        if (shelf->seeds[run] == integer_key(seed)) return run;
    if (shelf->runs == MOST_RUNS) {
        context_fail(learning->cx, SQLITE_ERROR, "%s has more than %d values of run_seed",
                     shelf->table, MOST_RUNS);
        return -1;
    }
    shelf->seeds[shelf->runs] = integer_key(seed);
    shelf->points[shelf->runs] = points_new(learning->cx, learning->count, shelf->width);
    shelf->seen[shelf->runs] = NEW_ZEROED(learning->cx, bool, learning->count);
    return failed(learning->cx) ? -1 : shelf->runs++;
}

static bool shelve_row(Shelf *shelf, sqlite3_stmt *row) {
    const Learning *learning = shelf->learning;
    uint8_t buffer[KEY_BUFFER_SIZE];
    Key address;
    sqlite3_value *name = sqlite3_column_value(row, 0), *vector = sqlite3_column_value(row, 1);
    if (!value_key(sql_value(name), ADDRESS_WIDTH, buffer, &address) || !address.size)
        return fail(learning->cx, "%s: %s " NOT_AN_ADDRESS, shelf->table,
                    value_quoted(learning->cx, sql_value(name)));
    uint32_t node =
        structure_node(&learning->graph->structure, source_find(learning->graph->source, address));
    if (node == NO_ID) return true;
    node = learning->nodes.node_of[node];
    const char *text = (const char *)sqlite3_value_text(name);
    int run = check_width(shelf, vector, text) ? find_run(shelf, sqlite3_column_value(row, 2)) : -1;
    if (run < 0) return false;
    if (shelf->seen[run][node])
        return fail(learning->cx,
                    "%s has two embeddings of %s; keep one, or tell them apart by run_seed",
                    shelf->table, text);
    const void *bytes = sqlite3_value_blob(vector);
    if (!bytes) return fail_with(learning->cx, SQLITE_NOMEM, "out of memory");
    memcpy(point(shelf->points[run], node), bytes, shelf->width * sizeof(float));
    return shelf->seen[run][node] = true;
}

static bool check_run(const Shelf *shelf, int run) {
    const Learning *learning = shelf->learning;
    uint32_t missing = 0, first = 0;
    for (uint32_t node = 0; node < learning->count; node++)
        if ((!shelf->runs || !shelf->seen[run][node]) && !missing++) first = node;
    if (missing)
        return fail(learning->cx,
                    "%s has no embedding of %,u of the graph's %,u addresses, such as %s; make it "
                    "with the same top_n, since, until, min_amount and labels",
                    shelf->table, missing, learning->count,
                    source_address_text(learning->graph->source, learning->nodes.ids[first]));
    return points_are_tame(shelf->points[run]) ||
           fail(learning->cx, "%s holds NaN, or a number beyond 1e15", shelf->table);
}

bool read_embeddings(const Learning *learning, Representation *representation) {
    static const char *const COLUMNS[] = {"address", "embedding", "run_seed"};
    Context *cx = learning->cx;
    Shelf shelf = {learning, .table = argument_text(learning->call, "embeddings")};
    Relation relation;
    if (!relation_require(cx, learning->call->db, "embeddings", shelf.table, &relation))
        return false;
    sqlite3_stmt *rows = relation_select(cx, &relation, COLUMNS, COUNT_OF(COLUMNS), 2);
    while (sql_next(cx, rows))
        if (!shelve_row(&shelf, rows)) return false;
    uint32_t order[MOST_RUNS];
    for (int run = 0; run < MAX(shelf.runs, 1); run++)
        if (failed(cx) || !check_run(&shelf, (int)(order[run] = run))) return false;
    Points *given = NEW(cx, Points, shelf.runs);
    if (!given || !sort_items(cx, shelf.seeds, order, shelf.runs)) return false;
    for (int run = 0; run < shelf.runs; run++) given[run] = shelf.points[order[run]];
    representation->runs = shelf.runs;
    representation->given = given;
    return true;
}
