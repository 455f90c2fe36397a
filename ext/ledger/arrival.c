#include "ledger/arrival.h"

#include "base/hash.h"

Arrival arrival_of(const Transfer *transfer, StagedRow staged) {
    Key hash = transfer->hash;
    return (Arrival){transfer->value,
                     hash.size ? hash_bytes(hash.bytes, hash.size) | 1 : 0,
                     transfer->time,
                     transfer->block,
                     transfer->log_index,
                     transfer->count,
                     transfer->line,
                     staged,
                     key_tag(hash, HASH_WIDTH),
                     transfer->rounding,
                     false};
}

unsigned kinds_between(unsigned a, unsigned b) {
    unsigned both = a & b, outright = both & (1U << BY_HASH | 1U << BY_BLOCK);
    return both >> LOG & 1 && outright ? outright << BY_HASH_AND_LOG : both & -both;
}

bool same_place(const Arrival *a, const Arrival *b, int way) {
    return way == BY_HASH ? a->hash == b->hash : place_of(a, way) == place_of(b, way);
}

bool same_content(const Arrival *a, const Arrival *b) {
    if (a->staged.from != b->staged.from || a->staged.to != b->staged.to || a->count != b->count)
        return false;
    Sum difference = sum_of_amount(&a->value);
    wide_subtract(difference.limb, sum_of_amount(&b->value).limb, WIDE_LIMBS);
    double distance = wide_to_double(difference.limb, WIDE_LIMBS);
    double tolerance = rounding_error(a->rounding) + rounding_error(b->rounding);
    return distance <= tolerance && -distance <= tolerance;
}

static const Field FIELDS[] = {[BY_HASH] = FIELD_HASH_TAG,
                               [BY_BLOCK] = FIELD_BLOCK,
                               [BY_TIME] = FIELD_TIME,
                               [LOG] = FIELD_LOG_INDEX};

Field place_field(int way) {
    return FIELDS[way];
}

uint32_t chunk_shapes(const ChunkHeader *header) {
    unsigned all = 1U << BY_NOTHING, some = all;
    for (int part = 0; part <= LOG; part++) {
        if (part == BY_NOTHING) continue;
        all |= (header->extents[FIELDS[part]].missing == 0) << part;
        some |= (header->extents[FIELDS[part]].missing < header->rows) << part;
    }
    uint32_t shapes = 0;
    for (unsigned shape = all; shape <= some; shape++)
        if ((shape & all) == all && (shape & some) == shape) shapes |= 1U << shape;
    return shapes;
}

void chunk_places(const Chunk *chunk, int way, int64_t *places) {
    size_t rows = chunk->header.rows;
    if (way == BY_NOTHING)
        memset(places, 0, rows * sizeof *places);
    else if (way == BY_HASH)
        for (size_t i = 0; i < rows; i++) places[i] = tags_of(&chunk->blobs[FIELD_HASH_TAG])[i];
    else
        chunk_numbers(chunk, FIELDS[way], places);
}
