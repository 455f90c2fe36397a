/* Orthogonal Procrustes: the rotation or reflection that brings one embedding nearest to another.
 */
#pragma once

#include "learn/points.h"

/* Frobenius norms over the anchors. */
typedef struct {
    double before, after; /* of the difference */
    double reference;
} Residuals;

/* Turns all of `points` in place. Row v is an anchor unless partners[v], its row in `reference`, is
 * NO_ID. */
bool procrustes_align(Context *cx, Points points, Points reference, const uint32_t *partners,
                      Residuals *residuals);
