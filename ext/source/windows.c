#include "source/windows.h"

#include "base/decimal.h"
#include "base/text.h"
#include "base/timestamp.h"

enum { MOST_WINDOWS = 5000000, LONGEST_PERIOD = 1000000000 };

static const Period NAMED[] = {
    WEEKLY,
    POOLED,
    {PERIOD_SECONDS, SECONDS_PER_DAY, "day"},
    {PERIOD_SECONDS, SECONDS_PER_HOUR, "hour"},
    {PERIOD_ISO_WEEK, SECONDS_PER_WEEK, "iso_week"},
    {PERIOD_MONTHS, 1, "month"},
    {PERIOD_MONTHS, 12, "year"},
    {PERIOD_BLOCKS, 1, "block"},
};

bool period_parse(Context *cx, const char *text, Period *period) {
    const char *unit = text ? text : NAMED[0].words;
    size_t size = strlen(unit);
    text_trim(&unit, &size);
    size_t digits = strspn(unit, "0123456789");
    int64_t times = 1;
    bool counted =
        digits && integer_parse(unit, digits, &times) && times && times <= LONGEST_PERIOD;
    if (counted) {
        unit += digits;
        size -= digits;
        text_trim(&unit, &size);
        size -= size && (unit[size - 1] | 32) == 's';
    }
    for (const Period *named = NAMED; named < NAMED + COUNT_OF(NAMED); named++) {
        bool countable = named->kind == PERIOD_SECONDS || named->kind == PERIOD_BLOCKS;
        if (!text_equals(unit, size, named->words) || (counted && !countable)) continue;
        *period =
            (Period){named->kind, named->length * times,
                     times == 1 ? named->words : text_format(cx, "%lld %ss", times, named->words)};
        return period->words != NULL;
    }
    return fail(cx, "period is %Q, but must be one of: " PERIOD_CHOICES, text);
}

unsigned period_columns(Period period) {
    return period.kind == PERIOD_POOLED ? 0 : period.kind == PERIOD_BLOCKS ? WITH_BLOCK : WITH_TIME;
}

static int64_t month_of(int64_t time) {
    Date date = date_from_days(floor_divide(time, SECONDS_PER_DAY));
    return date.year * 12 + date.month - 1;
}

static uint64_t window_of(const Windows *windows, int64_t place) {
    if (windows->period.kind == PERIOD_MONTHS) place = month_of(place);
    return (uint64_t)(place - windows->origin) / (uint64_t)windows->period.length;
}

int64_t window_start(const Windows *windows, size_t index) {
    if (windows->period.kind == PERIOD_POOLED) return NO_NUMBER;
    int64_t start = (int64_t)((uint64_t)windows->origin + index * windows->period.length);
    if (windows->period.kind != PERIOD_MONTHS) return start;
    return days_from_date((Date){(int)(start / 12), (int)(start % 12) + 1, 1}) * SECONDS_PER_DAY;
}

int64_t window_end(const Windows *windows, size_t index) {
    return MIN(window_start(windows, index + 1), windows->limit);
}

static void span_blocks(void *span, const Transfers *batch) {
    for (size_t i = 0; i < batch->size; i++) span_include(span, batch->block[i]);
}

static bool covered_span(Source *source, const Selection *dates, Period period, Span *span) {
    bool dated = dates->since != NO_NUMBER || dates->until != NO_NUMBER;
    if (period.kind == PERIOD_BLOCKS) {
        *span = dated ? EMPTY_SPAN : source->block;
        Selection between = {.since = dates->since, .until = dates->until};
        return !dated || source_scan(source, &between, WITH_BLOCK, span_blocks, span);
    }
    *span = source->time;
    if (span->first == NO_NUMBER) return true;
    span->first = floor_divide(span->first, SECONDS_PER_DAY) * SECONDS_PER_DAY;
    /* A sum that is dated at midnight covers the day that starts there. */
    if (source->has_counts && span->last % SECONDS_PER_DAY == 0) span->last += SECONDS_PER_DAY - 1;
    if (dates->since != NO_NUMBER) span->first = dates->since;
    if (dates->until != NO_NUMBER) span->last = dates->until - 1;
    return true;
}

static int64_t origin_of(Period period, int64_t first) {
    enum { THURSDAY = 3 }; /* 1970-01-01, counted from Monday */
    if (period.kind == PERIOD_MONTHS) return month_of(first) / period.length * period.length;
    if (period.kind != PERIOD_ISO_WEEK) return first;
    const int64_t shift = THURSDAY * SECONDS_PER_DAY;
    return floor_divide(first + shift, SECONDS_PER_WEEK) * SECONDS_PER_WEEK - shift;
}

bool windows_plan(Source *source, const Selection *dates, Period period, Windows *windows) {
    *windows = (Windows){period, .count = period.kind == PERIOD_POOLED, .limit = INT64_MAX};
    if (period.kind == PERIOD_POOLED) return true;
    Span span;
    const char *purpose = text_format(source->cx, "period '%s'", period.words);
    if (!source_require(source, period_columns(period), purpose) ||
        (period.kind == PERIOD_SECONDS &&
         !source_require_whole_days(source, period.length, "period")) ||
        !covered_span(source, dates, period, &span))
        return false;
    if (span.first == NO_NUMBER || span.first > span.last) return true;
    windows->origin = origin_of(period, span.first);
    uint64_t last = window_of(windows, span.last);
    if (last >= MOST_WINDOWS)
        return fail(source->cx,
                    "period '%s' makes more than %,d windows; choose a longer one, or "
                    "narrow since and until",
                    period.words, MOST_WINDOWS);
    windows->count = last + 1;
    if (dates->until != NO_NUMBER) windows->limit = span.last + 1;
    uint64_t start = window_start(windows, last), end = window_start(windows, last + 1);
    windows->last_is_partial = 2 * (span.last - start + 1) < end - start;
    return true;
}

void windows_assign(const Windows *windows, const Transfers *batch, uint32_t *indexes) {
    Period period = windows->period;
    const int64_t *places = period.kind == PERIOD_BLOCKS ? batch->block : batch->time;
    if (period.kind == PERIOD_POOLED) {
        memset(indexes, 0, batch->size * sizeof *indexes);
    } else if (period.kind == PERIOD_MONTHS ||
               (double)windows->count * (double)period.length > 1e12) {
        for (size_t i = 0; i < batch->size; i++)
            indexes[i] = (uint32_t)window_of(windows, places[i]);
    } else {
        /* Half a unit keeps the product clear of every boundary, so this equals the division. */
        double inverse = 1 / (double)period.length;
        for (size_t i = 0; i < batch->size; i++)
            indexes[i] = (uint32_t)(((double)(places[i] - windows->origin) + 0.5) * inverse);
    }
}
