/* The arguments that every function that reads files takes: a path or BLOB, and options. */
#pragma once

#include "api/call.h"
#include "read/reader.h"

typedef struct {
    ReadOptions options;
    const char *pattern;
    const Location *files;
    size_t file_count;
} FileRequest;

/* `options.subject` and `options.is_import` must be set. NULL values among `options` are ignored.
 */
bool file_request_parse(Call *call, sqlite3_value *path, sqlite3_value **options, int count,
                        FileRequest *request);
