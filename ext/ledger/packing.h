/* How a column of numbers, amounts or keys lies in a BLOB. Any row can be read on its own. */
#pragma once

#include "base/amount.h"
#include "base/key.h"
#include "ledger/store.h"

/* What a chunk's header says of one column. */
typedef struct {
    int64_t low, high; /* of the numbers that are present */
    uint32_t missing;  /* rows without a number or key */
    uint32_t size;     /* of the BLOB; 0 if none is needed */
} Extent;

/* Numbers take as many bits as their range needs; a constant column takes none. */
bool numbers_pack(Context *cx, const int64_t *numbers, size_t count, Extent *extent, Blob *blob);
bool numbers_are_valid(const Extent *extent, size_t count);
/* Whatever the BLOB holds, these give only numbers within the extent, or NO_NUMBER. */
void numbers_unpack(const Extent *extent, const Blob *blob, size_t count, int64_t *numbers);
void ids_unpack(const Extent *extent, const Blob *blob, size_t count, uint32_t *ids);
int64_t number_at(const Extent *extent, const Blob *blob, size_t row);
/* The first of the eight bytes that number_at reads. */
size_t number_start(const Extent *extent, size_t row);

/* Amounts take as many bytes as the largest needs. */
bool amounts_pack(Context *cx, const Amount *amounts, size_t count, Blob *blob);
void amounts_unpack(const Blob *blob, size_t count, int limbs, uint64_t *sums);
/* False if they add up to so much more than `volume` that a sum whose width was chosen by it could
 * overflow. */
bool amounts_are_within(const Blob *blob, size_t count, double volume);
Amount amount_at(const Blob *blob, size_t count, size_t row);

/* Keys lie in two BLOBs: a 32-bit tag for each, which searches scan in place of an index, and the
 * rest. A hexadecimal key's tag stands in for its last four bytes, so it costs no space. Key i is
 * bytes[ends[i]] up to bytes[ends[i + 1]]. */
bool keys_pack(Context *cx, const uint8_t *bytes, const uint32_t *ends, size_t count,
               uint32_t width, Blob *tags, Blob *bodies);
bool keys_are_valid(const Blob *tags, const Blob *bodies, size_t count, uint32_t width);
/* The key lies in `bodies` or in `buffer`, which has `width` bytes. */
Key key_at(const Blob *tags, const Blob *bodies, size_t row, uint32_t width, uint8_t *buffer);
uint32_t key_tag(Key key, uint32_t width);
/* Adds the last four bytes to a hexadecimal key's body. */
Key key_complete(uint8_t *body, uint32_t tag, uint32_t width);

enum { TAG_SIZE = sizeof(uint32_t) };

/* If all keys are, the bodies are just their first bytes; otherwise count + 1 offsets and then the
 * whole keys. */
static inline bool keys_are_hexadecimal(size_t bodies_size) {
    return bodies_size % 2 == 0;
}

static inline const uint32_t *tags_of(const Blob *tags) {
    return (const void *)tags->bytes;
}

/* For a search of tags or ids. */
bool words_contain(const uint32_t *words, size_t count, uint32_t sought);
