/* Progress through work that several threads share. */
#pragma once

#include "base/context.h"

#include <stdatomic.h>

typedef struct {
    Context *cx;
    const char *task;
    double total;
    atomic_size_t done;
} Meter;

/* Counts one step. False once the call has failed or been interrupted. */
static inline bool meter_step(Meter *meter) {
    return report_progress(meter->cx, meter->task, (double)++meter->done / meter->total);
}
