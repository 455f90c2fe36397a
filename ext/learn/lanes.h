/* Eight floats at a time, and the small kernels of training.
 *
 * They are inlined into functions marked VECTORISED, which is also why vectors are passed by
 * pointer. Nothing is contracted, so every processor rounds alike. */
#pragma once

#include "base/context.h"
#include "base/cpu.h"

enum { LANES = 8 };

typedef float Lanes __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t IntegerLanes __attribute__((vector_size(32), aligned(4), may_alias));

#define AT(floats) (*(Lanes *)(floats))
#define UNROLLED _Pragma("GCC unroll 16")
#define SPREAD(x) ((Lanes){x, x, x, x, x, x, x, x})
/* Zero in the lanes where the comparison fails. */
#define KEEP_IF(comparison, lanes) ((Lanes)((comparison) & (IntegerLanes)(lanes)))
#ifdef __clang__
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (IntegerLanes){__VA_ARGS__})
#endif

static inline size_t groups_of(size_t count, size_t size) {
    return (count + size - 1) / size;
}

/* totals[i] is the sum of the lanes of rows[i]. */
ALWAYS_INLINE void add_across(const Lanes rows[LANES], Lanes *totals) {
    Lanes pairs[4], fours[2];
    UNROLLED for (int i = 0; i < 4; i++) {
        Lanes a = rows[2 * i], b = rows[2 * i + 1];
        pairs[i] = PICK(a, b, 0, 1, 8, 9, 4, 5, 12, 13) + PICK(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
    }
    UNROLLED for (int i = 0; i < 2; i++) {
        Lanes a = pairs[2 * i], b = pairs[2 * i + 1];
        fours[i] = PICK(a, b, 0, 2, 8, 10, 4, 6, 12, 14) + PICK(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
    }
    *totals = PICK(fours[0], fours[1], 0, 1, 2, 3, 8, 9, 10, 11) +
              PICK(fours[0], fours[1], 4, 5, 6, 7, 12, 13, 14, 15);
}

/* A dot product that add_across has yet to finish. Widths are multiples of LANES. */
ALWAYS_INLINE void partial_dot(const float *a, const float *b, int width, Lanes *partial) {
    Lanes sum = AT(a) * AT(b);
    for (int j = LANES; j < width; j += LANES) sum += AT(a + j) * AT(b + j);
    *partial = sum;
}

ALWAYS_INLINE void add_scaled(float *sum, float scale, const float *row, int width) {
    UNROLLED for (int j = 0; j < width; j += LANES) AT(sum + j) += scale * AT(row + j);
}

ALWAYS_INLINE void clamp_lanes(Lanes *x, float low, float high) {
    *x = (Lanes)((IntegerLanes)KEEP_IF(*x > low, *x) | (~(*x > low) & (IntegerLanes)SPREAD(low)));
    *x =
        (Lanes)((IntegerLanes)KEEP_IF(*x < high, *x) | (~(*x < high) & (IntegerLanes)SPREAD(high)));
}

/* In place, to a few parts in ten million. The argument is held within +-30, which keeps subnormal
 * numbers, and their cost, out of whatever follows. */
ALWAYS_INLINE void exponentiate(Lanes *x) {
    const float rounder = 0x1.8p23f, ln2_head = 0x1.62ep-1f, ln2_tail = 0x1.0bfbe8p-15f;
    clamp_lanes(x, -30, 30);
    Lanes rounded = *x * 1.44269504f + rounder, twos = rounded - rounder;
    Lanes r = *x - twos * ln2_head - twos * ln2_tail, square = r * r;
    Lanes tail = (1 / 24.f + r * (1 / 120.f)) + square * (1 / 720.f);
    Lanes series = (1 + r) + square * ((0.5f + r * (1 / 6.f)) + square * tail);
    typedef uint32_t Bits __attribute__((vector_size(32)));
    *x = (Lanes)((Bits)series + ((Bits)rounded << 23));
}

/* The left side of a product: cell (i, k) is cells[i * down + k * across]. */
typedef struct {
    const float *cells;
    int down, across;
} Factor;

#define ROWS_OF(cells, width) ((Factor){cells, width, 1})
#define COLUMNS_OF(cells, width) ((Factor){cells, 1, width})

enum { TILE_ROWS = 4, TILE_COLUMNS = 2 * LANES };

ALWAYS_INLINE void multiply_tile(Factor left, const float *right, int depth, int columns,
                                 bool adding, float *product) {
    Lanes sums[TILE_ROWS][2];
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
        sums[i][0] = adding ? AT(product + i * columns) : SPREAD(0);
        sums[i][1] = adding ? AT(product + i * columns + LANES) : SPREAD(0);
    }
    for (int k = 0; k < depth; k++) {
        Lanes low = AT(right + k * columns), high = AT(right + k * columns + LANES);
        UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
            float factor = left.cells[i * left.down + k * left.across];
            sums[i][0] += factor * low;
            sums[i][1] += factor * high;
        }
    }
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
        AT(product + i * columns) = sums[i][0];
        AT(product + i * columns + LANES) = sums[i][1];
    }
}

/* Sets `product`, rows x columns in whole tiles, to left x right, or adds that to it. */
ALWAYS_INLINE void multiply(Factor left, const float *right, int rows, int depth, int columns,
                            bool adding, float *product) {
    for (int i = 0; i < rows; i += TILE_ROWS) {
        Factor strip = {left.cells + i * left.down, left.down, left.across};
        for (int j = 0; j < columns; j += TILE_COLUMNS)
            multiply_tile(strip, right + j, depth, columns, adding, product + i * columns + j);
    }
}
