/* Addresses and transaction hashes in canonical form, so that equal ones have equal bytes.
 *
 * `0x` (or `\x`) with exactly 2 * width hex digits becomes `width` raw bytes. Any other text is
 * trimmed and kept, with a NUL added if it is `width` bytes or longer: the size tells which. */
#pragma once

#include "base/context.h"

#include <string.h>

enum {
    ADDRESS_WIDTH = 20,
    HASH_WIDTH = 32,
    MAX_KEY_TEXT = 250,
    KEY_BUFFER_SIZE = 256, /* holds any key, or its text and a NUL */
};

/* A size of 0 means none. */
typedef struct {
    const uint8_t *bytes;
    uint32_t size;
} Key;

/* Writes the key, at most size + 1 bytes, to `buffer`, which may be `text` itself. Blank text gives
 * an empty key. False if the text is longer than MAX_KEY_TEXT or holds a NUL. */
bool key_parse(const char *text, size_t size, uint32_t width, uint8_t *buffer, Key *key);
/* Writes the text and a NUL, and returns its length. */
size_t key_format(Key key, uint32_t width, char text[KEY_BUFFER_SIZE]);
/* The order of their texts. */
int key_compare(Key a, Key b, uint32_t width);

static inline bool key_equals(Key a, Key b) {
    if (a.size != b.size) return false;
    if (a.size == ADDRESS_WIDTH) return memcmp(a.bytes, b.bytes, ADDRESS_WIDTH) == 0;
    return a.size == 0 || memcmp(a.bytes, b.bytes, a.size) == 0;
}

/* 0x00...00 and 0x00...dead. */
extern const Key ZERO_ADDRESS, DEAD_ADDRESS;
