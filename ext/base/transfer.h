/* One transfer, as readers give it and the ledger takes it. */
#pragma once

#include "base/amount.h"
#include "base/key.h"

/* The most transfers that one row may stand for, so that no sum of counts overflows. */
enum { MAX_TRANSFER_COUNT = INT32_MAX };

/* A holder's balance travels in the same form, with only `to`, `value` and `rounding`. */
typedef struct {
    Key from, to;
    Key hash; /* may be empty */
    Amount value;
    int64_t time, block, log_index; /* each may be NO_NUMBER */
    int64_t count;                  /* how many transfers the row stands for; at least 1 */
    int64_t line;                   /* where in its file, for messages */
    /* 0 if exact. Otherwise a float or spreadsheet rounded the value, and the true one lies within
     * 10^(rounding - 1) base units of it. */
    uint8_t rounding;
} Transfer;

/* How far, in base units, a value with this `rounding` may be from the true one. */
static inline double rounding_error(int64_t rounding) {
    return rounding ? power_of_ten((int)rounding - 1) : 0;
}

static inline Transfer balance_row(Key holder, const Amount *value, uint8_t rounding) {
    return (Transfer){.to = holder,
                      .value = *value,
                      .time = NO_NUMBER,
                      .block = NO_NUMBER,
                      .log_index = NO_NUMBER,
                      .count = 1,
                      .rounding = rounding};
}
