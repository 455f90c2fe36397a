/* A view that only picks rows of a ledger. SQLite decides which; they are then taken from the
 * ledger's cursor, several times faster than as text. */
#pragma once

#include "ledger/onlooker.h"
#include "source/relation.h"

typedef struct {
    sqlite3_stmt *select; /* steps once for each row of the view */
    Onlooker onlooker;
} FilterView;

/* `columns` selects from the view, and meanings[i] is the Field that its column i is taken for.
 * False without an error unless each is that field of one ledger, unchanged. */
bool filter_view_open(Context *cx, const Relation *view, sqlite3_stmt *columns, const int *meanings,
                      FilterView *filter);
