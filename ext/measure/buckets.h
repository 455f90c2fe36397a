/* Counts of values between edges. A value on an edge belongs to the bucket above, exactly. */
#pragma once

#include "source/source.h"

typedef struct {
    size_t edge_count;
    const char **texts; /* of the edges, ascending */
    double *edges;
    int64_t *counts; /* one more than the edges: the first is of what lies below them all */

    /* Set by buckets_in_tokens. */
    int limbs;
    Sum *units;
    double *rounded_units;
} Buckets;

/* `text` lists the edges between commas, with or without the brackets of a JSON array. */
bool buckets_parse(Context *cx, const char *text, Buckets *buckets);
/* Counts those that are positive. */
void buckets_add_counts(Buckets *buckets, const int64_t *values, size_t count);

/* Reads the edges as tokens of the source, for the two functions below. */
bool buckets_in_tokens(Buckets *buckets, Source *source);
/* Counts the sums whose entry in `included` is positive; if that is NULL, the positive sums. */
void buckets_add_sums(Buckets *buckets, const uint64_t *sums, const int64_t *included,
                      size_t count);
bool buckets_add_transfers(Buckets *buckets, Source *source, const Selection *selection);
