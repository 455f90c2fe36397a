/* Notices rows that a file lists twice, by their log index. About 25 bytes for each key. */
#pragma once

#include "base/transfer.h"

typedef struct Repeats Repeats;

Repeats *repeats_new(Context *cx);
/* Sets repeated[i] if row i was seen before, and returns how many were. The same log index with
 * different content is an error that names `file` and the line. */
size_t repeats_mark(Repeats *repeats, const char *file, const Transfer *rows, size_t count,
                    bool *repeated);
