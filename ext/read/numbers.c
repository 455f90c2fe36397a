#include "read/numbers.h"

#include <math.h>

char number_mark(Cell cell) {
    size_t marks = 0, last = 0;
    bool mixed = false;
    for (size_t i = 0; i < cell.size; i++) {
        if (cell.text[i] != '.' && cell.text[i] != ',') continue;
        mixed |= marks++ && cell.text[i] != cell.text[last];
        last = i;
    }
    if (!marks) return MARK_UNKNOWN;
    char mark = cell.text[last];
    if (marks > 1 && !mixed) return mark == '.' ? ',' : '.';
    bool could_group = !mixed && last >= 1 && last <= 3 && cell_digits(cell) == last &&
                       *cell.text != '0' && cell.size == last + 4 &&
                       cell_digits(cell_after(cell, last + 1)) == 3;
    return could_group ? MARK_EITHER : mark;
}

/* The size of the thousands separator that the text starts with, or 0. */
static size_t separator_size(Cell text, char mark) {
    char c = *text.text;
    if (c == (mark == ',' ? '.' : ',') || c == ' ' || c == '\'' || c == '_') return 1;
    if (!(c & 0x80)) return 0;
    return cell_is(text, "\xc2\xa0*") ? 2 : cell_is(text, "\xe2\x80\xaf*|\xe2\x80\x99*") ? 3 : 0;
}

Cell number_plain(Cell cell, char mark, char buffer[NUMBER_TEXT_SIZE]) {
    Cell plain = {buffer, 0};
    if (cell.size > NUMBER_TEXT_SIZE) return plain;
    if (cell.size && (*cell.text == '-' || *cell.text == '+')) {
        buffer[plain.size++] = *cell.text;
        cell = cell_after(cell, 1);
    }
    for (bool first = true; cell.size; first = false) {
        size_t digits = cell_digits(cell);
        memcpy(buffer + plain.size, cell.text, digits);
        plain.size += digits;
        bool leading_zero = first && *cell.text == '0';
        cell = cell_after(cell, digits);
        size_t separator = cell.size ? separator_size(cell, mark) : 0;
        /* The last group has three digits; in India those before it have two. */
        if (!separator && (first || digits == 3)) break;
        if (!separator || separator == cell.size || leading_zero || digits < 2U - first ||
            digits > 3)
            return (Cell){buffer, 0};
        cell = cell_after(cell, separator);
    }
    if (cell.size && *cell.text == '.' && mark == ',') return (Cell){buffer, 0};
    if (cell.size) memcpy(buffer + plain.size, cell.text, cell.size);
    if (cell.size && *cell.text == mark) buffer[plain.size] = '.';
    plain.size += cell.size;
    return plain;
}

static NumberShape shape_of(const Decimal *decimal, Cell text) {
    size_t digits = decimal->whole_size + decimal->fraction_size, kept = digits;
    while (kept > decimal->whole_size && decimal->fraction[kept - decimal->whole_size - 1] == '0')
        kept--;
    while (kept && kept <= decimal->whole_size && decimal->whole[kept - 1] == '0') kept--;
    const char *end = decimal->fraction + decimal->fraction_size;
    return (NumberShape){(int)kept, digits ? (int64_t)digits + decimal->exponent : 0,
                         end < text.text + text.size};
}

bool number_shape(Cell cell, char mark, NumberShape *shape) {
    char buffer[NUMBER_TEXT_SIZE];
    Cell plain = number_plain(cell, mark, buffer);
    Decimal decimal;
    if (!decimal_scan(plain.text, plain.size, &decimal)) return false;
    *shape = shape_of(&decimal, plain);
    return true;
}

bool is_nearly_whole(double units) {
    return fabs(units - nearbyint(units)) <= 1e-13 * units;
}

static void set_rounding(const NumberStyle *style, NumberShape shape, int shift,
                         ReadAmount *amount) {
    int kept = style->float_digits;
    if (shape.has_exponent && style->exponent_digits)
        kept = MAX(style->exponent_digits, MIN(shape.significant, FLOAT_DIGITS));
    else if (shape.has_exponent && !kept && shape.significant >= SPREADSHEET_DIGITS - 1)
        kept = MAX(SPREADSHEET_DIGITS, MIN(shape.significant, FLOAT_DIGITS));
    int64_t lost = shape.magnitude + shift - kept;
    if (!kept || !shape.significant || lost <= 0 || shape.significant > LONGEST_FLOAT) return;
    amount->rounding = (uint8_t)(lost + 1);
    amount->looks_rounded |= shape.significant >= kept - 1;
}

