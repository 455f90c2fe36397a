#include "base/text.h"

#include "base/sqlite.h"

#include <stdarg.h>
#include <string.h>

void text_add_bytes(Text *text, const void *bytes, size_t size) {
    if (!RESERVE(text->cx, text->chars, text->capacity, text->size + size + 1)) return;
    if (size) memcpy(text->chars + text->size, bytes, size);
    text->size += size;
    text->chars[text->size] = '\0';
}

static void add_formatted(Text *text, const char *format, va_list arguments) {
    char *formatted = sqlite3_vmprintf(format, arguments);
    if (formatted)
        text_add_bytes(text, formatted, strlen(formatted));
    else
        context_fail(text->cx, SQLITE_NOMEM, "out of memory");
    sqlite3_free(formatted);
}

void text_add(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
}

void text_add_item(Text *text, const char *separator, const char *format, ...) {
    if (text->size) text_add_bytes(text, separator, strlen(separator));
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
}

void text_add_note(Text *notes, const char *note) {
    if (note) text_add_item(notes, "; ", "%s", note);
}

void text_merge_notes(Text *notes, const char *more) {
    while (more) {
        const char *end = strstr(more, "; ");
        size_t size = end ? (size_t)(end - more) : strlen(more);
        if (!notes->chars || !memmem(notes->chars, notes->size, more, size))
            text_add_item(notes, "; ", "%.*s", (int)size, more);
        more = end ? end + 2 : NULL;
    }
}

void text_add_json(Text *text, const char *string) {
    if (!string) {
        text_add(text, "null");
        return;
    }
    text_add_bytes(text, "\"", 1);
    for (const char *at = string; *at; at++) {
        if (*at == '"' || *at == '\\')
            text_add(text, "\\%c", *at);
        else if ((unsigned char)*at < ' ')
            text_add(text, "\\u%04x", *at);
        else
            text_add_bytes(text, at, 1);
    }
    text_add_bytes(text, "\"", 1);
}

char *text_format(Context *cx, const char *format, ...) {
    Text text = {.cx = cx};
    va_list arguments;
    va_start(arguments, format);
    add_formatted(&text, format, arguments);
    va_end(arguments);
    return text.chars;
}

char *text_copy(Context *cx, const char *string) {
    if (!string) return NULL;
    Text text = {.cx = cx};
    text_add_bytes(&text, string, strlen(string));
    return text.chars;
}

char *text_lower(char *string) {
    for (char *at = string; at && *at; at++)
        if (*at >= 'A' && *at <= 'Z') *at += 'a' - 'A';
    return string;
}

char *hash_words(Context *cx, uint64_t hash) {
    return text_format(cx, "%016llx", (unsigned long long)hash);
}

bool text_equals(const char *chars, size_t size, const char *word) {
    return size == strlen(word) && sqlite3_strnicmp(chars, word, (int)size) == 0;
}
