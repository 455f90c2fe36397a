/* Records in JSON: objects in lines or arrays, inside any envelopes of an API. The members of a
 * nested object are columns too, named like `rawContract.value`. */
#pragma once

#include "read/record.h"

typedef struct {
    Subject subject;
    bool keyed; /* the outermost object is keyed by address, though not in hexadecimal */
} JsonShape;

/* Readies a new block for json_scan. */
bool json_prepare_block(TextBlock *block);
/* Whether the text starts with a line that is one whole value. */
bool json_is_lines(const TextBlock *head);
/* Gathers the names in the first records, in the context of `head`; none if it has no record. */
bool json_find_columns(const TextBlock *head, bool is_whole_file, JsonShape *shape, Header *header);
bool json_scan(const TextBlock *block, const JsonShape *shape, const Mapping *mapping,
               RecordVisitor *visit, void *arg);
