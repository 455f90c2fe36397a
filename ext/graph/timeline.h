/* A source's transfers in the order in which they happened: by time, then block, then log index,
 * then as stored. Times count only if every row has one; otherwise every row needs a block. */
#pragma once

#include "source/source.h"

/* The WITH_ flags to open the source with. */
enum { TIMELINE_COLUMNS = WITH_TIME | WITH_BLOCK | WITH_LOG_INDEX | WITH_COUNT };

/* Fails, naming `purpose`, if the rows have no order or some stand for several transfers. */
bool timeline_require(Source *source, const char *purpose);
/* Like source_scan, for a source that passes timeline_require. `columns` may ask for values, times,
 * blocks and log indexes; any of the last three that plays no part in the order reads as missing.
 * Memory: 16 bytes a row, and its value. */
bool timeline_scan(Source *source, const Selection *selection, unsigned columns,
                   void (*visit)(void *arg, const Transfers *batch), void *arg);
