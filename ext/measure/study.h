/* The one reading of a source that serves several specifications. */
#pragma once

#include "measure/spec.h"
#include "source/balances.h"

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
    /* With windows and pooled flows in both directions, study_read leaves the pooled sums and most
     * of MARK_ACTIVE to study_pool_window and study_end_pooling, which have less to do. */
    bool pools_windows;
    Context *room; /* holds the flows */
} Study;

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

/* For each window in turn. The two directions may run at once. */
void study_pool_window(const Study *study, Direction direction, const Holdings *holdings);
void study_end_pooling(const Study *study);
/* Frees the flows and the balances' values, once only figures are needed. */
void study_release(Study *study);

/* Positions in the list, largest first and ties by entity or address. Not for a worker. */
uint32_t *study_rank(Context *cx, const Study *study, const Participants *list);
