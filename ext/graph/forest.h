/* Most addresses pay only one other. Following those payments gives a forest, whose trees the
 * centralities fold into their roots. */
#pragma once

#include "base/context.h"

typedef struct {
    uint32_t *parent; /* by node; NO_ID for a root */
    uint32_t count;
    uint32_t *order; /* the nodes that have a parent, each after its own */
} Forest;

/* Takes over `parent`, and makes one node of each cycle a root. O(nodes). */
bool forest_build(Context *cx, uint32_t *parent, uint32_t node_count, Forest *forest);
