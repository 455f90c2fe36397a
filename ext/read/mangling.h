/* What web pages and spreadsheets do to addresses and hashes. */
#pragma once

#include "read/cell.h"

/* A quick test that most other text fails. */
static inline bool may_be_mangled(Cell cell) {
    const char *end = cell.text + cell.size;
    return cell.size > 3 && (*cell.text == '\'' || *cell.text == '=' || cell_starts_hex(cell) ||
                             end[-2] == '+' || end[-3] == '+' || end[-4] == '+');
}

/* Spreadsheets are told to keep hex as text by `'0x...` or `="0x..."`. */
Cell without_text_guard(Cell cell);

/* These return NULL, or what has cut the cell short, to follow it in a message. */
const char *rounding_problem(Cell cell);
const char *address_problem(Cell cell);
