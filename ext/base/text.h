/* Strings in a context's memory. Formats are SQLite's printf. */
#pragma once

#include "base/context.h"

/* Start one as `Text text = {.cx = cx}`. `chars` is NULL until something is added, and
 * NUL-terminated after. Running out of memory fails the context. */
typedef struct {
    Context *cx;
    char *chars;
    size_t size, capacity;
} Text;

void text_add(Text *text, const char *format, ...);
void text_add_bytes(Text *text, const void *bytes, size_t size);
/* Adds `separator` first unless the text is empty. */
void text_add_item(Text *text, const char *separator, const char *format, ...);
/* Adds one of a result's notes, unless it is NULL. */
void text_add_note(Text *notes, const char *note);
/* Adds those of the notes in `more`, which may be NULL, that are not there yet. */
void text_merge_notes(Text *notes, const char *more);
/* Adds a quoted JSON string, or null. */
void text_add_json(Text *text, const char *string);

char *text_format(Context *cx, const char *format, ...);
/* NULL for NULL. */
char *text_copy(Context *cx, const char *string);
/* Lowers ASCII letters in place. NULL for NULL. */
char *text_lower(char *string);
/* Sixteen hexadecimal digits. */
char *hash_words(Context *cx, uint64_t hash);

static inline bool char_is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool char_is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* The value of a hexadecimal digit, or -1. */
static inline int char_hex_value(char c) {
    if (char_is_digit(c)) return c - '0';
    return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
}

/* Narrows a span to leave out ASCII white space at both ends. */
static inline void text_trim(const char **chars, size_t *size) {
    while (*size && char_is_space((*chars)[*size - 1])) --*size;
    for (; *size && char_is_space(**chars); --*size) ++*chars;
}

/* ASCII case is ignored. */
bool text_equals(const char *chars, size_t size, const char *word);
