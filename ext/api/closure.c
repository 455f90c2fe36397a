/* The aggregates closure_score and closure_lift. */
#include "graph/closure.h"
#include "api/flow_call.h"
#include "base/sort.h"

/* Auxiliary data under a negative number is shared by a whole statement and ends with its run.
 * SQLite's JSON functions rely on that, but its manual does not promise it. So each group holds a
 * reference of its own: were the data dropped, at any moment, groups would only read again. */
enum { GRAPHS_KEY = -0x636c6f73 };
enum { SCORE, LIFT };
enum { ADDRESS = 1, MOST_ARGUMENTS = 9 };

static const Argument ARGUMENTS[MOST_ARGUMENTS + 1] = {
    SOURCE_ARGUMENT,
    {"address", ARGUMENT_TEXT, "a member of the group", .required = false},
    FLOW_WEIGHT_ARGUMENT,
    FLOW_ARGUMENTS,
    LABELS_ARGUMENT,
    LEDGER_ARGUMENT,
    {NULL},
};

/* A flow, read once for all groups that give the same arguments. */
typedef struct Graph {
    Call *call;
    Closure closure;
    const char *arguments[MOST_ARGUMENTS]; /* as text */
    int references;
    struct Graph *next; /* in the statement's list */
} Graph;

typedef struct {
    Graph *graph;
    uint64_t *members;
    size_t count, capacity;
} Group;

static void release_graph(Graph *graph) {
    if (--graph->references == 0) call_free(graph->call);
}

static void release_list(void *list) {
    for (Graph *graph = list, *next; graph; graph = next) {
        next = graph->next;
        release_graph(graph);
    }
}

static const char *text_of(int count, sqlite3_value **values, int i) {
    return i < count && i != ADDRESS ? (const char *)sqlite3_value_text(values[i]) : NULL;
}

static bool has_arguments(const Graph *graph, int count, sqlite3_value **values) {
    for (int i = 0; i < MOST_ARGUMENTS; i++) {
        const char *given = text_of(count, values, i), *own = graph->arguments[i];
        if (given && own ? strcmp(given, own) != 0 : given != own) return false;
    }
    return true;
}

static Graph *read_graph(sqlite3_context *sql, int count, sqlite3_value **values) {
    Call *call = call_begin(sql);
    if (!call) return NULL;
    Graph *graph = NEW(call->cx, Graph, 1);
    Flow *flow = graph && call_bind(call, ARGUMENTS, count, values) ? flow_open(call, 0) : NULL;
    if (flow)
        flow->address_count = flow->source->address_count; /* a member may be in no transfer */
    if (flow && flow_build(flow, 0)) {
        *graph = (Graph){call, .references = 1};
        closure_init(&graph->closure, flow);
        for (int i = 0; i < MOST_ARGUMENTS; i++)
            graph->arguments[i] = text_copy(call->cx, text_of(count, values, i));
    }
    if (call_report(call, sql)) return graph;
    call_free(call);
    return NULL;
}

/* With a reference for the caller. */
static Graph *find_graph(sqlite3_context *sql, int count, sqlite3_value **values) {
    Graph *list = sqlite3_get_auxdata(sql, GRAPHS_KEY), *graph = list;
    while (graph && !has_arguments(graph, count, values)) graph = graph->next;
    bool known = graph != NULL;
    if (!known && !(graph = read_graph(sql, count, values))) return NULL;
    graph->references++;
    if (known) return graph;
    if (list) {
        graph->next = list->next;
        list->next = graph;
    } else {
        sqlite3_set_auxdata(sql, GRAPHS_KEY, graph, release_list);
    }
    return graph;
}

static bool add_member(Group *group, sqlite3_value *value) {
    Source *source = group->graph->call->source;
    const char *text = (const char *)sqlite3_value_text(value);
    if (!text) return fail_with(source->cx, SQLITE_NOMEM, "out of memory");
    uint8_t buffer[KEY_BUFFER_SIZE];
    Key key;
    bool parsed = key_parse(text, sqlite3_value_bytes(value), ADDRESS_WIDTH, buffer, &key);
    uint32_t id = parsed ? source_find(source, key) : NO_ID;
    if (id == NO_ID)
        return fail(source->cx, "%s has no address %.100Q; correct it, or leave it out with WHERE",
                    source->name, text);
    if (!RESERVE(source->cx, group->members, group->capacity, group->count + 1)) return false;
    group->members[group->count++] = id;
    return true;
}

static void step(sqlite3_context *sql, int count, sqlite3_value **values) {
    if (sqlite3_value_type(values[ADDRESS]) == SQLITE_NULL) return;
    Group *group = sqlite3_aggregate_context(sql, sizeof *group);
    if (!group) {
        sqlite3_result_error_nomem(sql);
        return;
    }
    if (!group->graph && !(group->graph = find_graph(sql, count, values))) return;
    Call *call = group->graph->call;
    if (has_arguments(group->graph, count, values))
        add_member(group, values[ADDRESS]);
    else
        context_fail(call->cx, SQLITE_ERROR, "only the address may change within a group");
    call_report(call, sql);
}

static void score_group(sqlite3_context *sql, Group *group) {
    Closure *closure = &group->graph->closure;
    Context *cx = group->graph->call->cx;
    uint32_t size = 0, *members = NEW(cx, uint32_t, group->count);
    if (failed(cx) || !sort_keys(cx, group->members, group->count)) return;
    for (size_t i = 0; i < group->count; i++)
        if (!size || members[size - 1] != group->members[i]) members[size++] = group->members[i];
    double score = closure_score(closure, members, size);
    sqlite3_result_double(
        sql, sql_function(sql)->variant == LIFT ? closure_lift(closure, score, size) : score);
    memory_free(members);
}

static void final(sqlite3_context *sql) {
    Group *group = sqlite3_aggregate_context(sql, 0);
    if (!group || !group->graph) return;
    score_group(sql, group);
    call_report(group->graph->call, sql);
    memory_free(group->members);
    release_graph(group->graph);
}

#define SIGNATURE                                                                                  \
    "source, address [, weight = count, since, until, min_amount, within, labels, ledger]"

static const SqlFunction FUNCTIONS[] = {
    {"closure_score",
     "The mean, over the group's distinct addresses, of the share of their payments that goes to "
     "another of them. An address that sends nothing counts as 0.",
     "SELECT class, closure_score('sample', address) FROM steady_state('sample') "
     "WHERE state = 'recurrent' GROUP BY class",
     SIGNATURE, 2, MOST_ARGUMENTS, EFFECT_READS, .step = step, .final = final, .variant = SCORE},
    {"closure_lift", "closure_score over the group's share of all addresses.",
     "SELECT class, closure_lift('sample', address) FROM steady_state('sample') "
     "WHERE state = 'recurrent' GROUP BY class",
     SIGNATURE, 2, MOST_ARGUMENTS, EFFECT_READS, .step = step, .final = final, .variant = LIFT},
    {NULL},
};

const FunctionGroup CLOSURE_FUNCTIONS = {FLOW_TOPIC, .functions = FUNCTIONS};
