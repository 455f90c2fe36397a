#include "read/cell.h"

static const char *const WIDE_BLANKS[] = {"\xc2\xa0", "\xef\xbb\xbf", "\xe2\x80\x8b",
                                          "\xe2\x80\xaf", "\xe3\x80\x80"};

/* The size of the blank character at one end, or 0. */
static size_t blank_at(Cell cell, bool end) {
    if (!cell.size) return 0;
    char c = cell.text[end ? cell.size - 1 : 0];
    if (!(c & 0x80)) return char_is_space(c);
    for (size_t i = 0; i < COUNT_OF(WIDE_BLANKS); i++) {
        size_t size = strlen(WIDE_BLANKS[i]);
        if (size > cell.size) continue;
        if (memcmp(cell.text + (end ? cell.size - size : 0), WIDE_BLANKS[i], size) == 0)
            return size;
    }
    return 0;
}

Cell cell_trim_slowly(Cell cell) {
    for (size_t size; (size = blank_at(cell, true));) cell.size -= size;
    for (size_t size; (size = blank_at(cell, false));) cell = cell_after(cell, size);
    return cell;
}

Cell cell_plain_spaces(Cell cell) {
    Cell plain = {cell.text, 0};
    while (cell.size) {
        size_t wide = *cell.text & 0x80 ? blank_at(cell, false) : 0;
        plain.text[plain.size++] = wide ? ' ' : *cell.text;
        cell = cell_after(cell, MAX(wide, 1));
    }
    return plain;
}

bool cell_is(Cell cell, const char *words) {
    for (const char *at = words;; at++) {
        size_t same = 0;
        for (; same < cell.size && *at && *at != '|' && *at != '*'; same++, at++)
            if (char_lower(cell.text[same]) != char_lower(*at)) break;
        if (*at == '*' || (same == cell.size && (*at == '|' || !*at))) return true;
        while (*at && *at != '|') at++;
        if (!*at) return false;
    }
}

Cell cell_take_item(Cell *list, const char *separators) {
    size_t size = list->size;
    for (; size && *separators; separators++) {
        const char *found = memchr(list->text, *separators, size);
        if (found) size = found - list->text;
    }
    Cell item = {list->text, size};
    if (list->size) *list = cell_after(*list, MIN(size + 1, list->size));
    return cell_trim(item);
}

/* The size of the UTF-8 character that the cell starts with, or 0. */
static size_t character_size(Cell cell) {
    const unsigned char *bytes = (const unsigned char *)cell.text;
    if (bytes[0] < 0x80) return bytes[0] != 0;
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || size > cell.size) return 0;
    for (size_t i = 1; i < size; i++)
        if ((bytes[i] & 0xc0) != 0x80) return 0;
    /* Overlong forms, surrogates and what lies beyond Unicode. */
    int start = bytes[0] << 8 | bytes[1];
    bool is_barred = (start >= 0xe080 && start < 0xe0a0) || (start >= 0xeda0 && start < 0xee00) ||
                     (start >= 0xf080 && start < 0xf090) || start >= 0xf490;
    return is_barred ? 0 : size;
}

bool cell_is_text(Cell cell) {
    for (size_t size; cell.size && (size = character_size(cell));) cell = cell_after(cell, size);
    return !cell.size;
}

char *cell_copy(Context *cx, Cell cell) {
    Text copy = {.cx = cx};
    text_add_bytes(&copy, cell.text, cell.size);
    return copy.chars;
}

const char *cell_words(Context *cx, Cell cell) {
    enum { MOST_SHOWN = 160 };
    Text words = {.cx = cx};
    while (cell.size && words.size < MOST_SHOWN && !failed(cx)) {
        size_t size = character_size(cell);
        bool blank = (unsigned char)*cell.text <= ' ';
        if (!blank || !words.size || words.chars[words.size - 1] != ' ')
            text_add_bytes(&words, blank ? " " : size ? cell.text : "?", MAX(size, 1));
        cell = cell_after(cell, MAX(size, 1));
    }
    if (cell.size) text_add(&words, "...");
    return words.chars ? words.chars : "";
}
