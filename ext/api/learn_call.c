#include "api/learn_call.h"

#include <string.h>

Learning *learning_open(Call *call, unsigned parts, unsigned columns) {
    Context *cx = call->cx;
    GraphCall *graph = graph_select(call, parts, columns);
    Learning *learning = NEW(cx, Learning, 1);
    if (failed(cx) ||
        !structure_build(cx, graph->source, &graph->selection, &graph->options, &graph->structure))
        return NULL;
    *learning = (Learning){call, cx, graph, .count = graph->structure.graph.node_count,
                           .notes = {.cx = cx}};
    if (learning->count < FEWEST_NODES) {
        context_fail(
            cx, SQLITE_ERROR,
            "learning needs a graph of at least %d addresses, and this one has %u; use more "
            "transfers, or loosen top_n, since, until or min_amount",
            FEWEST_NODES, learning->count);
        return NULL;
    }
    return ordered_build(cx, graph->source, &graph->structure, &learning->nodes) ? learning : NULL;
}

static bool compute_features(Learning *learning, unsigned mask) {
    return ordered_features(learning->cx, &learning->graph->structure, mask,
                            (uint32_t)argument_integer(learning->call, "pivots"), &learning->nodes);
}

const double *learning_feature(Learning *learning, Feature feature) {
    return compute_features(learning, FEATURE_BIT(feature)) ? learning->nodes.features[feature]
                                                            : NULL;
}

static bool is_core_kind(const char *kind) {
    static const char *const KINDS[] = {"exchange", "dex", "bridge", "defi"};
    for (size_t i = 0; kind && i < COUNT_OF(KINDS); i++)
        if (strcmp(kind, KINDS[i]) == 0) return true;
    return false;
}

const bool *learning_labelled(const Learning *learning, bool any_label) {
    const Labels *labels =
        source_labels(learning->graph->source, argument_text(learning->call, "labels"));
    if (!labels) return NULL;
    bool *marks = NEW_ZEROED(learning->cx, bool, learning->count);
    for (uint32_t i = 0; marks && i < labels->count; i++) {
        uint32_t node = structure_node(&learning->graph->structure, labels->items[i].id);
        if (node != NO_ID)
            marks[learning->nodes.node_of[node]] = any_label || is_core_kind(labels->items[i].kind);
    }
    return marks;
}

const bool *learning_core(const Learning *learning) {
    const bool *core = learning_labelled(learning, false);
    uint32_t found = 0;
    for (uint32_t node = 0; core && node < learning->count; node++) found += core[node];
    if (MIN(found, learning->count - found) >= FEWEST_IN_CLASS) return core;
    context_fail(
        learning->cx, SQLITE_ERROR,
        "the classifier needs at least %d addresses labelled exchange, dex, bridge or defi, "
        "and %d others, but %,u of the graph's %,u are; use import_labels, or edit address_labels",
        FEWEST_IN_CLASS, FEWEST_IN_CLASS, found, learning->count);
    return NULL;
}

const double *learning_balances(Learning *learning, bool required) {
    const char *note;
    double *balances = graph_balances(learning->call, learning->graph, &note);
    if (!balances && required && note) context_fail(learning->cx, SQLITE_ERROR, "%s", note);
    text_add_note(&learning->notes, note);
    return balances && ordered_values(learning->cx, &learning->nodes, balances) ? balances : NULL;
}

static bool represent_inputs(Learning *learning, Method method, unsigned mask,
                             Representation *representation) {
    Context *cx = learning->cx;
    Points *inputs = NEW(cx, Points, 1);
    Model *model = NEW(cx, Model, 1);
    if (failed(cx) || !compute_features(learning, mask)) return false;
    *inputs = ordered_inputs(cx, &learning->nodes, mask);
    if (method == BY_FEATURES) {
        representation->runs = 1;
        representation->given = inputs;
        return inputs->cells != NULL;
    }
    representation->sage = model;
    return inputs->cells && model_sage(cx, &learning->nodes.graph, *inputs, model);
}

Schedule argument_schedule(const Call *call) {
    return (Schedule){argument_given(call, "epochs") ? (int)argument_integer(call, "epochs") : 0,
                      argument_given(call, "learning_rate") ? argument_real(call, "learning_rate")
                                                            : 0};
}

bool learning_represent(Learning *learning, Method method, unsigned inputs, int runs,
                        Representation *representation) {
    static const char *const TASKS[] = {"GraphSAGE", "node2vec", "features", "embeddings"};
    const Call *call = learning->call;
    *representation = (Representation){
        .runs = argument_given(call, "seeds") ? (int)argument_integer(call, "seeds") : runs,
        .seed = argument_integer(call, "seed"),
        .schedule = argument_schedule(call),
        .task = TASKS[method]};
    if (method == BY_STORED) return read_embeddings(learning, representation);
    if (method != BY_NODE2VEC) return represent_inputs(learning, method, inputs, representation);
    representation->walker =
        (Walker){&learning->nodes.graph, argument_real(call, "p"), argument_real(call, "q")};
    return true;
}

bool refuse_arguments(const Call *call, const char *reason, const char *const *names) {
    for (; *names; names++)
        if (argument_given(call, *names))
            return fail(call->cx, "%s has no effect %s; leave it out", *names, reason);
    return true;
}

bool argument_words(const Call *call, const char *name, const char *const *words, int count,
                    unsigned *mask) {
    *mask = 0;
    for (const char *rest = argument_text(call, name);; rest++) {
        const char *word = rest;
        size_t size = strcspn(rest, "+");
        rest += size;
        text_trim(&word, &size);
        int found = 0;
        while (found < count && !text_equals(word, size, words[found])) found++;
        if (found == count) break;
        *mask |= 1U << found;
        if (!*rest) return true;
    }
    Text choices = {.cx = call->cx};
    for (int i = 0; i < count; i++) text_add_item(&choices, ", ", "%s", words[i]);
    return fail(call->cx, "%s is %Q, but must be one or more, joined by +, of: %s", name,
                argument_text(call, name), choices.chars);
}

/* A constant adds nothing to other inputs, since every layer has a bias. */
static bool chosen_inputs(const Call *call, unsigned *mask) {
    const char *words[FEATURE_COUNT + 1] = {[FEATURE_COUNT] = "constant"};
    memcpy(words, FEATURE_NAMES, sizeof FEATURE_NAMES);
    *mask = ALL_FEATURES;
    if (argument_given(call, "features") &&
        !argument_words(call, "features", words, COUNT_OF(words), mask))
        return false;
    *mask &= ALL_FEATURES;
    return true;
}

bool learning_choose(Learning *learning, Method chosen, int runs, Representation *representation) {
    static const struct {
        const char *reason, *ignored[8];
    } METHODS[] = {
        [BY_GRAPHSAGE] = {"on graphsage", {"p", "q"}},
        [BY_NODE2VEC] = {"on node2vec", {"features"}},
        [BY_FEATURES] = {"on plain features", {"seeds", "epochs", "learning_rate", "p", "q"}},
        [BY_STORED] = {"on stored embeddings",
                       {"seeds", "features", "epochs", "learning_rate", "p", "q"}},
    };
    const Call *call = learning->call;
    Method method = argument_given(call, "embeddings") ? BY_STORED : chosen;
    unsigned inputs;
    return refuse_arguments(call, METHODS[method].reason, METHODS[method].ignored) &&
           chosen_inputs(call, &inputs) &&
           learning_represent(learning, method, inputs, runs, representation);
}
