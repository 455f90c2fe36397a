#include "ledger/packing.h"

#include "base/cpu.h"
#include "base/hash.h"

#include <math.h>

/* Loads and stores of whole words may pass a BLOB's end: a context's memory leaves room. */
static inline uint64_t load_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static bool blob_resize(Context *cx, Blob *blob, size_t size) {
    blob->size = size;
    return RESERVE(cx, blob->bytes, blob->capacity, size);
}

/* A number is stored as its distance from `low`, and a missing one as one more than the highest. */
typedef struct {
    int bits;
    uint64_t mask, low, range;
} Code;

static inline Code code_of(const Extent *extent, size_t count) {
    uint64_t range = (uint64_t)extent->high - (uint64_t)extent->low;
    uint64_t largest = range + (extent->missing && extent->missing < count);
    int bits = largest ? 64 - __builtin_clzll(largest) : 0;
    if (bits > 56) bits = 64; /* so that one load always covers a number */
    return (Code){bits, bits == 64 ? UINT64_MAX : (1ULL << bits) - 1, extent->low, range};
}

VECTORISED static Extent extent_of(const int64_t *numbers, size_t count) {
    int64_t low = INT64_MAX, high = NO_NUMBER, missing = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t absent = numbers[i] == NO_NUMBER, raised = numbers[i] ^ -absent;
        missing += absent;
        low = MIN(low, raised);
        high = MAX(high, numbers[i]);
    }
    return (Extent){MIN(low, high), high, (uint32_t)missing, 0};
}

bool numbers_pack(Context *cx, const int64_t *numbers, size_t count, Extent *extent, Blob *blob) {
    *extent = extent_of(numbers, count);
    Code code = code_of(extent, count);
    extent->size = (uint32_t)((count * code.bits + 7) / 8);
    if (!blob_resize(cx, blob, extent->size)) return false;
    uint8_t *out = blob->bytes;
    uint64_t pending = 0;
    unsigned pending_bits = 0;
    for (size_t i = 0; code.bits && i < count; i++) {
        pending |= (numbers[i] == NO_NUMBER ? code.range + 1 : numbers[i] - code.low)
                   << pending_bits;
        pending_bits += code.bits;
        memcpy(out, &pending, sizeof pending);
        out += pending_bits / 8;
        pending = code.bits == 64 ? 0 : pending >> (pending_bits & ~7U);
        pending_bits %= 8;
    }
    return true;
}

bool numbers_are_valid(const Extent *extent, size_t count) {
    return extent->low <= extent->high && extent->missing <= count &&
           (extent->low == NO_NUMBER) == (extent->missing == count) &&
           (extent->high == NO_NUMBER) == (extent->missing == count) &&
           extent->size == (count * code_of(extent, count).bits + 7) / 8;
}

static inline uint64_t code_at(Code code, const uint8_t *bytes, size_t row) {
    size_t bit = row * code.bits;
    return load_word(bytes + bit / 8) >> bit % 8 & code.mask;
}

static inline int64_t decode(Code code, uint64_t stored, int64_t beyond) {
    return stored > code.range ? beyond : (int64_t)(code.low + stored);
}

VECTORISED void numbers_unpack(const Extent *extent, const Blob *blob, size_t count,
                               int64_t *numbers) {
    Code code = code_of(extent, count);
    int64_t beyond = extent->missing ? NO_NUMBER : extent->high;
    const uint8_t *bytes = blob->bytes;
    if (!code.bits)
        for (size_t i = 0; i < count; i++) numbers[i] = (int64_t)code.low;
    else
        for (size_t i = 0; i < count; i++)
            numbers[i] = decode(code, code_at(code, bytes, i), beyond);
}

size_t number_start(const Extent *extent, size_t row) {
    return row * code_of(extent, SIZE_MAX).bits / 8;
}

int64_t number_at(const Extent *extent, const Blob *blob, size_t row) {
    if (!extent->size) return extent->low;
    Code code = code_of(extent, SIZE_MAX);
    return decode(code, code_at(code, blob->bytes, row),
                  extent->missing ? NO_NUMBER : extent->high);
}

#if HAVE_AVX2
#include <immintrin.h>

