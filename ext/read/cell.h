/* A cell's text, left where it lies in a block of the file. */
#pragma once

#include "base/text.h"

#include <string.h>

enum { ADDRESS_TEXT_SIZE = 42 }; /* 0x and 40 digits */

/* The byte after a cell is spare, so that a key can be decoded in place. */
typedef struct {
    char *text;
    size_t size;
} Cell;

/* Not to be written to. NULL gives an empty cell. */
static inline Cell cell_of_string(const char *string) {
    return (Cell){(char *)string, string ? strlen(string) : 0};
}

static inline char char_lower(char c) {
    return c >= 'A' && c <= 'Z' ? (char)(c | 32) : c;
}

static inline bool char_is_letter(char c) {
    return (c | 32) >= 'a' && (c | 32) <= 'z';
}

Cell cell_trim_slowly(Cell cell);

/* Without white space, no-break spaces or byte-order marks at either end. */
static inline Cell cell_trim(Cell cell) {
    if (cell.size && (signed char)cell.text[0] > ' ' && (signed char)cell.text[cell.size - 1] > ' ')
        return cell;
    return cell_trim_slowly(cell);
}

/* Turns no-break and other wide spaces into plain ones, in place. */
Cell cell_plain_spaces(Cell cell);

/* Whether it is one of `words`, which `|` parts. Case is ignored, and `*` ends a prefix. */
bool cell_is(Cell cell, const char *words);

/* Empty, or some tool's way of writing NULL. */
static inline bool cell_is_null(Cell cell) {
    return !cell.size || (cell.size <= 5 && !char_is_digit(*cell.text) &&
                          cell_is(cell, "null|\\N|<nil>|none|nan|n/a"));
}

/* Anything but NULL or a way of writing false. */
static inline bool cell_is_true(Cell cell) {
    return !cell_is_null(cell) && !cell_is(cell, "0|0.0|0x0|false|f|no");
}

/* Whether a status says that the transaction did not go through. Etherscan's Error(1), like "Error
 * in Internal Txn", marks one that did. */
static inline bool cell_is_failure(Cell status) {
    return status.size &&
           cell_is(status, "0|0.0|0x0|false|f|no|fail*|error*|revert*|dropped*|pending|cancel*") &&
           !cell_is(status, "error(1)|error in internal*");
}

static inline bool cell_is_nft(Cell standard) {
    return standard.size && cell_is(standard, "erc721|erc-721|erc1155|erc-1155|nft|specialnft");
}

/* Such a call shows its caller's value, but does not move it. */
static inline bool cell_moves_nothing(Cell call_type) {
    return call_type.size && cell_is(call_type, "delegate*|static*|callcode|call_code");
}

static inline bool cell_starts_hex(Cell cell) {
    return cell.size >= 2 && (cell.text[0] == '0' || cell.text[0] == '\\') &&
           (cell.text[1] | 32) == 'x';
}

static inline Cell cell_after(Cell cell, size_t skipped) {
    return (Cell){cell.text + skipped, cell.size - skipped};
}

/* How many digits it starts with. */
static inline size_t cell_digits(Cell cell) {
    size_t count = 0;
    while (count < cell.size && char_is_digit(cell.text[count])) count++;
    return count;
}

/* Takes the text up to the next of `separators`, trimmed, off the front of `list`. */
Cell cell_take_item(Cell *list, const char *separators);
/* Valid UTF-8 without a NUL. */
bool cell_is_text(Cell cell);
/* A copy that ends in a NUL. */
char *cell_copy(Context *cx, Cell cell);
/* For messages: cut short, on one line and in valid UTF-8. */
const char *cell_words(Context *cx, Cell cell);
