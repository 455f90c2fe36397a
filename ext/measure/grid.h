/* The standard specifications, and the range that a statistic takes over them. */
#pragma once

#include "measure/study.h"

enum { GRID_CELLS = 28 };

/* Balance cells first; each layer starts with its main specification. */
void grid_specs(Spec specs[GRID_CELLS]);
bool grid_is_main(const Spec specs[GRID_CELLS], size_t cell);

typedef enum {
    CHOICE_POPULATION,
    CHOICE_EXCLUDING,
    CHOICE_PERIOD,
    CHOICE_DIRECTION,
    CHOICE_UNIT,
    CHOICES
} Choice;
extern const char *const CHOICE_NAMES[CHOICES];
/* NULL where the choice does not apply to the layer. */
const char *spec_choice(const Spec *spec, Choice choice);

typedef struct {
    int low, main, high; /* cells; low and high are -1 if no cell has a figure */
    size_t missing;      /* cells of the layer without one */
    /* Each choice's share of the variance among the cells: its Shapley value, so that what choices
     * do only together is split evenly and the shares add up to 1. NaN if nothing varies. */
    double shares[CHOICES];
    int driver; /* the choice with the largest share, or -1 */
} GridRange;

/* `values` has the statistic for every cell, NaN where there is none. */
GridRange grid_range(const Spec specs[GRID_CELLS], const double values[GRID_CELLS], Layer layer);
