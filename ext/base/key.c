#include "base/key.h"

#include "base/cpu.h"
#include "base/text.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

static const uint8_t ZERO_BYTES[ADDRESS_WIDTH] = {0};
static const uint8_t DEAD_BYTES[ADDRESS_WIDTH] = {[ADDRESS_WIDTH - 2] = 0xde, 0xad};
const Key ZERO_ADDRESS = {ZERO_BYTES, ADDRESS_WIDTH}, DEAD_ADDRESS = {DEAD_BYTES, ADDRESS_WIDTH};

#if HAVE_AVX2
/* Turns 32 digits into 16 bytes, and clears `valid` if one is not a digit. */
TARGET_AVX2 static inline __m128i decode_32_digits(const char *digits, bool *valid) {
    __m256i chars = _mm256_loadu_si256((const __m256i *)digits);
    __m256i digit = _mm256_sub_epi8(chars, _mm256_set1_epi8('0'));
    __m256i letter =
        _mm256_sub_epi8(_mm256_or_si256(chars, _mm256_set1_epi8(32)), _mm256_set1_epi8('a'));
    __m256i is_digit = _mm256_cmpeq_epi8(_mm256_min_epu8(digit, _mm256_set1_epi8(9)), digit);
    __m256i is_letter = _mm256_cmpeq_epi8(_mm256_min_epu8(letter, _mm256_set1_epi8(5)), letter);
    *valid &= _mm256_movemask_epi8(_mm256_or_si256(is_digit, is_letter)) == -1;
    __m256i nibbles =
        _mm256_blendv_epi8(_mm256_add_epi8(letter, _mm256_set1_epi8(10)), digit, is_digit);
    __m256i pairs = _mm256_maddubs_epi16(nibbles, _mm256_set1_epi16(0x0110));
    return _mm_packus_epi16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
}

/* For widths from 16 to 32: the two halves overlap. */
TARGET_AVX2 static bool decode_hex_avx2(const char *digits, uint32_t width, uint8_t *bytes) {
    bool valid = true;
    __m128i head = decode_32_digits(digits, &valid);
    __m128i tail = decode_32_digits(digits + 2 * width - 32, &valid);
    if (!valid) return false;
    _mm_storeu_si128((__m128i *)bytes, head);
    _mm_storeu_si128((__m128i *)(bytes + width - 16), tail);
    return true;
}

TARGET_AVX2 static inline void encode_16_bytes(const uint8_t *bytes, char *digits) {
    __m256i wide = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)bytes));
    __m256i nibbles =
        _mm256_and_si256(_mm256_or_si256(_mm256_srli_epi16(wide, 4), _mm256_slli_epi16(wide, 8)),
                         _mm256_set1_epi8(15));
    __m256i table =
        _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)"0123456789abcdef"));
    _mm256_storeu_si256((__m256i *)digits, _mm256_shuffle_epi8(table, nibbles));
}

TARGET_AVX2 static void encode_hex_avx2(const uint8_t *bytes, uint32_t width, char *digits) {
    encode_16_bytes(bytes, digits);
    encode_16_bytes(bytes + width - 16, digits + 2 * width - 32);
}
#endif

/* Leaves `bytes`, which may overlap the digits, alone on failure. */
static bool decode_hex(const char *digits, uint32_t width, uint8_t *bytes) {
#if HAVE_AVX2
    if (cpu_has_avx2()) return decode_hex_avx2(digits, width, bytes);
#endif
    uint8_t decoded[HASH_WIDTH];
    for (uint32_t i = 0; i < width; i++) {
        int high = char_hex_value(digits[2 * i]), low = char_hex_value(digits[2 * i + 1]);
        if (high < 0 || low < 0) return false;
        decoded[i] = (uint8_t)(high << 4 | low);
    }
    memcpy(bytes, decoded, width);
    return true;
}

bool key_parse(const char *text, size_t size, uint32_t width, uint8_t *buffer, Key *key) {
    text_trim(&text, &size);
    *key = (Key){buffer, width};
    if (size == 2 + 2 * width && (text[0] == '0' || text[0] == '\\') && (text[1] | 32) == 'x' &&
        decode_hex(text + 2, width, buffer))
        return true;
    key->size = 0;
    if (!size) return true;
    if (size > MAX_KEY_TEXT || memchr(text, '\0', size)) return false;
    memmove(buffer, text, size);
    if (size >= width) buffer[size++] = '\0';
    key->size = (uint32_t)size;
    return true;
}

static void encode_hex(const uint8_t *bytes, uint32_t width, char *digits) {
#if HAVE_AVX2
    if (cpu_has_avx2()) {
        encode_hex_avx2(bytes, width, digits);
        return;
    }
#endif
    for (uint32_t i = 0; i < 2 * width; i++)
        digits[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
}

size_t key_format(Key key, uint32_t width, char text[KEY_BUFFER_SIZE]) {
    size_t size = key.size - (key.size > width);
    if (key.size == width) {
        text[0] = '0';
        text[1] = 'x';
        encode_hex(key.bytes, width, text + 2);
        size = 2 + 2 * width;
    } else if (size) {
        memcpy(text, key.bytes, size);
    }
    text[size] = '\0';
    return size;
}

int key_compare(Key a, Key b, uint32_t width) {
    if (a.size == width && b.size == width) return memcmp(a.bytes, b.bytes, width);
    char a_text[KEY_BUFFER_SIZE], b_text[KEY_BUFFER_SIZE];
    key_format(a, width, a_text);
    key_format(b, width, b_text);
    return strcmp(a_text, b_text);
}
