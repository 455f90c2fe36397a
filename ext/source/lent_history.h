/* A lent snapshot is rolled through a table's or view's own rows, which may leave out some of the
 * ledger's. */
#pragma once

#include "source/snapshot_choice.h"

/* By moment: whether less moves between it and the dated snapshot in the source than in the ledger.
 * What follows both the snapshot and the source's last row is not missed. NULL on failure. */
const bool *lent_history_gaps(Source *source, const Snapshot *snapshot, const Moments *moments);