static const char *read_decimal(const NumberStyle *style, Cell cell, int shift,
                                ReadAmount *amount) {
    char buffer[NUMBER_TEXT_SIZE], mark = style->mark ? style->mark : number_mark(cell);
    if (mark == MARK_EITHER)
        return "is ambiguous; give 'decimal_mark=point' or 'decimal_mark=comma'";
    Cell plain = number_plain(cell, mark, buffer);
    Decimal decimal;
    if (!decimal_scan(plain.text, plain.size, &decimal)) return parse_problem(PARSE_NOT_A_NUMBER);
    if (decimal.negative) return parse_problem(PARSE_NEGATIVE);
    ParseResult result = decimal_to_words(&decimal, shift, amount->value->limb, AMOUNT_LIMBS);
    if (result == PARSE_TOO_LARGE) return parse_problem(result);
    if (result == PARSE_ROUNDED && !(style->float_digits && shift) &&
        !is_nearly_whole(decimal_to_double(&decimal) * power_of_ten(shift)))
        return shift
                   ? "has more decimal places than the token; check its decimals"
                   : "is not a whole number of base units; check the ledger's decimals, or if the "
                     "file is in tokens give 'units=token'";
    amount->rounding = amount->looks_rounded = result == PARSE_ROUNDED;
    set_rounding(style, shape_of(&decimal, plain), shift, amount);
    return NULL;
}

static bool may_have_exponent(Cell cell) {
    const char *end = cell.text + cell.size;
    return cell.size > 4 && (end[-3] > '9' || end[-4] > '9');
}

const char *number_read_amount(const NumberStyle *style, Cell cell, int shift, ReadAmount *amount) {
    if (!cell.size) return "is empty";
    amount->rounding = 0;
    amount->looks_rounded = false;
    bool is_hex = cell_starts_hex(cell);
    if (is_hex) *cell.text = '0';
    if (is_hex || (style->mark == '.' && !style->float_digits && !may_have_exponent(cell))) {
        ParseResult result = amount_parse(cell.text, cell.size, shift, amount->value);
        if (result == PARSE_OK) return NULL;
        if (is_hex) return parse_problem(result);
    }
    return read_decimal(style, cell, shift, amount);
}

bool number_read_whole(const NumberStyle *style, Cell cell, int64_t *number) {
    if (cell_starts_hex(cell) && cell.size == 2) { /* Etherscan's zero */
        *number = 0;
        return true;
    }
    if (cell_starts_hex(cell) || cell_digits(cell) == cell.size)
        return integer_parse(cell.text, cell.size, number);
    char buffer[NUMBER_TEXT_SIZE], mark = number_mark(cell);
    if (mark == MARK_EITHER) {
        /* A whole number has no fraction but .000. */
        char written = cell.text[cell.size - 4];
        bool is_mark = written == style->mark && memcmp(cell.text + cell.size - 3, "000", 3) == 0;
        mark = is_mark == (written == '.') ? '.' : ',';
    }
    Cell plain = number_plain(cell, mark, buffer);
    NumberShape shape;
    return number_shape(cell, mark, &shape) &&
           !(shape.has_exponent && shape.significant < shape.magnitude - 1) &&
           integer_parse(plain.text, plain.size, number) && *number >= 0;
}

Cell number_take_unit(Cell *cell) {
    if (!cell->size || !char_is_digit(*cell->text)) return (Cell){0};
    char *space = memrchr(cell->text, ' ', cell->size);
    if (!space) return (Cell){0};
    Cell unit = cell_after(*cell, space + 1 - cell->text);
    if (!char_is_letter(*unit.text) ||
        cell_is(unit, "k|m|b|t|mn|mm|mio|bn|thousand|million|billion|trillion"))
        return (Cell){0};
    *cell = cell_trim((Cell){cell->text, space - cell->text});
    return unit;
}
