/* What the learning functions share: the graph, its labels, and embeddings trained or stored. */
#pragma once

#include "api/structure_call.h"
#include "base/text.h"
#include "learn/ordered.h"
#include "learn/representation.h"

#define LEARNING_TOPIC "Learned structure"

enum { FEWEST_NODES = 20, FEWEST_IN_CLASS = 5, MOST_RUNS = 100 };
enum { PAPER_SAGE_RUNS = 10, PAPER_NODE2VEC_RUNS = 5 };

typedef struct {
    Call *call;
    Context *cx;
    GraphCall *graph;
    Ordered nodes; /* arrays by node are in this order */
    uint32_t count;
    Text notes;
} Learning;

/* Builds the graph with these EDGE_ parts, from a source with these WITH_ flags too. NULL on
 * failure, as for all below. */
Learning *learning_open(Call *call, unsigned parts, unsigned columns);
/* Computed when first asked for, with `pivots`. */
const double *learning_feature(Learning *learning, Feature feature);
/* Marks the exchanges, DEXs, bridges and DeFi contracts, or with `any_label` every labelled node.
 */
const bool *learning_labelled(const Learning *learning, bool any_label);
/* The core, if it and the rest are both large enough to train a classifier. */
const bool *learning_core(const Learning *learning);
/* Where the data cannot give balances: an error if they are `required`, and otherwise a note. */
const double *learning_balances(Learning *learning, bool required);

typedef enum { BY_GRAPHSAGE, BY_NODE2VEC, BY_FEATURES, BY_STORED } Method;

/* Prepares a method as the arguments say. `inputs` is a mask of features. `runs` is the default of
 * `seeds`. */
bool learning_represent(Learning *learning, Method method, unsigned inputs, int runs,
                        Representation *representation);
/* The method that `embeddings` implies, or else `chosen`, with the inputs that `features` names.
 * An argument that the method would ignore is an error. */
bool learning_choose(Learning *learning, Method chosen, int runs, Representation *representation);
/* From `epochs` and `learning_rate`. */
Schedule argument_schedule(const Call *call);
/* Fails if any of these arguments, in a list that ends with NULL, was given. */
bool refuse_arguments(const Call *call, const char *reason, const char *const *names);
/* The mask of those of `count` words that an argument joins with +. */
bool argument_words(const Call *call, const char *name, const char *const *words, int count,
                    unsigned *mask);
/* Sets `runs` and `given` from the table that `embeddings` names. */
bool read_embeddings(const Learning *learning, Representation *representation);

#define METHOD_ARGUMENT                                                                            \
    { "method", ARGUMENT_CHOICE, "the model", .choices = "graphsage|node2vec" }
#define RUNS_ARGUMENT(help)                                                                        \
    {                                                                                              \
        "seeds", ARGUMENT_INTEGER, "how many seeds, counting up from seed; default: " help,        \
            .low = 1, .high = MOST_RUNS                                                            \
    }
#define PAPER_RUNS_ARGUMENT RUNS_ARGUMENT("10, or 5 for node2vec")
#define EMBEDDINGS_ARGUMENT                                                                        \
    {                                                                                              \
        "embeddings", ARGUMENT_TEXT, "a table or view of stored embeddings, instead of training",  \
            .required = false                                                                      \
    }
#define FEATURES_ARGUMENT                                                                          \
    {                                                                                              \
        "features", ARGUMENT_TEXT,                                                                 \
            "the inputs, as columns of node_features joined by +, or constant; default: all "      \
            "seven",                                                                               \
            .required = false                                                                      \
    }
#define EPOCHS_ARGUMENT(help)                                                                      \
    { "epochs", ARGUMENT_INTEGER, "passes over the graph; default: " help, .low = 1, .high = 1e6 }
#define RATE_ARGUMENT(help)                                                                        \
    { "learning_rate", ARGUMENT_REAL, "the size of a step; default: " help, .low = 1e-9, .high = 1 }
#define WALK_ARGUMENT(name, help)                                                                  \
    { name, ARGUMENT_REAL, help, .fallback = "1", .low = 0.01, .high = 100 }
/* In this order, after the structure's arguments. */
#define TRAINING_ARGUMENTS                                                                         \
    PIVOTS_ARGUMENT("500"), EPOCHS_ARGUMENT("200, or 5 for node2vec"),                             \
        RATE_ARGUMENT("0.01, or 0.025 for node2vec"),                                              \
        WALK_ARGUMENT("p", "node2vec: a step back weighs 1/p"),                                    \
        WALK_ARGUMENT("q", "node2vec: a step outwards weighs 1/q")
