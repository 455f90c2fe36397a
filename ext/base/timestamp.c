#include "base/timestamp.h"

#include "base/decimal.h"
#include "base/text.h"

#include <string.h>

/* The Gregorian calendar repeats every 400 years. Years here start in March, which puts the leap
 * day last. */
enum { DAYS_PER_ERA = 146097, DAYS_BEFORE_1970 = 719468 };
static const int64_t FIRST_TIME = -62135596800, LAST_TIME = 253402300799;

int64_t days_from_date(Date date) {
    int64_t year = date.year - (date.month <= 2), month = (date.month + 9) % 12;
    int64_t day_of_year = (153 * month + 2) / 5 + date.day - 1;
    return year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - DAYS_BEFORE_1970;
}

Date date_from_days(int64_t days) {
    uint64_t quarters = 4 * (days + DAYS_BEFORE_1970) + 3, century = quarters / DAYS_PER_ERA;
    quarters = quarters % DAYS_PER_ERA | 3;
    uint32_t year = 100 * century + quarters / 1461, day_of_year = quarters % 1461 / 4;
    int month = (int)(5 * day_of_year + 2) / 153;
    return (Date){(int)year + (month >= 10), (month + 2) % 12 + 1,
                  (int)day_of_year - (153 * month + 2) / 5 + 1};
}

