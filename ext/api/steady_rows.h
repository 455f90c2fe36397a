/* The rows of steady_state. */
#pragma once

#include "api/flow_call.h"
#include "graph/steady.h"

extern const Column STEADY_COLUMNS[];

/* `steady` must live as long as the call. */
void result_steady_rows(Call *call, const Steady *steady, Text *notes);
