/* k-means: the best of ten starts by greedy k-means++, each refined by Lloyd's steps. */
#pragma once

#include "learn/points.h"

enum { MOST_CLUSTERS = 255 };

/* By row, its cluster, below `k`, once the columns are standardised. Fewer than `k` distinct points
 * are an error. A step takes O(rows * k * width). */
uint8_t *kmeans(Context *cx, Points points, int k, uint64_t seed);
