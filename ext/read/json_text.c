#include "read/json_text.h"

#include "base/cpu.h"

#if HAVE_AVX2
#include <emmintrin.h>
#endif

bool json_expected(JsonText *in, const char *what) {
    const char *end = in->block->bytes + in->block->size;
    if (in->at >= end)
        return !in->is_partial &&
               fail_at_line(in->block, in->line - (end > in->block->bytes && end[-1] == '\n'),
                            "the JSON is cut short; expected %s", what);
    Cell rest = {in->at, MIN((size_t)(end - in->at), 30)};
    return fail_at_line(in->block, in->line, "bad JSON: expected %s at '%s'", what,
                        cell_words(in->block->cx, rest));
}

bool json_enter(JsonText *in, char closer) {
    in->at++;
    if (++in->depth > MAX_JSON_DEPTH)
        return fail_at_line(in->block, in->line, "JSON nested deeper than the limit of %d levels",
                            MAX_JSON_DEPTH);
    return json_peek(in) != closer || json_leave(in, closer);
}

bool json_leave(JsonText *in, char closer) {
    if (!json_take(in, closer)) return json_expected(in, closer == ']' ? ", or ]" : ", or }");
    in->depth--;
    return false;
}

/* The next quote, backslash or control character; the block's NUL is one. */
ALWAYS_INLINE char *find_string_stop(char *at) {
#if HAVE_AVX2 /* SSE2, which every such processor has, is as fast on strings this short */
    for (;; at += 16) {
        __m128i chars = _mm_loadu_si128((const __m128i *)at);
        __m128i stops = _mm_or_si128(_mm_cmpeq_epi8(chars, _mm_set1_epi8('"')),
                                     _mm_cmpeq_epi8(chars, _mm_set1_epi8('\\')));
        __m128i controls = _mm_cmpeq_epi8(_mm_min_epu8(chars, _mm_set1_epi8(31)), chars);
        int found = _mm_movemask_epi8(_mm_or_si128(stops, controls));
        if (found) return at + __builtin_ctz(found);
    }
#else
    while (*at != '"' && *at != '\\' && (unsigned char)*at >= ' ') at++;
    return at;
#endif
}

ALWAYS_INLINE bool scan_string(JsonText *in, Cell *string, bool *has_escapes) {
    char *start = in->at + 1, *at = find_string_stop(start);
    while (*at != '"') {
        if (*at == '\\' && (unsigned char)at[1] >= ' ') {
            *has_escapes = true;
            at++;
        } else if (*at != '\t') {
            in->at = at + (*at == '\\');
            return json_expected(in, "the end of a string");
        }
        at = find_string_stop(at + 1);
    }
    *string = (Cell){start, at - start};
    in->at = at + 1;
    return true;
}

/* A number, true, false or null; those that matter are checked where they are read. */
ALWAYS_INLINE bool scan_word(JsonText *in, Cell *word) {
    char *at = in->at;
    while (char_is_digit(*at) || char_is_letter(*at) || *at == '.' || *at == '-' || *at == '+')
        at++;
    *word = (Cell){in->at, at - in->at};
    in->at = at;
    return word->size || json_expected(in, "a value");
}

bool json_key(JsonText *in, Cell *key) {
    bool has_escapes;
    if (json_peek(in) != '"') return json_expected(in, "a name in double quotes");
    return scan_string(in, key, &has_escapes) && (json_take(in, ':') || json_expected(in, ":"));
}

bool json_skip(JsonText *in) {
    Cell cell;
    bool has_escapes;
    char first = json_peek(in), closer = first == '[' ? ']' : '}';
    if (first == '"') return scan_string(in, &cell, &has_escapes);
    if (first != '[' && first != '{') return scan_word(in, &cell);
    int depth = in->depth;
    for (bool more = json_enter(in, closer); more; more = json_continue(in, closer))
        if ((first == '{' && !json_key(in, &cell)) || !json_skip(in)) return false;
    return in->depth == depth;
}

/* The UTF-16 unit of a \uXXXX at the start of the text, or -1. */
static int read_unit(Cell text) {
    if (text.size < 6 || text.text[0] != '\\' || text.text[1] != 'u') return -1;
    int unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = char_hex_value(text.text[i]);
        if (digit < 0) return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

static char *put_character(char *out, int code) {
    static const unsigned char LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(LEADS[trailing] | code >> 6 * trailing);
    while (trailing--) *out++ = (char)(0x80 | (code >> 6 * trailing & 0x3f));
    return out;
}

static Cell unescape(Cell rest) {
    enum { HIGH_HALF = 0xd800, LOW_HALF = 0xdc00, HALF_MASK = 0xfc00, REPLACEMENT = 0xfffd };
    static const char LETTERS[] = "bfnrt", CONTROLS[] = "\b\f\n\r\t";
    char *start = rest.text, *out = start;
    while (rest.size) {
        int code = read_unit(rest);
        if (code >= 0) {
            rest = cell_after(rest, 6);
            int low = read_unit(rest);
            if ((code & HALF_MASK) == HIGH_HALF && (low & HALF_MASK) == LOW_HALF) {
                code = 0x10000 + ((code - HIGH_HALF) << 10) + low - LOW_HALF;
                rest = cell_after(rest, 6);
            }
            out = put_character(out, code >> 11 == HIGH_HALF >> 11 ? REPLACEMENT : code);
            continue;
        }
        bool escaped = *rest.text == '\\' && rest.size > 1;
        const char *letter = escaped ? strchr(LETTERS, rest.text[1]) : NULL;
        *out++ = letter ? CONTROLS[letter - LETTERS] : rest.text[escaped];
        rest = cell_after(rest, 1 + escaped);
    }
    return (Cell){start, out - start};
}

static bool join_array(JsonText *in, Cell *joined) {
    int depth = in->depth;
    *joined = (Cell){in->at, 0};
    for (bool more = json_enter(in, ']'); more; more = json_continue(in, ']')) {
        Cell item;
        if (!json_cell(in, &item)) return false;
        if (!item.size) continue;
        if (joined->size) joined->text[joined->size++] = ',';
        memmove(joined->text + joined->size, item.text, item.size);
        joined->size += item.size;
    }
    return in->depth == depth;
}

bool json_cell(JsonText *in, Cell *cell) {
    char first = json_peek(in);
    bool has_escapes = false;
    *cell = (Cell){0};
    if (first == '"') {
        if (!scan_string(in, cell, &has_escapes)) return false;
        *cell = cell_trim(has_escapes ? unescape(*cell) : *cell);
        return true;
    }
    if (first == '[') return join_array(in, cell);
    if (first == '{') return json_skip(in);
    if (!scan_word(in, cell)) return false;
    if (first == 'n' && cell_is(*cell, "null")) cell->size = 0;
    return true;
}
