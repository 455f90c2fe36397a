/* Asks the system to start writing a growing database to disk, so that the commit's fsync finds
 * little left to wait for. Only a hint: what is durable, and when, does not change. */
#pragma once

#include "ledger/store.h"

/* Start one zeroed. */
typedef struct {
    unsigned chunks;
    int descriptor;
} Writeback;

void writeback_after_chunk(Writeback *writeback, const Store *store);
