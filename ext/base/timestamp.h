/* UTC times as Unix seconds, in the years 1 to 9999. */
#pragma once

#include "base/context.h"

enum {
    SECONDS_PER_HOUR = 3600,
    SECONDS_PER_DAY = 86400,
    SECONDS_PER_WEEK = 604800,
    TIME_TEXT_SIZE = 20
};

typedef struct {
    int year, month, day;
} Date;

int64_t days_from_date(Date date);
Date date_from_days(int64_t days);
bool date_is_valid(Date date);
bool time_is_valid(int64_t time);

static inline int64_t floor_divide(int64_t a, int64_t positive) {
    return a / positive - (a % positive < 0);
}

/* Reads ISO 8601 from `2026` or `2026-04` up to `2026-04-01T12:00:00.5+02:00` (also with slashes, a
 * space for the T, or a final UTC), a date without dashes, a Unix number, or a day number with a
 * decimal point. Fractions of a second are dropped. */
bool time_parse(const char *text, size_t size, int64_t *time);
/* Reads what follows a date, `[ T]H:MM[:SS[.f]] [AM|PM] [zone]` or nothing, as seconds after the
 * date's UTC midnight. */
bool time_parse_clock(const char *text, size_t size, int64_t *seconds);
/* Unix seconds; from 10^11 on, which is the year 5138, milli-, micro- or nanoseconds. */
bool time_from_number(int64_t number, int64_t *time);
/* A Julian day or a spreadsheet's day number, from 1990 to 2099; false for any other number. */
bool time_from_days(double days, int64_t *time);
/* YYYYMMDD[HHMM[SS]], likewise. */
bool time_from_digits(double number, int64_t *time);
/* `YYYY-MM-DD HH:MM:SS` and a NUL. */
void time_format(int64_t time, char text[TIME_TEXT_SIZE]);
/* For messages: the same in the context's memory, or only the date at midnight. */
const char *time_words(Context *cx, int64_t time);
