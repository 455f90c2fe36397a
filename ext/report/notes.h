/* The notes and refusals of a subject's queries, each once. */
#pragma once

#include "report/report.h"

typedef struct {
    const char *text;
    Query query; /* the first that gave it */
} Note;

typedef struct {
    Note *items;
    size_t count, capacity;
} Notes;

Notes notes_gather(Context *cx, const Subject *subject);
