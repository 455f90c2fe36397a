#include "read/dates.h"

#include "base/timestamp.h"

#include <math.h>

/* Spreadsheet days are taken from 2009, before which there were no ledgers, to 2099. */
enum { DAYS_TO_1970 = 25569, FIRST_DAY = 39814, LAST_DAY = 73050 };

typedef struct {
    int part[3], digits[3]; /* a month's name has no digits */
    char separator;
    Cell clock;
} DateParts;

static bool is_letter(char c) {
    return (c | 32) >= 'a' && (c | 32) <= 'z';
}

static Cell take_letters(Cell *text) {
    Cell word = {text->text, 0};
    while (word.size < text->size && is_letter(word.text[word.size])) word.size++;
    *text = cell_after(*text, word.size);
    return word;
}

static int month_named(Cell word) {
    static const char *const MONTHS[] = {"jan|january", "feb|february", "mar|march",
                                         "apr|april",   "may",          "jun|june",
                                         "jul|july",    "aug|august",   "sep|sept|september",
                                         "oct|october", "nov|november", "dec|december"};
    for (int month = 0; month < 12; month++)
        if (cell_is(word, MONTHS[month])) return month + 1;
    return 0;
}

static void skip_separators(Cell *text) {
    while (text->size && *text->text && strchr(" ,./-", *text->text)) *text = cell_after(*text, 1);
}

static bool take_part(Cell *text, int *part, int *digits) {
    *part = *digits = 0;
    for (; text->size && char_is_digit(*text->text) && *digits < 5; *text = cell_after(*text, 1)) {
        *part = *part * 10 + (*text->text - '0');
        ++*digits;
    }
    if (!*digits) *part = month_named(take_letters(text));
    return *digits ? *digits != 3 && *digits != 5 : *part != 0;
}

static bool split_date(Cell text, DateParts *parts) {
    if (cell_is(text, "mon*|tue*|wed*|thu*|fri*|sat*|sun*")) take_letters(&text);
    for (int i = 0; i < 3; i++) {
        if (i == 1) parts->separator = text.size ? *text.text : '\0';
        skip_separators(&text);
        if (!take_part(&text, &parts->part[i], &parts->digits[i])) return false;
    }
    parts->clock = text.size && *text.text == ',' ? cell_after(text, 1) : text;
    return parts->digits[2] > 0;
}

static DateOrder order_of_parts(const DateParts *parts) {
    if (!parts->digits[0] || parts->part[1] > 12) return ORDER_MONTH_FIRST;
    return !parts->digits[1] || parts->part[0] > 12 ? ORDER_DAY_FIRST : ORDER_UNKNOWN;
}

/* Nobody writes the month first with points. */
static bool needs_order(const DateParts *parts) {
    return parts->digits[0] && parts->digits[0] < 4 && parts->digits[1] && parts->separator != '.';
}

DateOrder date_order_of(Cell cell, bool *ambiguous) {
    DateParts parts;
    *ambiguous = false;
    if (!split_date(cell, &parts) || !needs_order(&parts)) return ORDER_UNKNOWN;
    DateOrder order = order_of_parts(&parts);
    *ambiguous = !order && parts.part[0] != parts.part[1];
    return order;
}

static double real_of(Cell cell) {
    char buffer[NUMBER_TEXT_SIZE];
    Cell plain = number_plain(cell, number_mark(cell), buffer);
    Decimal decimal;
    return decimal_scan(plain.text, plain.size, &decimal) ? decimal_to_double(&decimal) : NAN;
}

static Date date_of_digits(double digits) {
    int number = digits >= 20090101 && digits <= 20991231 ? (int)digits : 0;
    return (Date){number / 10000, number / 100 % 100, number % 100};
}

TimeNumbers date_numbers_of(Cell cell) {
    double number = real_of(cell);
    if (number >= FIRST_DAY && number <= LAST_DAY) return NUMBERS_SPREADSHEET_DAYS;
    return date_is_valid(date_of_digits(number)) ? NUMBERS_YYYYMMDD : NUMBERS_UNIX;
}

static const char NOT_A_TIME[] =
    "is not a time; write it like 2026-04-01 12:00:00, or in Unix seconds";

static const char *read_parts(const DateStyle *style, const DateParts *parts, int64_t *time) {
    const int *part = parts->part;
    DateOrder order = style->order;
    if (!parts->digits[0] || !parts->digits[1] || (!order && needs_order(parts)))
        order = order_of_parts(parts);
    if (!order && needs_order(parts) && part[0] != part[1])
        return "is ambiguous: the day or the month may come first; give 'date_order=dmy' or "
               "'date_order=mdy'";
    int year = parts->digits[2] == 2 ? 2000 + part[2] : parts->digits[2] == 4 ? part[2] : 0;
    Date date = parts->digits[0] == 4        ? (Date){part[0], part[1], part[2]}
                : order == ORDER_MONTH_FIRST ? (Date){year, part[0], part[1]}
                                             : (Date){year, part[1], part[0]};
    if (!date_is_valid(date))
        return !style->order || !needs_order(parts) ? "is not a date"
               : order == ORDER_MONTH_FIRST         ? "is not a date with the month first"
                                                    : "is not a date with the day first";
    int64_t seconds;
    if (!time_parse_clock(parts->clock.text, parts->clock.size, &seconds)) return NOT_A_TIME;
    *time = days_from_date(date) * SECONDS_PER_DAY + seconds;
    return time_is_valid(*time) ? NULL : NOT_A_TIME;
}

static const char *read_day_number(const DateStyle *style, Cell cell, int64_t *time) {
    if (date_numbers_of(cell) != style->numbers) return "is unlike the times above it";
    double number = real_of(cell);
    *time = style->numbers == NUMBERS_YYYYMMDD
                ? days_from_date(date_of_digits(number)) * SECONDS_PER_DAY
                : llround((number - DAYS_TO_1970) * SECONDS_PER_DAY);
    return NULL;
}

const char *date_read(const DateStyle *style, const NumberStyle *numbers, Cell cell,
                      int64_t *time) {
    if (style->numbers != NUMBERS_UNIX) return read_day_number(style, cell, time);
    bool year_first = cell.size > 4 && (cell.text[4] == '-' || cell.text[4] == '/');
    if (year_first && time_parse(cell.text, cell.size, time)) return NULL;
    int64_t number;
    if (number_read_whole(numbers, cell, &number))
        return time_from_number(number, time) ? NULL : NOT_A_TIME;
    DateParts parts;
    if (split_date(cell, &parts)) return read_parts(style, &parts, time);
    NumberShape shape;
    if (!number_shape(cell, number_mark(cell), &shape)) return NOT_A_TIME;
    if (shape.has_exponent && shape.significant <= SPREADSHEET_DIGITS)
        return "is a time that a spreadsheet has rounded; export it again, or pick another column "
               "with 'time='";
    double seconds = real_of(cell);
    return seconds >= 0 && seconds < 0x1p63 && time_from_number((int64_t)seconds, time)
               ? NULL
               : NOT_A_TIME;
}
