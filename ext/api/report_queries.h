/* The fixed queries behind a report. */
#pragma once

#include "api/call.h"
#include "report/report.h"

/* Runs the queries among the QUERY_BITs `wanted` that apply to the call's bound arguments. An error
 * that the data causes becomes a query's refusal; a wrong name among the arguments fails the call.
 * The database stays in one state for as long as the call lives. */
bool report_query(Call *call, unsigned wanted, Subject *subject);