/* Eight ids of up to 25 bits start on a byte, and each half of them lies within 16 bytes. Returns
 * how many it did. */
TARGET_AVX2 static size_t ids_unpack_avx2(Code code, const uint8_t *bytes, size_t count,
                                          uint32_t *ids) {
    size_t half = 4 * code.bits / 8;
    uint32_t picks[8], shifts[8];
    for (size_t lane = 0; lane < 8; lane++) {
        picks[lane] = 0x03020100 + 0x01010101 * (lane * code.bits / 8 - (lane < 4 ? 0 : half));
        shifts[lane] = lane * code.bits % 8;
    }
    __m256i pick = _mm256_loadu_si256((void *)picks), shift = _mm256_loadu_si256((void *)shifts);
    __m256i mask = _mm256_set1_epi32((int)code.mask), range = _mm256_set1_epi32((int)code.range);
    __m256i low = _mm256_set1_epi32((int)code.low);
    size_t i = 0;
    for (; i + 8 <= count; i += 8, bytes += code.bits) {
        __m256i raw = _mm256_loadu2_m128i((const void *)(bytes + half), (const void *)bytes);
        __m256i stored = _mm256_srlv_epi32(_mm256_shuffle_epi8(raw, pick), shift);
        stored = _mm256_min_epu32(_mm256_and_si256(stored, mask), range);
        _mm256_storeu_si256((void *)(ids + i), _mm256_add_epi32(stored, low));
    }
    return i;
}
#endif

void ids_unpack(const Extent *extent, const Blob *blob, size_t count, uint32_t *ids) {
    Code code = code_of(extent, count);
    size_t i = 0;
#if HAVE_AVX2
    if (code.bits && code.bits <= 25 && cpu_has_avx2())
        i = ids_unpack_avx2(code, blob->bytes, count, ids);
#endif
    for (; i < count; i++) {
        uint64_t stored = code.bits ? code_at(code, blob->bytes, i) : 0;
        ids[i] = (uint32_t)(code.low + MIN(stored, code.range));
    }
}

bool amounts_pack(Context *cx, const Amount *amounts, size_t count, Blob *blob) {
    Amount any = {{0}};
    for (size_t i = 0; i < count; i++)
        for (int limb = 0; limb < AMOUNT_LIMBS; limb++) any.limb[limb] |= amounts[i].limb[limb];
    size_t width = sizeof any;
    while (width && !((const uint8_t *)&any)[width - 1]) width--;
    if (!blob_resize(cx, blob, count * width)) return false;
    for (size_t i = 0; width && i < count; i++)
        memcpy(blob->bytes + i * width, &amounts[i], sizeof *amounts);
    return true;
}

bool amounts_are_within(const Blob *blob, size_t count, double volume) {
    enum { HARMLESS_WIDTH = 11 }; /* 2^36 such amounts cannot fill a narrow sum */
    size_t width = blob->size / count;
    if (width <= HARMLESS_WIDTH) return true;
    uint64_t tops = 0;
    for (size_t i = 1; i <= count; i++) tops += load_word(blob->bytes + i * width - 8) >> 32;
    return tops >> 24 && ldexp((double)tops, 8 * ((int)width - 4)) <= volume * (1 + 0x1p-20);
}

Amount amount_at(const Blob *blob, size_t count, size_t row) {
    Amount amount = {{0}};
    size_t width = blob->size / count;
    if (width) memcpy(&amount, blob->bytes + row * width, width);
    return amount;
}

void amounts_unpack(const Blob *blob, size_t count, int limbs, uint64_t *sums) {
    size_t width = blob->size / count;
    uint64_t masks[WIDE_LIMBS] = {0};
    memset(masks, 0xff, width);
    const uint8_t *bytes = blob->bytes;
    if (!width) {
        memset(sums, 0, count * limbs * sizeof *sums);
    } else if (limbs == NARROW_LIMBS) {
        for (size_t i = 0; i < count; i++, bytes += width) {
            uint64_t low = load_word(bytes), high = load_word(bytes + 8);
            sums[2 * i] = low & masks[0];
            sums[2 * i + 1] = high & masks[1];
        }
    } else {
        for (size_t i = 0; i < count; i++, bytes += width)
            for (int limb = 0; limb < limbs; limb++)
                *sums++ = load_word(bytes + 8 * limb) & masks[limb];
    }
}

