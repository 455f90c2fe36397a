/* Tells which stored chunks may hold a match for a row, at eight bytes for each stored row. It
 * saves an import of many small files from scanning the ledger for each. */
#pragma once

#include "ledger/arrival.h"

/* For one kind of match. Start it as zeros. */
typedef struct {
    uint32_t *slots;
    size_t size;
    size_t chunks, rows; /* that it has read */
} ChunkFinder;

enum { MOST_FINDER_CHUNKS = (1 << 20) - 1, MOST_FINDER_ROWS = 200000000 };

/* Reads those of `chunks`, a list that only grows, that it has not read yet. */
bool finder_catch_up(ChunkFinder *finder, int kind, Store *store, Context *cx,
                     const ChunkList *chunks);
/* Sets wanted[i] for every chunk i with a row of this match_key, and for hardly any other. */
void finder_mark(const ChunkFinder *finder, uint64_t key, bool *wanted);
