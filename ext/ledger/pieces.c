#include "ledger/pieces.h"

#include <string.h>

bool pieces_put(Store *store, Shadow shadow, int64_t id, const Blob *blob) {
    bool written = true;
    for (size_t start = 0; written && start <= blob->size; start += PIECE_SIZE) {
        size_t size = MIN(blob->size - start, PIECE_SIZE);
        uint8_t *piece = blob->bytes + start, following[CHECKSUM_SIZE];
        memcpy(following, piece + size, CHECKSUM_SIZE);
        written = store_put(store, shadow, id * PIECES_PER_BLOB + (int64_t)(start / PIECE_SIZE),
                            piece, size);
        memcpy(piece + size, following, CHECKSUM_SIZE);
    }
    return written;
}

typedef struct {
    int64_t first_id;
    Context *cx;
    Blob *blob;
    bool complete;
} Whole;

static bool append_piece(void *arg, int64_t id, const uint8_t *bytes, size_t size) {
    Whole *whole = arg;
    Blob *blob = whole->blob;
    if ((size_t)(id - whole->first_id) * PIECE_SIZE != blob->size ||
        !RESERVE(whole->cx, blob->bytes, blob->capacity, blob->size + size + 1))
        return false;
    memcpy(blob->bytes + blob->size, bytes, size);
    blob->size += size;
    whole->complete = size < PIECE_SIZE;
    return !whole->complete;
}

bool pieces_get(Store *store, Shadow shadow, int64_t id, Context *cx, Blob *blob) {
    Whole whole = {id * PIECES_PER_BLOB, cx, blob, false};
    blob->size = 0;
    store_each(store, shadow, whole.first_id, whole.first_id + PIECES_PER_BLOB - 1, append_piece,
               &whole);
    return whole.complete ||
           store_damaged(store, shadow, whole.first_id + (int64_t)(blob->size / PIECE_SIZE),
                         "is missing");
}

typedef struct {
    int64_t first_id;
    size_t start, size; /* of what is still wanted */
    uint8_t *bytes;
} Part;

static bool copy_part(void *arg, int64_t id, const uint8_t *bytes, size_t size) {
    Part *part = arg;
    size_t offset = part->start - (size_t)(id - part->first_id) * PIECE_SIZE;
    if (offset >= size) return false;
    size_t taken = MIN(size - offset, part->size);
    part->bytes = mempcpy(part->bytes, bytes + offset, taken);
    part->start += taken;
    part->size -= taken;
    return part->size > 0;
}

bool pieces_get_part(Store *store, Shadow shadow, int64_t id, size_t start, size_t size,
                     void *bytes) {
    Part part = {id * PIECES_PER_BLOB, start, size, bytes};
    return !size || (store_each(store, shadow, part.first_id + (int64_t)(start / PIECE_SIZE),
                                part.first_id + (int64_t)((start + size - 1) / PIECE_SIZE),
                                copy_part, &part) &&
                     !part.size);
}

bool pieces_erase(Store *store, Shadow shadow, int64_t first, int64_t last) {
    return store_erase(store, shadow, first * PIECES_PER_BLOB, (last + 1) * PIECES_PER_BLOB - 1);
}