/* Mixing in the rest spreads the tags of keys that share their last bytes. */
static inline uint32_t body_hash(const uint8_t *bytes, uint32_t width) {
    return (uint32_t)(width == ADDRESS_WIDTH ? hash_bytes(bytes, ADDRESS_WIDTH - TAG_SIZE)
                                             : hash_bytes(bytes, HASH_WIDTH - TAG_SIZE));
}

static inline void copy_body(uint8_t *to, const uint8_t *from, uint32_t width) {
    if (width == ADDRESS_WIDTH)
        memcpy(to, from, ADDRESS_WIDTH - TAG_SIZE);
    else
        memcpy(to, from, HASH_WIDTH - TAG_SIZE);
}

uint32_t key_tag(Key key, uint32_t width) {
    if (key.size != width) return key.size ? (uint32_t)hash_bytes(key.bytes, key.size) : 0;
    uint32_t last;
    memcpy(&last, key.bytes + width - TAG_SIZE, TAG_SIZE);
    return last ^ body_hash(key.bytes, width);
}

bool keys_pack(Context *cx, const uint8_t *bytes, const uint32_t *ends, size_t count,
               uint32_t width, Blob *tags, Blob *bodies) {
    bool hexadecimal = true;
    for (size_t i = 0; i < count; i++) hexadecimal &= ends[i + 1] - ends[i] == width;
    size_t offsets = (count + 1) * sizeof *ends, total = ends[count] - ends[0];
    /* Hexadecimal bodies are a multiple of four bytes, so the others get an odd size. */
    size_t size = hexadecimal ? count * (width - TAG_SIZE) : (offsets + total) | 1;
    if (!blob_resize(cx, tags, count * TAG_SIZE) || !blob_resize(cx, bodies, size)) return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t tag = key_tag((Key){bytes + ends[i], ends[i + 1] - ends[i]}, width);
        memcpy(tags->bytes + i * TAG_SIZE, &tag, TAG_SIZE);
        if (hexadecimal) copy_body(bodies->bytes + i * (width - TAG_SIZE), bytes + ends[i], width);
    }
    if (hexadecimal) return true;
    bodies->bytes[size - 1] = 0;
    uint32_t *stored_ends = (void *)bodies->bytes;
    for (size_t i = 0; i <= count; i++) stored_ends[i] = (uint32_t)offsets + ends[i] - ends[0];
    memcpy(bodies->bytes + offsets, bytes + ends[0], total);
    return true;
}

bool keys_are_valid(const Blob *tags, const Blob *bodies, size_t count, uint32_t width) {
    if (tags->size != count * TAG_SIZE || !bodies->size) return false;
    size_t size = bodies->size;
    if (keys_are_hexadecimal(size)) return size == count * (width - TAG_SIZE);
    const uint32_t *ends = (const void *)bodies->bytes;
    if (size < (count + 1) * sizeof *ends) return false;
    for (size_t i = 0; i < count; i++)
        if (ends[i + 1] < ends[i] || ends[i + 1] - ends[i] > MAX_KEY_TEXT + 1) return false;
    return (ends[count] | 1) == size;
}

Key key_complete(uint8_t *body, uint32_t tag, uint32_t width) {
    uint32_t last = tag ^ body_hash(body, width);
    memcpy(body + width - TAG_SIZE, &last, TAG_SIZE);
    return (Key){body, width};
}

Key key_at(const Blob *tags, const Blob *bodies, size_t row, uint32_t width, uint8_t *buffer) {
    if (!bodies->size) return (Key){buffer, 0};
    if (!keys_are_hexadecimal(bodies->size)) {
        const uint32_t *ends = (const void *)bodies->bytes;
        return (Key){bodies->bytes + ends[row], ends[row + 1] - ends[row]};
    }
    copy_body(buffer, bodies->bytes + row * (width - TAG_SIZE), width);
    return key_complete(buffer, tags_of(tags)[row], width);
}

VECTORISED bool words_contain(const uint32_t *words, size_t count, uint32_t sought) {
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++) found |= words[i] == sought;
    return found;
}