bool date_is_valid(Date date) {
    static const int LONGEST[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (date.year < 1 || date.year > 9999 || date.month < 1 || date.month > 12) return false;
    if (date.day < 1 || date.day > LONGEST[date.month - 1]) return false;
    if (date.month != 2 || date.day != 29) return true;
    return date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
}

bool time_is_valid(int64_t time) {
    return time >= FIRST_TIME && time <= LAST_TIME;
}

typedef struct {
    const char *at, *end;
} Scanner;

static bool take(Scanner *in, char wanted) {
    if (in->at == in->end || *in->at != wanted) return false;
    in->at++;
    return true;
}

static bool take_word(Scanner *in, const char *upper_case) {
    const char *at = in->at;
    for (; *upper_case; upper_case++, at++)
        if (at == in->end || (*at & ~32) != *upper_case) return false;
    in->at = at;
    return true;
}

static void skip_spaces(Scanner *in) {
    while (take(in, ' ')) {
    }
}

static bool take_number(Scanner *in, int fewest_digits, int most_digits, int *number) {
    int digits = 0;
    for (*number = 0; digits < most_digits && in->at < in->end && char_is_digit(*in->at); digits++)
        *number = *number * 10 + (*in->at++ - '0');
    return digits >= fewest_digits;
}

static bool take_zone(Scanner *in, int *offset) {
    *offset = 0;
    skip_spaces(in);
    if (take_word(in, "UTC") || take_word(in, "GMT") || take_word(in, "Z")) skip_spaces(in);
    if (in->at == in->end) return true;
    bool west = take(in, '-');
    int hours, minutes = 0;
    if (!west && !take(in, '+')) return false;
    if (take_word(in, "UTC")) return in->at == in->end;
    if (!take_number(in, 1, 2, &hours)) return false;
    if (take(in, ':') || (in->at < in->end && char_is_digit(*in->at)))
        if (!take_number(in, 2, 2, &minutes)) return false;
    *offset = (west ? -60 : 60) * (hours * 60 + minutes);
    skip_spaces(in);
    take_word(in, "UTC");
    return hours <= 23 && minutes <= 59 && in->at == in->end;
}

static bool take_clock(Scanner *in, int *seconds) {
    int hour, minute, second = 0;
    if (!take_number(in, 1, 2, &hour) || !take(in, ':') || !take_number(in, 2, 2, &minute))
        return false;
    if (take(in, ':') && !take_number(in, 2, 2, &second)) return false;
    if (take(in, '.') || take(in, ','))
        while (in->at < in->end && char_is_digit(*in->at)) in->at++;
    skip_spaces(in);
    bool afternoon = take_word(in, "PM");
    if (afternoon || take_word(in, "AM")) {
        if (hour < 1 || hour > 12) return false;
        hour = hour % 12 + 12 * afternoon;
    }
    *seconds = hour * SECONDS_PER_HOUR + minute * 60 + second;
    return minute <= 59 && second <= 60 && *seconds <= SECONDS_PER_DAY;
}

bool time_parse_clock(const char *text, size_t size, int64_t *seconds) {
    Scanner in = {text, text + size};
    int clock = 0, offset;
    if (!take_word(&in, "T")) skip_spaces(&in);
    bool has_clock = in.at > text && in.at < in.end && char_is_digit(*in.at);
    if ((has_clock && !take_clock(&in, &clock)) || !take_zone(&in, &offset)) return false;
    *seconds = clock - offset;
    return true;
}

bool time_from_number(int64_t number, int64_t *time) {
    while (number >= 100000000000) number /= 1000;
    *time = number;
    return time_is_valid(number);
}

bool time_from_days(double days, int64_t *time) {
    const double julian_1970 = 2440587.5, spreadsheet_1970 = 25569, first = 7305, end = 47482;
    days -= days > julian_1970 ? julian_1970 : spreadsheet_1970;
    if (!(days >= first && days < end)) return false;
    *time = (int64_t)(days * SECONDS_PER_DAY + 0.5);
    return true;
}

bool time_from_digits(double number, int64_t *time) {
    int64_t scale = number < 1e8 ? 1000000 : number < 1e12 ? 100 : 1;
    if (!(number * (double)scale >= 19900101e6 && number * (double)scale < 21000101e6))
        return false;
    int64_t digits = (int64_t)number * scale;
    int day = (int)(digits / 1000000), clock = (int)(digits % 1000000);
    int hour = clock / 10000, minute = clock / 100 % 100, second = clock % 100;
    Date date = {day / 10000, day / 100 % 100, day % 100};
    if (!date_is_valid(date) || hour > 23 || minute > 59 || second > 59) return false;
    *time = days_from_date(date) * SECONDS_PER_DAY + (hour * 60 + minute) * 60 + second;
    return true;
}

static bool parse_number(const char *text, size_t size, int64_t *time) {
    int64_t number;
    const char *point = memchr(text, '.', size);
    Decimal decimal;
    if (point && decimal_scan(text, size, &decimal) &&
        time_from_days(decimal_to_double(&decimal), time))
        return true;
    if (integer_parse(text, size, &number))
        return time_from_digits((double)number, time) || time_from_number(number, time);
    return point && decimal_scan(text, size, &decimal) && !decimal.negative &&
           decimal.exponent == -(text + size - point - 1) &&
           integer_parse(text, point - text, &number) && time_from_number(number, time);
}

/* Takes eight characters like `12:34:56` at once, if `pattern` is they with 0 for each digit. */
static inline bool take_pairs(const char *text, const char pattern[8], int pairs[3]) {
    uint64_t chars, zeros;
    memcpy(&chars, text, sizeof chars);
    memcpy(&zeros, pattern, sizeof zeros);
    uint64_t digits = chars ^ zeros, tens = digits * 10 + (digits >> 8);
    for (int i = 0; i < 3; i++) pairs[i] = (int)(tens >> 24 * i & 0xff);
    return !((digits | (digits + 0x76767f76767f7676ULL)) & 0x8080808080808080ULL);
}

/* `YYYY-MM-DD HH:MM:SS` in UTC, as nearly every export has it. */
static bool parse_usual_time(const char *text, size_t size, int64_t *time) {
    bool is_utc = size == 19 || (size == 20 && text[19] == 'Z') ||
                  (size == 23 && memcmp(text + 19, " UTC", 4) == 0);
    int day[3], clock[3];
    if (!is_utc || text[0] != '2' || text[1] != '0' || (text[10] != ' ' && text[10] != 'T') ||
        !take_pairs(text + 2, "00-00-00", day) || !take_pairs(text + 11, "00:00:00", clock))
        return false;
    Date date = {2000 + day[0], day[1], day[2]};
    if (!date_is_valid(date) || clock[0] > 23 || clock[1] > 59 || clock[2] > 59) return false;
    *time = days_from_date(date) * SECONDS_PER_DAY + (clock[0] * 60 + clock[1]) * 60 + clock[2];
    return true;
}

bool time_parse(const char *text, size_t size, int64_t *time) {
    if (parse_usual_time(text, size, time)) return true;
    text_trim(&text, &size);
    Scanner in = {text, text + size};
    Date date = {.month = 1, .day = 1};
    if (!take_number(&in, 4, 4, &date.year) || (size > 4 && text[4] != '-' && text[4] != '/'))
        return parse_number(text, size, time);
    if (size > 4 && !(take(&in, text[4]) && take_number(&in, 1, 2, &date.month))) return false;
    if (in.at < in.end && !(take(&in, text[4]) && take_number(&in, 1, 2, &date.day))) return false;
    int64_t seconds;
    if (!date_is_valid(date) || !time_parse_clock(in.at, in.end - in.at, &seconds)) return false;
    *time = days_from_date(date) * SECONDS_PER_DAY + seconds;
    return time_is_valid(*time);
}

/* The reverse of take_pairs. */
static inline uint64_t put_pairs(const char pattern[8], uint64_t first, uint64_t second,
                                 uint64_t third) {
    uint64_t zeros, pairs = first | second << 24 | third << 48;
    uint64_t tens = (pairs * 103 >> 10) & 0x000f00000f00000fULL;
    memcpy(&zeros, pattern, sizeof zeros);
    return zeros + (tens | (pairs - 10 * tens) << 8);
}

void time_format(int64_t time, char text[TIME_TEXT_SIZE]) {
    uint64_t since_first = MIN(MAX(time, FIRST_TIME), LAST_TIME) - FIRST_TIME;
    uint32_t seconds = since_first % SECONDS_PER_DAY;
    Date date =
        date_from_days((int64_t)(since_first / SECONDS_PER_DAY) + FIRST_TIME / SECONDS_PER_DAY);
    uint64_t century = put_pairs("00-00-00", (uint32_t)date.year / 100, 0, 0);
    uint64_t day = put_pairs("00-00-00", (uint32_t)date.year % 100, date.month, date.day);
    uint64_t clock =
        put_pairs("00:00:00", seconds / SECONDS_PER_HOUR, seconds / 60 % 60, seconds % 60);
    memcpy(text, &century, 2);
    memcpy(text + 2, &day, sizeof day);
    text[10] = ' ';
    memcpy(text + 11, &clock, sizeof clock);
    text[19] = '\0';
}

const char *time_words(Context *cx, int64_t time) {
    char text[TIME_TEXT_SIZE];
    time_format(time, text);
    if (time % SECONDS_PER_DAY == 0) text[sizeof "YYYY-MM-DD" - 1] = '\0';
    const char *words = text_copy(cx, text);
    return words ? words : "";
}
