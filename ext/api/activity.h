/* address_activity, whose quantities ledger_distribution counts too. */
#pragma once

#include "api/call.h"
#include "measure/activity.h"

/* Opens the source, and measures these ACTIVITY_ parts of it. */
Source *call_activity(Call *call, unsigned parts, Activity *activity);
