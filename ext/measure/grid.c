#include "measure/grid.h"

#include <math.h>

const char *const CHOICE_NAMES[] = {"population", "excluding", "period", "direction", "unit"};

void grid_specs(Spec specs[GRID_CELLS]) {
    static const char *const EXCLUSIONS[] = {"none", "burn", "burn+issuer"};
    const Period periods[] = {WEEKLY, POOLED};
    size_t count = 0;
    for (int cell = 0; cell < 12; cell++)
        specs[count++] =
            (Spec){LAYER_BALANCE, cell / 6, EXCLUSIONS[cell / 2 % 3], POOLED, FLOW_OUT, cell % 2};
    for (int cell = 0; cell < 16; cell++)
        specs[count++] =
            (Spec){LAYER_FLOW,   false,   EXCLUSIONS[1 + cell / 8], periods[cell / 4 % 2],
                   cell / 2 % 2, cell % 2};
}

bool grid_is_main(const Spec specs[GRID_CELLS], size_t cell) {
    return cell == 0 || specs[cell].layer != specs[cell - 1].layer;
}

const char *spec_choice(const Spec *spec, Choice choice) {
    bool flow = spec->layer == LAYER_FLOW;
    switch (choice) {
    case CHOICE_POPULATION: return flow ? NULL : POPULATION_WORDS[spec->active_only];
    case CHOICE_EXCLUDING: return spec->excluding;
    case CHOICE_PERIOD: return flow ? spec->period.words : NULL;
    case CHOICE_DIRECTION: return flow ? DIRECTION_WORDS[spec->direction] : NULL;
    default: return UNIT_WORDS[spec->by_entity];
    }
}

enum { ALL_CHOICES = (1 << CHOICES) - 1 };

typedef struct {
    size_t count;
    double values[GRID_CELLS];
    uint8_t differences[GRID_CELLS][GRID_CELLS]; /* a bit for each choice in which two differ */
} Cells;

/* The sum of squares that is left when cells are grouped by these choices. */
static double unexplained(const Cells *cells, unsigned choices) {
    double squares = 0;
    for (size_t i = 0; i < cells->count; i++) {
        double distance = 0, size = 0;
        for (size_t j = 0; j < cells->count; j++) {
            if (cells->differences[i][j] & choices) continue;
            distance += cells->values[i] - cells->values[j];
            size++;
        }
        squares += distance * distance / (size * size);
    }
    return squares;
}

static void share_variation(const Cells *cells, const Spec *main, GridRange *range) {
    /* The chance that a choice comes after exactly these others, by how many they are. */
    static const double WEIGHTS[CHOICES] = {1.0 / 5, 1.0 / 20, 1.0 / 30, 1.0 / 20, 1.0 / 5};
    double left[ALL_CHOICES + 1];
    for (unsigned choices = 0; choices <= ALL_CHOICES; choices++)
        left[choices] = unexplained(cells, choices);
    for (int choice = 0; choice < CHOICES; choice++) {
        if (!spec_choice(main, choice)) continue;
        double share = 0;
        for (unsigned others = 0; others <= ALL_CHOICES; others++)
            if (!(others >> choice & 1))
                share += WEIGHTS[__builtin_popcount(others)] *
                         (left[others] - left[others | 1U << choice]);
        share /= left[0];
        range->shares[choice] = share < 1e-12 ? 0 : fmin(share, 1);
        if (range->driver < 0 || share > range->shares[range->driver] + 1e-12)
            range->driver = choice;
    }
}

static uint8_t differences(const Spec *a, const Spec *b) {
    uint8_t bits = 0;
    for (int choice = 0; choice < CHOICES; choice++) {
        const char *a_word = spec_choice(a, choice), *b_word = spec_choice(b, choice);
        if (a_word && b_word && strcmp(a_word, b_word) != 0) bits |= 1U << choice;
    }
    return bits;
}

/* Cells that count the same participants may differ in their last bits. */
static bool clearly_below(double a, double b) {
    return a < b - 1e-12 * fabs(b);
}

GridRange grid_range(const Spec specs[GRID_CELLS], const double values[GRID_CELLS], Layer layer) {
    GridRange range = {-1, -1, -1, 0, {NAN, NAN, NAN, NAN, NAN}, -1};
    Cells cells = {0};
    const Spec *kept[GRID_CELLS];
    for (int cell = 0; cell < GRID_CELLS; cell++) {
        if (specs[cell].layer != layer) continue;
        if (range.main < 0) range.main = cell;
        range.missing += isnan(values[cell]) != 0;
        if (isnan(values[cell])) continue;
        if (range.low < 0 || clearly_below(values[cell], values[range.low])) range.low = cell;
        if (range.high < 0 || clearly_below(values[range.high], values[cell])) range.high = cell;
        kept[cells.count] = &specs[cell];
        cells.values[cells.count++] = values[cell];
    }
    for (size_t i = 0; i < cells.count; i++)
        for (size_t j = 0; j < cells.count; j++)
            cells.differences[i][j] = differences(kept[i], kept[j]);
    if (range.low != range.high) share_variation(&cells, &specs[range.main], &range);
    return range;
}
