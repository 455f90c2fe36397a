/* The vector scanner of delimited text must agree with the portable one. */
#include "fuzz.h"

#define CHAINCONC_PORTABLE
#define csv_index csv_index_portable
#include "read/csv_index.c" // NOLINT(bugprone-suspicious-include)
#undef csv_index

int64_t csv_index(TextBlock *block, size_t size, const Dialect *dialect);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char ALPHABET[] = "\"\",\n \rxx";
    if (!size) return 0;
    Context *cx = context_new(NULL);
    char *text = NEW(cx, char, size);
    for (size_t i = 0; i < size; i++) text[i] = ALPHABET[data[i] % 8];
    Dialect dialect = {.delimiter = data[0] & 8 ? ',' : ' ', .newline = data[0] & 16 ? '\n' : '\r'};
    TextBlock vector = {cx, .bytes = text}, portable = vector;
    require(csv_index(&vector, size, &dialect) == csv_index_portable(&portable, size, &dialect));
    require(vector.size == portable.size && vector.end_count == portable.end_count);
    require(vector.has_doubled_quotes == portable.has_doubled_quotes);
    require(vector.has_quoted_newlines == portable.has_quoted_newlines);
    require(memcmp(vector.ends, portable.ends, vector.end_count * sizeof *vector.ends) == 0);
    context_free(cx);
    return 0;
}
