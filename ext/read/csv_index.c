/* Finds the ends of cells, 64 bytes at a time. */
#include "base/cpu.h"
#include "read/csv.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

enum { CHUNK = 64 };

typedef struct {
    TextBlock *block;
    char delimiter, newline;
    bool inside;      /* a quoted cell */
    bool just_closed; /* the last byte was a closing quote */
    int64_t lines;
} Indexer;

static bool starts_cell(const Indexer *in, const char *at) {
    while (at > in->block->bytes && at[-1] == ' ' && in->delimiter != ' ') at--;
    return at == in->block->bytes || at[-1] == in->delimiter || at[-1] == in->newline;
}

/* A bit for each byte that ends a cell. */
static uint64_t mark_bytes(Indexer *in, const char *chunk, size_t size) {
    uint64_t marks = 0;
    for (size_t i = 0; i < size; i++) {
        char c = chunk[i];
        bool closes = c == '"' && in->inside;
        in->lines += c == in->newline;
        if (c == '"') {
            in->block->has_doubled_quotes |= in->just_closed;
            in->inside = !closes && (in->just_closed || starts_cell(in, chunk + i));
        } else if (in->inside) {
            in->block->has_quoted_newlines |= c == in->newline;
        } else {
            marks |= (uint64_t)(c == in->delimiter || c == in->newline) << i;
        }
        in->just_closed = closes;
    }
    return marks;
}

/* Writes four ends whatever their number, which spares most chunks an unpredictable branch. */
ALWAYS_INLINE bool add_ends(TextBlock *block, size_t offset, uint64_t marks) {
    if (!RESERVE(block->cx, block->ends, block->end_capacity, block->end_count + CHUNK))
        return false;
    uint32_t *ends = block->ends + block->end_count;
    block->end_count += __builtin_popcountll(marks);
    do {
        for (int i = 0; i < 4; i++, marks &= marks - 1)
            *ends++ = (uint32_t)(offset + __builtin_ctzll(marks | 1ULL << 63));
    } while (marks);
    return true;
}

#if HAVE_AVX2
TARGET_AVX2 static inline uint64_t bytes_equal(__m256i low, __m256i high, char wanted) {
    __m256i all = _mm256_set1_epi8(wanted);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, all)) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, all)) << 32;
}

/* Supposes that quotes open and close in turn; a chunk where one opens in mid-cell is done again
 * byte by byte. */
TARGET_AVX2 static inline uint64_t mark_quoted(Indexer *in, const char *chunk, uint64_t quotes,
                                               uint64_t newlines, uint64_t marks) {
    __m128i parity = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)quotes), _mm_set1_epi8(-1), 0);
    uint64_t inside = (uint64_t)_mm_cvtsi128_si64(parity) ^ -(uint64_t)in->inside;
    uint64_t opens = quotes & inside, closes = quotes & ~inside;
    uint64_t after_close = closes << 1 | in->just_closed;
    uint64_t after_mark = marks << 1 | (chunk == in->block->bytes || chunk[-1] == in->delimiter ||
                                        chunk[-1] == in->newline);
    if (opens & ~(after_close | after_mark)) return mark_bytes(in, chunk, CHUNK);
    if (opens & after_close) in->block->has_doubled_quotes = true;
    if (newlines & inside) in->block->has_quoted_newlines = true;
    in->inside = inside >> 63;
    in->just_closed = closes >> 63;
    in->lines += __builtin_popcountll(newlines);
    return marks & ~inside;
}

/* Returns how many bytes it did. */
TARGET_AVX2 static size_t index_avx2(Indexer *in, size_t size) {
    const char *bytes = in->block->bytes, delimiter = in->delimiter, newline = in->newline;
    size_t offset = 0;
    for (; offset + CHUNK <= size; offset += CHUNK) {
        __m256i low = _mm256_loadu_si256((const __m256i *)(bytes + offset));
        __m256i high = _mm256_loadu_si256((const __m256i *)(bytes + offset + 32));
        uint64_t quotes = bytes_equal(low, high, '"'), newlines = bytes_equal(low, high, newline);
        uint64_t marks = bytes_equal(low, high, delimiter) | newlines;
        if (quotes || in->inside || in->just_closed)
            marks = mark_quoted(in, bytes + offset, quotes, newlines, marks);
        else
            in->lines += __builtin_popcountll(newlines);
        if (!add_ends(in->block, offset, marks)) return size;
    }
    return offset;
}
#endif

int64_t csv_index(TextBlock *block, size_t size, const Dialect *dialect) {
    Indexer in = {.block = block, .delimiter = dialect->delimiter, .newline = dialect->newline};
    block->end_count = 0;
    block->has_quoted_newlines = block->has_doubled_quotes = false;
    size_t offset = 0;
#if HAVE_AVX2
    if (cpu_has_avx2()) offset = index_avx2(&in, size);
#endif
    for (; offset < size; offset += CHUNK)
        if (!add_ends(block, offset,
                      mark_bytes(&in, block->bytes + offset, MIN(CHUNK, size - offset))))
            break;
    while (block->end_count && block->bytes[block->ends[block->end_count - 1]] != in.newline)
        block->end_count--;
    block->size = block->end_count ? block->ends[block->end_count - 1] + 1 : 0;
    return in.lines - count_newlines(block->bytes + block->size, block->bytes + size, in.newline);
}
