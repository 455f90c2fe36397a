/* Amounts and times, in cells with nothing after them. What is read must survive being written. */
#include "base/timestamp.h"
#include "fuzz.h"
#include "read/dates.h"

static void check_amount(const NumberStyle *style, Cell cell, int decimals) {
    Amount first, second;
    ReadAmount read = {.value = &first}, again = {.value = &second};
    if (number_read_amount(style, cell, decimals, &read)) return;
    char text[SUM_TEXT_SIZE];
    Cell written = {text, sum_format(sum_of_amount(&first).limb, WIDE_LIMBS, decimals, text)};
    require(!number_read_amount(&(NumberStyle){.mark = '.'}, written, decimals, &again));
    require(memcmp(&first, &second, sizeof first) == 0);
    require(read.rounding <= MAX_DECIMALS + 1);
}

static void check_time(const DateStyle *style, const NumberStyle *numbers, Cell cell) {
    int64_t time, again;
    if (date_read(style, numbers, cell, &time)) return;
    char text[TIME_TEXT_SIZE];
    time_format(time, text);
    require(!date_read(&(DateStyle){0}, numbers, cell_of_string(text), &again) && time == again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 4) return 0;
    char *copy = memcpy(malloc(size - 3), data + 3, size - 3);
    Cell cell = cell_trim((Cell){copy, size - 3});
    NumberStyle numbers = {".,"[data[0] % 3], data[0] & 4 ? FLOAT_DIGITS : 0,
                           data[0] & 8 ? SPREADSHEET_DIGITS : 0};
    check_time(&(DateStyle){data[1] % 3, data[1] / 3 % 4}, &numbers, cell);
    int64_t midnight = 0;
    require(date_add_clock(cell, &midnight) || llabs(midnight) <= 2 * SECONDS_PER_DAY);
    number_take_unit(&cell);
    check_amount(&numbers, cell, data[2] % (MAX_DECIMALS + 1));
    free(copy);
    return 0;
}
