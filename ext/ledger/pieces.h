/* Long BLOBs, stored in pieces so that a few bytes can be read, and checked, without the rest. */
#pragma once

#include "ledger/store.h"

/* A full piece, with its checksum, fills one overflow page of 4 KB and the least that SQLite keeps
 * in the leaf. The last piece is shorter, if need be empty. */
enum { PIECE_SIZE = 4560, PIECES_PER_BLOB = 512 };

bool pieces_put(Store *store, Shadow shadow, int64_t id, const Blob *blob);
/* Into `blob`, which grows in `cx` as needed. */
bool pieces_get(Store *store, Shadow shadow, int64_t id, Context *cx, Blob *blob);
/* Copies `size` bytes from `start` on, and returns whether the BLOB has them. */
bool pieces_get_part(Store *store, Shadow shadow, int64_t id, size_t start, size_t size,
                     void *bytes);
bool pieces_erase(Store *store, Shadow shadow, int64_t first, int64_t last);
