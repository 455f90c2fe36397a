/* Periods, and the windows into which they cut a source's history. */
#pragma once

#include "base/timestamp.h"
#include "source/source.h"

typedef enum {
    PERIOD_POOLED,
    PERIOD_SECONDS,
    PERIOD_ISO_WEEK,
    PERIOD_MONTHS,
    PERIOD_BLOCKS
} PeriodKind;

typedef struct {
    PeriodKind kind;
    int64_t length;    /* in seconds, months or blocks */
    const char *words; /* "week", "10 days" */
} Period;

#define WEEKLY                                                                                     \
    { PERIOD_SECONDS, SECONDS_PER_WEEK, "week" }
#define POOLED                                                                                     \
    { PERIOD_POOLED, 1, "pooled" }
#define PERIOD_CHOICES "week, pooled, day, iso_week, month, year, N days, N hours, N blocks"

/* NULL means a week. */
bool period_parse(Context *cx, const char *text, Period *period);
/* WITH_TIME, WITH_BLOCK or nothing. */
unsigned period_columns(Period period);

typedef struct {
    Period period;
    int64_t origin; /* where the first starts: a time, a block, or a count of months */
    size_t count;
    int64_t limit;        /* where `until` cuts the last one short; INT64_MAX without it */
    bool last_is_partial; /* less than half of it is covered */
} Windows;

/* Windows start at `since`, else at midnight before the first transfer; ISO weeks, months and
 * years follow the calendar. They end at `until`, else with the last transfer. */
bool windows_plan(Source *source, const Selection *dates, Period period, Windows *windows);
/* The window of each row of a batch that was read with period_columns and the same dates. */
void windows_assign(const Windows *windows, const Transfers *batch, uint32_t *indexes);
/* The time or block at which a window starts; NO_NUMBER if pooled. `index` may be the count. */
int64_t window_start(const Windows *windows, size_t index);
/* The first time or block after a window that is not pooled. */
int64_t window_end(const Windows *windows, size_t index);
