/* Which column holds which field. */
#pragma once

#include "read/layouts.h"

typedef struct {
    int count;
    const char *const *names; /* as written; NULL if the file has no header */
    const PlainName *plain;
} Header;

typedef struct {
    Header header;
    const Layout *layout;
    int column[FIELD_COUNT];  /* or -1 */
    int rival[FIELD_COUNT];   /* another column with as good a claim, or -1 */
    bool chosen[FIELD_COUNT]; /* by the user */
} Mapping;

bool header_from_names(Context *cx, const char *const *names, int count, Header *header);
/* For messages: the names, joined by commas. */
const char *header_words(Context *cx, const Header *header);
/* The column that `choice`, a name or `#N`, picks; -1 if none. */
int header_find(const Header *header, const char *choice);

/* Gives each field the column that `choices` names for it, if any, and otherwise the one with its
 * best spelling. `choices` may be NULL. A choice that names no column leaves its field without. */
void mapping_make(Mapping *mapping, Subject subject, const Header *header,
                  const char *const choices[FIELD_COUNT]);
Units mapping_units(const Mapping *mapping);

static inline bool mapping_has(const Mapping *mapping, Field field) {
    return mapping->column[field] >= 0;
}
