/* Writing a file, all or nothing. */
#pragma once

#include "base/text.h"

/* Replaces the file at `path`, or the one that it links to, in one step. After a failure the old
 * one is as it was. Refuses to replace anything but a regular file. */
bool file_replace(Context *cx, const char *path, const Text *content);
