/* The figures of a study's specifications, window by window and on average. */
#pragma once

#include "measure/study.h"

extern const Figures NO_FIGURES;

typedef struct {
    Figures figures; /* the mean over the counted windows; the total is in tokens */
    double hhi_min, hhi_max;
    size_t counted;         /* windows that have volume, but for a partial last one */
    bool partial_left_out;  /* the last window has volume and was not counted */
    const Figures *windows; /* of each; totals are in the source's units */
    size_t window_count;
    const char *note; /* why there is no figure, or what could mislead; or NULL */
} Outcome;

/* One for each specification of a study that has been read. */
Outcome *study_outcomes(const Study *study);
/* What could mislead in a figure from these balances (unused for a flow), given source_note. */
const char *outcome_note(const Study *study, size_t spec, const Balances *balances, bool anyone,
                         const char *source_notes);
/* The specification in words, with its dates, windows and balances. */
const char *outcome_words(const Study *study, size_t spec, const Outcome *outcome);
