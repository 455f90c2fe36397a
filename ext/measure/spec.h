/* The choices that make a specification, and their words. */
#pragma once

#include "measure/holdings.h"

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

/* Takes the next word of `excluding`, or returns NULL at its end. */
char *excluding_next(Context *cx, const char **rest);

/* burn, mint and all that they exclude, then NULL. */
const char *const *specs_kinds(Context *cx, const Spec *specs, size_t count);
/* WITH_ flags for opening the source. */
unsigned specs_columns(const Spec *specs, size_t count);

static inline bool spec_has_windows(const Spec *spec) {
    return spec->layer == LAYER_FLOW && spec->period.kind != PERIOD_POOLED;
}

/* "balance, all holders, excluding burn, by entity". */
const char *spec_words(Context *cx, const Spec *spec);
