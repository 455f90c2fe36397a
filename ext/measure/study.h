/* Specifications, and the one reading of a source that serves several of them. */
#pragma once

#include "measure/flows.h"
#include "source/balances.h"

typedef enum { LAYER_BALANCE, LAYER_FLOW } Layer;

typedef struct {
    Layer layer;
    bool active_only;      /* balance */
    const char *excluding; /* "none", or kinds and tags joined by + */
    Period period;         /* flow */
    Direction direction;   /* flow */
    bool by_entity;
} Spec;

/* The words for each choice, by its value. */
extern const char *const LAYER_WORDS[2], *const POPULATION_WORDS[2], *const DIRECTION_WORDS[2],
                                                                         *const UNIT_WORDS[2];

/* Lower case and without spaces; NULL gives the layer's default. */
const char *excluding_parse(Context *cx, Layer layer, const char *text);

enum { MOST_SPECS = 32 };

/* The specifications of one study may differ in three choices of `excluding` at most. Its flows
 * share one period besides `pooled`, and all exclude `burn` or none does. */
typedef struct {
    Source *source;
    const Labels *labels;
    Selection selection; /* min_value applies to each transfer of a flow, and to each balance */
    const Spec *specs;
    size_t spec_count;

    /* Set by study_read. */
    uint8_t *marks;
    Counting countings[MOST_SPECS];
    const char *notes[MOST_SPECS]; /* on each one's labels */
    Balances *balances;            /* may hold a refusal */
    Flows flows;
    const char *window_refusal; /* why there are no windows, or NULL */
    uint64_t *pooled[2];        /* by direction, then address id */
} Study;

/* WITH_ flags for opening the source. */
unsigned specs_columns(const Spec *specs, size_t count);
/* The first step of study_read: sets `marks`, but for MARK_ACTIVE, `countings` and `notes`. */
bool study_mark(Study *study);
bool study_read(Study *study);

/* Why the data cannot support a specification, or NULL. */
const char *study_refusal(const Study *study, const Spec *spec);
/* Balances and pooled flows are one window. */
size_t study_window_count(const Study *study, const Spec *spec);
bool study_window_is_partial(const Study *study, const Spec *spec, size_t window);
Roster study_roster(const Study *study, const Spec *spec);
/* Runs on any thread, each with a summer of its own. */
bool study_holdings(const Study *study, const Spec *spec, size_t window, FlowSummer *summer,
                    Holdings *holdings);

/* Positions in the list, largest first and ties by entity or address. Not for a worker. */
uint32_t *study_rank(Context *cx, const Study *study, const Participants *list);

static inline bool spec_has_windows(const Spec *spec) {
    return spec->layer == LAYER_FLOW && spec->period.kind != PERIOD_POOLED;
}

/* "balance, all holders, excluding burn, by entity". */
const char *spec_words(Context *cx, const Spec *spec);
