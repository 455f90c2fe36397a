/* A whole chain's labels can far outnumber a ledger's addresses, which are then looked up in the
 * label table's index. */
#pragma once

#include "source/relation.h"
#include "source/source.h"

typedef struct {
    int64_t *items;
    size_t count, capacity;
} Rowids;

/* Lists in order at least the rows that label an address of the source. False if the table must or
 * may as well be read whole. */
bool label_lookup(Context *cx, Source *source, const Relation *table, Rowids *rowids);
