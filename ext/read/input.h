/* The text of a file, pipe or BLOB: gunzipped, and converted from a named encoding. */
#pragma once

#include "base/context.h"

typedef struct {
    const char *name;  /* the path, and what messages call it */
    const void *bytes; /* NULL unless the file is in memory */
    size_t size;
} Location;

typedef struct Input Input;

/* The files that `pattern` names, in order; at least one. A path that exists is not a pattern. */
Location *locations_matching(Context *cx, const char *pattern, size_t *count);

/* `encoding` is NULL for UTF-8. */
Input *input_open(Context *cx, Location location, const char *encoding);
/* Reads up to `size` bytes, at least 4. Returns 0 at the end and on failure. */
size_t input_read(Input *input, char *into, size_t size);
/* Goes back to the start. A pipe keeps what it has read until the rewind that is `final`. */
void input_rewind(Input *input, bool final);
/* False once a pipe has kept as much as it should. */
bool input_can_look_further(const Input *input);
/* From 0 to 1; a pipe stays at 0. */
double input_progress(const Input *input);
/* XXH3 of the text read since the last rewind. */
uint64_t input_hash(const Input *input);
