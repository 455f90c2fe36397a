/* What is compared of a row to tell whether two are one transfer, and the ways to compare it. */
#pragma once

#include "base/random.h"
#include "ledger/stager.h"

typedef struct {
    Amount value;
    uint64_t hash; /* a digest of the transaction's; 0 if it has none */
    int64_t time, block, log_index, count, line;
    StagedRow staged;
    uint32_t tag;
    uint8_t rounding;
    bool duplicate; /* the answer */
} Arrival;

Arrival arrival_of(const Transfer *transfer, StagedRow staged);

/* Two rows are compared by the first of these ways that both have. As bits they are a row's shape.
 */
enum { BY_HASH, BY_BLOCK, BY_TIME, BY_NOTHING, WAYS, LOG = WAYS, SHAPES = 2 << LOG };
/* The kinds of match are the ways, and two more: with a log index on both sides, hash and block
 * each identify the transfer outright. */
enum { BY_HASH_AND_LOG = WAYS, BY_BLOCK_AND_LOG, KINDS };

static inline int way_of(int kind) {
    return kind < WAYS ? kind : kind - BY_HASH_AND_LOG;
}

static inline unsigned shape_of(const Arrival *row) {
    return (row->hash != 0) << BY_HASH | (row->block != NO_NUMBER) << BY_BLOCK |
           (row->time != NO_NUMBER) << BY_TIME | 1U << BY_NOTHING |
           (row->log_index != NO_NUMBER) << LOG;
}

static inline bool can_match_by(const Arrival *row, int kind) {
    unsigned needed = 1U << way_of(kind) | (kind >= WAYS) << LOG;
    return (shape_of(row) & needed) == needed;
}

static inline int64_t place_of(const Arrival *row, int way) {
    return way == BY_HASH    ? row->tag
           : way == BY_BLOCK ? row->block
           : way == BY_TIME  ? row->time
                             : 0;
}

/* Equal for two rows that match by this kind. */
static inline uint64_t match_key(int kind, int64_t place, int64_t log_index, uint32_t from,
                                 uint32_t to) {
    return mix_bits(mix_bits(place) +
                    (kind >= WAYS ? (uint64_t)log_index : (uint64_t)from << 32 | to));
}

static inline uint64_t arrival_key(const Arrival *row, int kind) {
    return match_key(kind, place_of(row, way_of(kind)), row->log_index, row->staged.from,
                     row->staged.to);
}

/* A bit for each kind by which rows of two shapes can turn out to be one transfer. */
unsigned kinds_between(unsigned a, unsigned b);
bool same_place(const Arrival *a, const Arrival *b, int way);
/* The same ends and count, and values that differ by no more than their rounding. */
bool same_content(const Arrival *a, const Arrival *b);

/* The field that holds the places of a way other than BY_NOTHING. */
Field place_field(int way);
/* A bit for each shape that a row of the chunk may have. */
uint32_t chunk_shapes(const ChunkHeader *header);
/* The place_of each row, from a chunk whose place_field is loaded and not wholly missing. */
void chunk_places(const Chunk *chunk, int way, int64_t *places);
