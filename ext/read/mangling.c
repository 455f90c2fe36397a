#include "read/mangling.h"

#include "read/numbers.h"

Cell without_text_guard(Cell cell) {
    Cell inner = cell;
    if (cell.size > 3 && memcmp(cell.text, "=\"", 2) == 0 && cell.text[cell.size - 1] == '"')
        inner = (Cell){cell.text + 2, cell.size - 3};
    else if (cell.size && *cell.text == '\'')
        inner = cell_after(cell, 1);
    return cell_starts_hex(inner) ? inner : cell;
}

/* A spreadsheet takes hex, or a long account number, for a number, and keeps its first digits. */
const char *rounding_problem(Cell cell) {
    NumberShape shape;
    if (!memchr(cell.text, '+', cell.size) || !number_shape(cell, number_mark(cell), &shape) ||
        !shape.has_exponent)
        return NULL;
    return "was rounded by a spreadsheet, which took it for a number; use the original export, or "
           "open it with this column as text";
}

/* As web pages show an address: `0x1234...abcd`. */
static bool is_shortened(Cell cell) {
    if (!cell_starts_hex(cell)) return false;
    size_t end = 2;
    while (end < cell.size && char_hex_value(cell.text[end]) >= 0) end++;
    return end < cell.size && cell_is(cell_after(cell, end), "...*|\xe2\x80\xa6*");
}

const char *address_problem(Cell cell) {
    return is_shortened(cell) ? "is shortened for display; export the full addresses"
                              : rounding_problem(cell);
}
