/* One transfer, as readers give it and the ledger takes it. */
#pragma once

#include "base/amount.h"
#include "base/key.h"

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
