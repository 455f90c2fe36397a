/* What the scanners of delimited text and of JSON have in common. */
#pragma once

#include "read/cell.h"
#include "read/mapping.h"

enum { MAX_LINE_MB = 16, MAX_DOCUMENT_MB = 512, MAX_JSON_DEPTH = 64 };

/* A run of whole records, followed by a NUL. */
typedef struct {
    /* Its own, so that faults found in parallel can be raised in the order of the file. */
    Context *cx;
    const char *file;
    char *bytes;
    size_t size, capacity;
    int64_t line; /* of the first byte */

    void *names; /* in JSON, room for the names met; kept because freeing it fragments the heap */

    uint32_t *ends; /* in delimited text, where each cell ends */
    size_t end_count, end_capacity;
    bool has_quoted_newlines, has_doubled_quotes;
} TextBlock;

typedef struct {
    Cell cell[FIELD_COUNT];
    int64_t line;
    bool is_footer; /* a total or a remark, with no cells */
} Record;

/* Returns false to stop the scan. May overwrite the text of the cells. */
typedef bool RecordVisitor(void *arg, const Record *record);

/* Fails the block's context with the file and line in front of the message. */
#define fail_at_line(block, line, format, ...)                                                     \
    fail((block)->cx, "%s, line %lld: " format, (block)->file, (long long)(line), __VA_ARGS__)

static inline int64_t count_newlines(const char *at, const char *end, char newline) {
    int64_t count = 0;
    for (; (at = memchr(at, newline, end - at)); at++) count++;
    return count;
}
