#include "read/dates.h"

#include "base/timestamp.h"

#include <math.h>

typedef struct {
    int part[3], digits[3]; /* a month's name has no digits */
    char separator;
    Cell clock;
} DateParts;

static Cell take_letters(Cell *text) {
    Cell word = {text->text, 0};
    while (word.size < text->size && char_is_letter(word.text[word.size])) word.size++;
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

/* Sets `time` unless it is a Unix number. */
static TimeNumbers read_calendar_number(double number, int64_t *time) {
    if (time_from_days(number, time)) return NUMBERS_DAYS;
    return time_from_digits(number, time) ? NUMBERS_DIGITS : NUMBERS_UNIX;
}

TimeNumbers date_numbers_of(Cell cell) {
    int64_t time;
    return read_calendar_number(real_of(cell), &time);
}

bool date_is_clock(Cell cell) {
    size_t digits = cell_digits(cell);
    return digits <= 6 && (digits == cell.size || (digits <= 2 && cell.text[digits] == ':') ||
                           cell_is(cell, "0.*|0,*"));
}

Field date_field(const Record *record) {
    Cell time = record->cell[FIELD_TIME];
    bool has_date = !cell_is_null(record->cell[FIELD_DATE]);
    return has_date && (cell_is_null(time) || date_is_clock(time)) ? FIELD_DATE : FIELD_TIME;
}

const char *date_add_clock(Cell clock, int64_t *time) {
    if (cell_is_null(clock) || *time % SECONDS_PER_DAY) return NULL;
    char text[NUMBER_TEXT_SIZE] = "T";
    size_t size = MIN(clock.size, sizeof text - 1);
    memcpy(text + 1, clock.text, size);
    double fraction = real_of(clock);
    int64_t seconds;
    if (fraction >= 0 && fraction < 1)
        seconds = llround(fraction * SECONDS_PER_DAY);
    else if (!time_parse_clock(text, size + 1, &seconds))
        return "is not a time of day; write it like 13:26:04, or give 'date=none' if it is a whole "
               "time";
    *time += seconds;
    return time_is_valid(*time) ? NULL : "is beyond the years 1 to 9999";
}

static const char NOT_A_TIME[] =
    "is not a time; write it like 2026-04-01 12:00:00, or in Unix seconds";
static const char UNLIKE_THE_FIRST[] =
    "is unlike the file's first time, as only one of them looks like a day number or YYYYMMDD; "
    "write the times alike, or if all are seconds give 'time_format=unix'";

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

static const char *read_number(const DateStyle *style, double number, int64_t whole,
                               int64_t *time) {
    TimeNumbers kind =
        style->numbers == NUMBERS_ALL_UNIX ? NUMBERS_ALL_UNIX : read_calendar_number(number, time);
    if (kind != style->numbers) return UNLIKE_THE_FIRST;
    if (kind == NUMBERS_DAYS || kind == NUMBERS_DIGITS) return NULL;
    return time_from_number(whole, time) ? NULL : NOT_A_TIME;
}

const char *date_read(const DateStyle *style, const NumberStyle *numbers, Cell cell,
                      int64_t *time) {
    if (style->numbers == NUMBERS_DAYS || style->numbers == NUMBERS_DIGITS)
        return read_number(style, real_of(cell), 0, time);
    bool year_first = cell.size > 4 && (cell.text[4] == '-' || cell.text[4] == '/');
    if (year_first && time_parse(cell.text, cell.size, time)) return NULL;
    int64_t whole;
    if (number_read_whole(numbers, cell, &whole))
        return read_number(style, cell_starts_hex(cell) ? NAN : (double)whole, whole, time);
    DateParts parts;
    if (split_date(cell, &parts)) return read_parts(style, &parts, time);
    NumberShape shape;
    if (!number_shape(cell, number_mark(cell), &shape))
        return date_is_clock(cell) ? "is only a time of day; pick the column of dates with 'date='"
                                   : NOT_A_TIME;
    if (shape.has_exponent && shape.significant <= SPREADSHEET_DIGITS)
        return "is a time that a spreadsheet has rounded; export it again, or pick another column "
               "with 'time='";
    double number = real_of(cell);
    return number >= 0 && number < 0x1p63 ? read_number(style, number, (int64_t)number, time)
                                          : NOT_A_TIME;
}
