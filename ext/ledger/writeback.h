/* Sends a growing database to the disk from a thread of its own, so that the commit's sync finds
 * little left to wait for. What is durable, and when, does not change. */
#pragma once

#include "base/sql.h"

typedef struct Writeback Writeback;

/* The thread, if one is ever needed, ends with `cx`. A failure of the disk fails `cx`. */
Writeback *writeback_new(Context *cx, sqlite3 *db, const char *schema);
void writeback_count(Writeback *writeback, size_t bytes_written);
